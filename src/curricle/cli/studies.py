"""The commands that take a study."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import curricle

if TYPE_CHECKING:
    from curricle.study import Study


def _study(name: str, seeds: int | None) -> "Study":
    study = curricle.Study.from_file(name)
    return study if seeds is None else study.with_seeds(seeds)


def new(file: Path, /) -> None:
    """Write a commented study to start from.

    Args:
        file: The TOML file to create.
    """
    curricle.new(file)
    print(
        f"Wrote {file}. Edit it, check it with `curricle plan`, and train it with `curricle run`."
    )


def plan(study: str, /, *, out: Path | None = None, seeds: int | None = None) -> None:
    """Check a study; show its stages, what is shared and what is done.

    Args:
        study: A TOML file, or a bundled study such as quick or paper.
        out: The folder for results; by default runs/ and the study's name.
        seeds: Use this many seeds instead of the study's.
    """
    print(curricle.plan(_study(study, seeds), out))


def run(
    study: str,
    /,
    *,
    out: Path | None = None,
    seeds: int | None = None,
    workers: int | None = None,
    no_report: bool = False,
) -> None:
    """Train what a folder lacks of a study, and compare its curricula.

    Args:
        study: A TOML file, or a bundled study such as quick or paper.
        out: The folder for results; by default runs/ and the study's name.
        seeds: Use this many seeds instead of the study's.
        workers: Processes to train in; by default one for each core.
        no_report: Write neither report.html nor figures/.
    """
    try:
        results = curricle.run(_study(study, seeds), out, workers=workers, report=False)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise
    from curricle.cli.comparison import print_comparison

    print_comparison(results)
    if not no_report:
        print(f"Wrote {curricle.write_report(results, workers=workers)}", file=sys.stderr)


COMMANDS = (new, plan, run)
