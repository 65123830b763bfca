"""A figure as files."""

import io
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from curricle.base.errors import InputError
from curricle.base.files import publish, to_csv
from curricle.plot.style import styled

# Without a date, the same results give the same bytes.
_METADATA = {"png": {}, "pdf": {"CreationDate": None}}


def save_table(table: pd.DataFrame, folder: str | Path, name: str) -> None:
    """Write `name.csv` into `folder`."""
    if Path(name).name != name or not name:
        raise InputError(f"name is {name!r}; give a file's name, without a folder")
    publish(Path(folder, f"{name}.csv"), to_csv(table).encode(), overwrite=True)


@styled
def save(figure: Figure, table: pd.DataFrame, folder: str | Path, name: str) -> Path:
    """Write `name.png`, a vector `name.pdf` and the numbers as `name.csv`; return the PNG."""
    save_table(table, folder, name)
    engine = figure.get_layout_engine()
    for suffix, metadata in _METADATA.items():
        figure.savefig(content := io.BytesIO(), format=suffix, metadata=metadata)
        publish(Path(folder, f"{name}.{suffix}"), content.getvalue(), overwrite=True)
        figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
    figure.set_layout_engine(engine or "none")
    return Path(folder, f"{name}.png")
