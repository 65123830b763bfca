"""The command that shows the kinds of task."""

import json
import re
import sys
import textwrap
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import curricle
from curricle.base.errors import InputError
from curricle.cli.outputs import OUT, check_figure, pairs, write_figure


def _typed(value: str) -> Any:
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return value  # a word without its quotes


def _listed(options: Mapping[str, Any]) -> str:
    """An option without a value is shown by its name alone."""
    return "  ".join(
        key if value is None else f"{key}={json.dumps(value, separators=(',', ':'))}"
        for key, value in options.items()
    )


def _show(label: str, text: str) -> None:
    print(textwrap.fill(text, 100, initial_indent=f"{label:<11}", subsequent_indent=" " * 11))


def tasks(
    kind: str | None = None,
    /,
    *,
    out: Annotated[Path | None, OUT] = None,
    options: Annotated[list[str] | None, Parameter(name="--set")] = None,
    seed: int = 0,
) -> None:
    """List the kinds of task, or show the options of one and draw sample trials.

    Args:
        kind: A kind from the list, or your own my_module:my_task.
        out: The figure to write; by default a PNG in this folder, named after the kind.
        options: KEY=VALUE, once for each option of the task, as in length=12.
        seed: Draws the trials.
    """
    kinds = {each.name: each for each in curricle.tasks.list_kinds()}
    if kind is None:
        if out or options:
            raise InputError("name the kind to draw, as in `curricle tasks flipflop -o trials.png`")
        for each in kinds.values():
            print(f"{each.name:<19}{each.summary}")
        print("\n`curricle tasks KIND` shows a kind's options, and draws sample trials.")
        return
    check_figure(out)
    given = {key: _typed(value) for key, value in pairs("--set", options).items()}
    task = curricle.tasks.example(kind, **given)
    figure = curricle.plot.trials(task, seed=seed)
    if known := kinds.get(task.kind):
        table = task.table() | {"tasks": getattr(task, "names", None)}
        print(f"{known.name}: {known.summary}")
        _show(
            "Options", _listed({key: table.get(key) for key in (*known.required, *known.defaults)})
        )
    _show("Inputs", ", ".join(task.channels))
    _show("Outputs", f"{task.output_width}, with the loss {task.objective}")
    _show("Criterion", _listed(task.default_criterion))
    usual = Path(re.sub(r"\W", "_", kind) + "-trials.png")
    print(f"Wrote {write_figure(figure, out or usual)}", file=sys.stderr)
