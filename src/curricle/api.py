"""Run a study, and open its results."""

from pathlib import Path

from curricle.base.errors import InputError
from curricle.base.files import publish
from curricle.runner.manifest import manifest_of
from curricle.runner.overview import Plan
from curricle.runner.results import Results
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.study import Study, template

StudyLike = Study | str | Path


def _prepare(study: StudyLike, out: str | Path | None) -> tuple[Study, Tree, Store]:
    study = study if isinstance(study, Study) else Study.from_file(study)
    if not study.outline.curricula:
        raise InputError(f"{study.name} has a search and no curricula; use `curricle search`")
    folder = Path("runs", study.name) if out is None else Path(out)
    return study, Tree.of(study), Store(folder.expanduser().absolute())


def run(
    study: StudyLike,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    report: bool = True,
    progress: bool = True,
) -> Results:
    """Train what the folder lacks of a study. It is safe to interrupt, and to call again.

    Args:
        study: A `Study`, its file, or the name of a bundled one.
        out: The folder for results; by default `runs/` and the study's name.
        workers: By default one for each core. Results do not depend on it.
        report: Also write `report.html` and `figures/`.
        progress: Show progress on stderr.

    Raises:
        InputError: The study is at fault. Nothing was written.
        RunError: Some stages raised. All others are stored.
    """
    from curricle.runner.execute import Execution, pool_for
    from curricle.runner.progress import Progress

    study, tree, store = _prepare(study, out)
    pool, manifest = pool_for(tree, workers), manifest_of(study, tree)
    store.register(manifest)
    with Progress(len(tree.nodes) * len(study.seeds), show=progress) as shown, pool:
        Execution(store, tree, study.seeds, shown).run(pool)
    results = Results(store, manifest, study)
    if report:
        write_report(results, workers=workers)
    return results


def new(path: str | Path) -> None:
    """Write a commented study to start from. An existing file is left alone."""
    if Path(path).exists():
        raise InputError(f"{path} exists already; choose another name")
    publish(Path(path), template().encode())


def plan(study: StudyLike, out: str | Path | None = None) -> Plan:
    """Check a study, and see its tree of stages and how much of it the folder holds."""
    study, tree, store = _prepare(study, out)
    return Plan.of(study, tree, store)


def load(folder: str | Path, *, study: int = -1) -> Results:
    """The results in a folder: of the latest study run into it or, counting from 0, of another."""
    store = Store(Path(folder).expanduser().absolute())
    return Results(store, store.manifest(study))


def write_report(results: Results, *, workers: int | None = None) -> Path:
    """Write `report.html` and `figures/` into the results' folder, and return the page's path."""
    from curricle.report import write

    return write(results, workers=workers)
