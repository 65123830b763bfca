"""The command that looks for a curriculum."""

import sys
from pathlib import Path

import curricle
lazy from curricle.search import run


def search(
    study: str,
    /,
    *,
    out: Path | None = None,
    workers: int | None = None,
    no_report: bool = False,
) -> None:
    """Look for a cheaper curriculum, confirm it on fresh seeds, and write it as best.toml.

    Args:
        study: A TOML file whose [search] has a target, a pool of tasks and a budget of updates, or
            a bundled study such as search-integrate24.
        out: The folder for results; by default runs/ and the study's name.
        workers: Processes to train in; by default one for each core.
        no_report: Write neither report.html nor figures/.
    """
    try:
        found = run(study, out, workers=workers)
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes the search.", file=sys.stderr)
        raise
    print(found)
    print(f"Wrote {found.file}", file=sys.stderr)
    if not no_report:
        print(f"Wrote {curricle.write_report(found.results, workers=workers)}", file=sys.stderr)


COMMANDS = (search,)
