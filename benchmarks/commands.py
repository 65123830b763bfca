"""Run the command line as a user would, and measure it."""

import resource
import subprocess
import sys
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
    command = [*CURRICLE, *map(str, arguments)]
    # A child's peak memory starts from its parent's, so a small process stands between.
    process = subprocess.run(
        [sys.executable, __file__, *command], capture_output=True, text=True, **options
    )
    ran = Ran(*map(float, process.stdout.split()), process.stderr)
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


if __name__ == "__main__":
    began = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
    seconds, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
    sys.exit(status)
