"""Start-up, two workers against one, and a worker's memory, at the paper's size.

    python benchmarks/workers.py [UPDATES]

Every time is the whole command's, so run this on two quiet cores.
"""

import sys
import tempfile
from pathlib import Path

from commands import curricle, fixed_study

from curricle import load


def main(folder: Path, updates: int) -> None:
    study = folder / "study.toml"
    study.write_text(fixed_study(100))
    runs = [curricle("run", study, "--out", folder / f"short-{n}", "--no-report") for n in range(4)]
    print(f"100 updates, first run    {runs[0]}")
    print(f"100 updates, median of 3  {sorted(runs[1:])[1]}  (target: 3 s)")

    study.write_text(fixed_study(updates, seeds=2))
    whole, rates = {}, {}
    for workers in (1, 2):
        out = folder / f"workers-{workers}"
        whole[workers] = curricle("run", study, "--out", out, "--workers", workers, "--no-report")
        seconds = [entry.summary["seconds"] for entry in load(out).entries()]
        rates[workers] = 2 * updates / (sum(seconds) if workers == 1 else max(seconds))
        what = f"2 x {updates} updates, {workers} at once"
        print(f"{what}  {whole[workers]}  {rates[workers]:.0f} updates/s while training")
    print(
        f"Two workers give {whole[1].seconds / whole[2].seconds:.2f}x one with start-up, and "
        f"{rates[2] / rates[1]:.2f}x while training (target: 1.85x)."
    )
    print(f"A worker peaks at {max(it.megabytes for it in whole.values()):.0f} MB (target: 600).")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 7000)
