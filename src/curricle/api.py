"""Run a study, and open its results."""

from pathlib import Path

from curricle.base.errors import InputError
from curricle.base.files import publish, typed_path
from curricle.base.settings import parse
from curricle.runner.manifest import manifest_of
from curricle.runner.plan import Plan
from curricle.runner.results import Results
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.study import Study, template
lazy from curricle import paper
lazy from curricle.report import write
lazy from curricle.runner import slurm
lazy from curricle.runner.devices import check_device, crew_for
lazy from curricle.runner.slurm import Submission

StudyLike = Study | str | Path


def _prepare(study: StudyLike, out: str | Path | None) -> tuple[Study, Tree, Store]:
    study = study if isinstance(study, Study) else Study.from_file(study)
    if not study.outline.curricula:
        raise InputError(f"{study.name} has a search and no curricula; use `curricle search`")
    return study, Tree.of(study), Store.of(study.name, out)


def run(
    study: StudyLike,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    device: str = "cpu",
    report: bool = True,
    progress: bool = True,
) -> Results:
    """Train what the folder lacks of a study. It is safe to interrupt, and to call again.

    Args:
        study: A `Study`, its file, or the name of a bundled one.
        out: The folder for results; by default `runs/` and the study's name.
        workers: By default one for each core, up to 12 on a GPU. Results do not depend on it.
        device: "cpu", or "gpu" to train many seeds at once on the first visible GPU.
        report: Also write `report.html` and `figures/`.
        progress: Show progress on stderr.

    Raises:
        InputError: The study is at fault, or the device is absent. Nothing was written.
        RunError: Some stages raised. All others are stored.
    """
    study, tree, store = _prepare(study, out)
    manifest = manifest_of(study, tree)
    with crew_for(tree, len(study.seeds), device, workers) as crew:
        store.register(manifest)
        crew.train(store, study.seeds, progress=progress)
    results = Results(store, manifest, study)
    if report:
        write_report(results, workers=workers)
    return results


def submit(
    study: StudyLike,
    out: str | Path | None = None,
    *,
    partition: str | None = None,
    time: int | str = 60,
    cores: int = 1,
    memory: str | None = None,
    account: str | None = None,
    device: str = "cpu",
) -> Submission:
    """Submit the seeds that are neither done nor queued as a SLURM array, and return at once.

    Args:
        study: A `Study`, its file, or the name of a bundled one.
        out: The folder for results, which every node must see.
        partition: By default the cluster's own.
        time: Each job's limit, in minutes or as "4h" or "1-12:00:00". There it requeues itself.
        cores: Workers in each job, which share the branches of one seed.
        memory: For each job, as "8G"; by default what the largest stage needs.
        account: The account to charge.
        device: With "gpu", a job takes one GPU and up to 64 seeds.
    """
    asked = {"partition": partition, "time": time, "cores": cores, "memory": memory}
    request = parse(slurm.Request, asked | {"account": account}, "")
    study, tree, store = _prepare(study, out)
    check_device(device)
    slurm.check_cluster(store)
    store.register(manifest_of(study, tree))
    return slurm.submit(store, tree, study.seeds, request, device)


def new(path: str | Path) -> None:
    """Write a commented study to start from. An existing file is left alone."""
    if (file := typed_path(path)).exists():
        raise InputError(f"{path} exists already; choose another name")
    publish(file, template().encode())


def plan(study: StudyLike, out: str | Path | None = None) -> Plan:
    """Check a study, and see its tree of stages and how much of it the folder holds."""
    study, tree, store = _prepare(study, out)
    return Plan.of(study, tree, store)


def load(folder: str | Path, *, study: int = -1) -> Results:
    """The results in a folder: of the latest study run into it or, counting from 0, of another."""
    store = Store(typed_path(folder).absolute())
    return Results(store, store.manifest(study))


def write_report(results: Results | str | Path, *, workers: int | None = None) -> Path:
    """Write `report.html` and `figures/` into the results' folder, and return the page's path."""
    results = results if isinstance(results, Results) else load(results)
    if not results.manifest["report"]["paper"]:
        return write(results, workers=workers)
    return write(results, workers=workers, extra=paper.sections(results, workers=workers))
