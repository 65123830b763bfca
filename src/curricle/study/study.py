"""The study: which curricula to train, how, and from which seeds."""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from curricle.base import usercode
from curricle.base.errors import InputError
from curricle.base.files import typed_path
from curricle.base.settings import Settings, Whole, parse
from curricle.study import checks, file, sweep
from curricle.study.variant import Variant, resolve

MOST_SEEDS = 10_000
MOST_STAGES = 1_000_000


def _list_seeds(seeds: Any) -> Any:
    if isinstance(seeds, list | tuple | range | np.ndarray):
        count = len(seeds)
    elif type(seeds) is not bool and isinstance(seeds, int | float | np.integer) and seeds % 1 == 0:
        count, seeds = int(seeds), range(int(seeds))
    else:
        raise InputError(f"{seeds!r} is neither a number of seeds nor a list of them; give one")
    if not 1 <= count <= MOST_SEEDS:
        raise InputError(f"there are {count:,}; give from 1 to {MOST_SEEDS:,}")
    if repeated := [seed for seed, times in Counter(map(str, seeds)).items() if times > 1]:
        raise InputError(f"{repeated[0]} is repeated; give each seed once")
    return tuple(seeds)


def _list_grids(grids: Any) -> Any:
    return grids if isinstance(grids, list | tuple) and grids else [grids]


_Table = Annotated[dict[str, Any], BeforeValidator(sweep.as_table), Field(default_factory=dict)]
_Seeds = Annotated[
    tuple[Annotated[Whole, Field(ge=0, lt=2**32)], ...], BeforeValidator(_list_seeds)
]


class ReportSettings(Settings):
    """`paper` adds the paper's figures and claims, as far as the study's curricula allow."""

    paper: bool = False


class Outline(Settings):
    """The top level of a study. Its tables are checked once the sweep has been put in."""

    seeds: _Seeds = tuple(range(25))
    network: _Table
    training: _Table
    tasks: _Table
    curricula: _Table
    sweep: Annotated[tuple[dict[str, Any], ...], BeforeValidator(_list_grids)] = ({},)
    search: _Table
    report: ReportSettings = Field(default_factory=ReportSettings)


class Study:
    """A checked study. The arguments are the keys and tables of a study file:

        Study(
            seeds=5,
            training={"batches_per_epoch": 16},
            tasks={"Count6": tasks.Count(length=6), "Integrate6": tasks.Integrate(length=6)},
            curricula={"solo": ["Integrate6"], "counting": ["Count6", "Integrate6"]},
        )

    Args:
        name: The title of the report, and of the default folder for results.
        folder: Where relative paths and the user's modules are looked for.
        tables: `seeds`, `network`, `training`, `tasks`, `curricula`, `sweep` and `report`.

    Raises:
        InputError: With the key at fault and its mend.
    """

    def __init__(self, *, name: str = "study", folder: str | Path = ".", **tables: Any) -> None:
        self.name, self.folder = name, typed_path(folder).resolve()
        self.source: str | None = None
        self.outline = outline = parse(Outline, tables, "")
        self.seeds: tuple[int, ...] = outline.seeds
        if not outline.curricula and not outline.search:
            raise InputError('curricula is missing; add one, as in solo = ["MyTask"]')
        usercode.forget()
        passed = set[str]()
        self.variants = tuple(self._variant(point, passed) for point in sweep.points(outline.sweep))
        self._check_size()

    @classmethod
    def from_file(cls, path: str | Path) -> Study:
        """Read a TOML file, or a bundled study by its name."""
        found = file.locate(path)
        try:
            tables, source = file.read(found)
            parse(Outline, tables, "")
            study = cls(name=found.stem, folder=found.parent, **tables)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error.__cause__
        study.source = source
        return study

    def with_seeds(self, seeds: int | Sequence[int]) -> Study:
        """The same study from other seeds: a number of them, or a list."""
        study = copy.copy(self)
        study.seeds = parse(Outline, {"seeds": seeds}, "").seeds
        study._check_size()
        return study

    def __repr__(self) -> str:
        curricula = list(self.variants[0].curricula)
        return f"<Study {self.name!r}: {len(self.seeds)} seeds of {curricula}>"

    def _variant(self, point: Mapping[str, Any], passed: set[str]) -> Variant:
        sections = {name: getattr(self.outline, name) for name in sweep.SECTIONS}
        for key in sorted(point, key=len):  # a table first, then the settings within it
            sections = sweep.put(sections, key, point[key])
        where = {key: sweep.label(value) for key, value in point.items()}
        try:
            variant = resolve(sections, where, self.folder)
            checks.check(variant, passed)
        except InputError as error:
            at = f" (in the sweep at {sweep.label(where)})" if where else ""
            raise InputError(f"{error}{at}") from error.__cause__
        return variant

    def _check_size(self) -> None:
        steps = sum(len(steps) for variant in self.variants for steps in variant.curricula.values())
        if (count := steps * len(self.seeds)) > MOST_STAGES:
            raise InputError(f"{count:,} stages are past the limit of {MOST_STAGES:,}; lower seeds")
