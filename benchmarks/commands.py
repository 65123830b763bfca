"""Run the command line as a user would, and measure it."""

import os
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple

CURRICLE = (sys.executable, "-m", "curricle")


class Ran(NamedTuple):
    """`cpu` adds up the command and its workers; `megabytes` is the peak of the largest of them."""

    seconds: float
    cpu: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.cpu:6.2f} CPU s {self.megabytes:6.0f} MB"


def curricle(*arguments: object, code: int = 0, **options: Any) -> Ran:
    """Stops the benchmark unless the command exits with `code`."""
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        command = [*CURRICLE, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        _, status, used = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        log.seek(0)
        cpu, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6
        ran = Ran(seconds, cpu, megabytes, log.read())
    if process.returncode != code:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}:\n{ran.output}")
    return ran


def fixed_study(updates: int, seeds: int = 1, units: int = 100, **training: int) -> str:
    """The text of a study that trains Integrate6 for so many updates."""
    settings = "".join(f"{key} = {value}\n" for key, value in training.items())
    return (
        f"seeds = {seeds}\n[network]\nunits = {units}\n"
        f"[training]\ncriterion = {{ updates = {updates} }}\n{settings}"
        '[tasks]\nIntegrate6 = { kind = "integrate", length = 6 }\n'
        '[curricula]\nsolo = ["Integrate6"]\n'
    )
