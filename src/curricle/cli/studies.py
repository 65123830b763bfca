"""The commands that take a study."""

import shlex
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import curricle
from curricle.base.errors import InputError
lazy from curricle.api import submit
lazy from curricle.cli.comparison import print_comparison
lazy from curricle.runner.results import Results
lazy from curricle.runner.workers import head_start
lazy from curricle.study import Study

_CLUSTER = Parameter(group=Group("SLURM"))


def _study(name: str, seeds: int | None) -> Study:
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
    device: Literal["cpu", "gpu"] = "cpu",
    no_report: bool = False,
    slurm: Annotated[bool, _CLUSTER] = False,
    partition: Annotated[str | None, _CLUSTER] = None,
    time: Annotated[str | None, _CLUSTER] = None,
    cores: Annotated[int | None, _CLUSTER] = None,
    memory: Annotated[str | None, _CLUSTER] = None,
    account: Annotated[str | None, _CLUSTER] = None,
) -> None:
    """Train what a folder lacks of a study, and compare its curricula.

    Args:
        study: A TOML file, or a bundled study such as quick or paper.
        out: The folder for results; by default runs/ and the study's name.
        seeds: Use this many seeds instead of the study's.
        workers: Processes to train in; by default one for each core.
        device: A GPU trains many seeds at once.
        no_report: Write neither report.html nor figures/.
        slurm: Submit a job for each seed that is neither done nor queued, and return.
        partition: By default the cluster's own.
        time: Each job's limit, as 90m, 4h or 1-12:00:00; by default 1h. There it requeues itself.
        cores: Workers in each job; by default 1.
        memory: For each job, as 8G; by default what the largest stage needs.
        account: The account to charge.
    """
    asked = {"partition": partition, "time": time, "cores": cores, "memory": memory}
    request = {k: v for k, v in (asked | {"account": account}).items() if v is not None}
    if request and not slurm:
        raise InputError(f"--{next(iter(request))} is for cluster jobs; add --slurm")
    if slurm and workers is not None:
        raise InputError("--workers is for this machine; give each job's as --cores")
    if slurm:
        _submit(_study(study, seeds), out, device=device, **request)
        return
    try:
        results = _train(study, seeds, out, workers=workers, device=device)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise
    print_comparison(results)
    if not no_report:
        print(f"Wrote {curricle.write_report(results, workers=workers)}", file=sys.stderr)


def _train(name: str, seeds: int | None, out: Path | None, **options: Any) -> Results:
    if options["device"] != "cpu":
        return curricle.run(_study(name, seeds), out, report=False, **options)
    # While the first worker loads JAX, this process reads the study and loads pandas.
    with head_start("curricle.runner.session", "curricle.kernels"):
        study = _study(name, seeds)
        import_module("curricle.runner.comparison")
        return curricle.run(study, out, report=False, **options)


def _submit(study: Study, out: Path | None, **options: Any) -> None:
    submission = submit(study, out, **options)
    print(submission)
    follow = "status" if submission.jobs or submission.queued else "report"
    print(f"Next: curricle {follow} {shlex.quote(submission.folder)}", file=sys.stderr)


COMMANDS = (new, plan, run)
