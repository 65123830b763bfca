"""The paper's claims, each with its test. Tests and margins were fixed before the 25-seed runs."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from curricle.paper import effects
from curricle.paper.effects import AGAINST_SOLO, by_length, cost_ratios, mean, of, share
from curricle.paper.evidence import Evidence
from curricle.paper.preservation import ALIGNED, OTHER_SEED
from curricle.paper.verdicts import Case, Claim


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    return table.get(name, pd.Series(dtype=float))


def _caged(evidence: Evidence, column: str) -> pd.Series:
    """A measure of the solo Integrate6 networks that are birdcages."""
    cages = evidence.cages
    return _column(
        cages[cages["is_birdcage"].eq(True)] if "is_birdcage" in cages else cages, column
    )


def _turns(evidence: Evidence) -> Iterator[Case]:
    for name, expected in (("C6-I6-I12", 2), ("C6-I6-C12-I12", 1)):
        turns = _column(of(evidence.phases, name), "turns").groupby(level=0).first()
        yield from share(f"{name}: {expected}", turns == expected)


def _growth(evidence: Evidence) -> Iterator[Case]:
    return effects.cost_ratio(evidence, "total", ["I24", "C6-I6"], ["C24-I24", "I6"], "24 / 6")


def _under_xavier(evidence: Evidence) -> Iterator[Case]:
    """All must be faster, so the one whose interval ends lowest decides."""
    if evidence.is_xavier and (cases := list(cost_ratios(evidence, "total", AGAINST_SOLO))):
        refuting = [case for case in cases if case[1].high <= 1]
        yield min(refuting or cases, key=lambda case: case[1].low)


def _costs(part: str, pairs: list[tuple[str, str]]) -> partial[Iterator[Case]]:
    return partial(cost_ratios, part=part, pairs=pairs)


def _ranks(family: str, column: str) -> partial[Iterator[Case]]:
    return partial(effects.rank_gaps, family=family, column=column)


_TOTAL, _TARGET = "Ratio of total epochs", "Ratio of epochs on the target"
_RANK_GAP = "less solo's, as a share of solo's mean"
_KEPT = "Gain in similarity, or share of distance saved, of one run's two stages over"

_SOLUTION = (
    Claim(
        "birdcage share",
        "Solo training finds a birdcage in about 14 of 25 networks.",
        "Share of solo Integrate6 networks that are birdcages; 0.56 within 0.25",
        lambda e: share("I6", _column(e.cages, "is_birdcage")),
        above=0.31,
        below=0.81,
    ),
    Claim(
        "no flow along bars",
        "Without input, a birdcage has almost no flow along its bars.",
        "Mean flow along the readout over that across it, in solo birdcages",
        lambda e: mean("I6", _caged(e, "flow_ratio")),
        below=0.1,
    ),
    Claim(
        "steady flow around",
        "The flow from bar to bar keeps its size through the trial.",
        "SD over mean, across the trial's steps, of the flow across the readout",
        lambda e: mean("I6", _caged(e, "flow_variation")),
        below=0.25,
    ),
    Claim(
        "attraction",
        "States outside the ring are drawn back to it.",
        "Share of a push that is left after one trial: outward from a cage, or off a counting ring",
        lambda e: [
            *mean("I6", _caged(e, "push_left")),
            *mean("C6", _column(e.rings, "push_left")),
        ],
        above=-0.5,
        below=0.5,
    ),
    Claim(
        "limit cycle",
        "The ring is a limit cycle.",
        "Share of networks that keep turning with no input or cue",
        lambda e: [
            *share("I6", _caged(e, "sustained")),
            *share("C6", _column(e.rings, "sustained")),
        ],
        above=0.5,
    ),
)

_SPEED = (
    Claim(
        "faster in total",
        "Each curriculum reaches the target sooner than solo training, counted from the start.",
        _TOTAL,
        _costs("total", AGAINST_SOLO),
        above=1,
    ),
    Claim(
        "faster on target",
        "Each curriculum shortens the target stage.",
        _TARGET,
        _costs("target", AGAINST_SOLO),
        above=1,
    ),
    Claim(
        "counting beats short",
        "Counting helps more than short integration.",
        _TOTAL,
        _costs("total", by_length("short integration", "counting")),
        above=1,
    ),
    Claim(
        "grows with length",
        "The benefit of counting grows with the trial's length.",
        "Counting's total speed-up at length 24 over that at length 6",
        _growth,
        above=1,
    ),
    Claim(
        "saturation",
        "After short counting and integration, long counting saves no more.",
        f"{_TOTAL}, without over with; a saving under 10% counts as none",
        _costs("total", by_length("mixed", "mixed with long counting")),
        below=1.1,
    ),
    Claim(
        "prediction",
        "The curriculum with long counting then learns Integrate24 sooner.",
        _TARGET,
        _costs("target", [("C6-I6-I12-I24", "C6-I6-C12-I12-I24")]),
        above=1,
    ),
    Claim(
        "xavier",
        "The picture is the same from Xavier weights.",
        f"{_TOTAL} under Xavier, for the curriculum that gains least",
        _under_xavier,
        above=1,
    ),
)

_RANK = (
    Claim(
        "lower total rank",
        "After counting, the whole change from the start has a lower rank.",
        f"Total rank {_RANK_GAP}",
        _ranks("counting", "total_rank"),
        below=0,
    ),
    Claim(
        "lower adaptation rank",
        "After counting, the target stage changes the weights by a lower rank.",
        f"The target stage's rank {_RANK_GAP}",
        _ranks("counting", "rank"),
        below=0,
    ),
    Claim(
        "very low adaptation rank",
        "That rank is very low.",
        f"The target stage's rank {_RANK_GAP}; very low is under half",
        _ranks("counting", "rank"),
        below=-0.5,
    ),
    Claim(
        "short total rank",
        "After short integration, the total rank is like solo training's.",
        f"Total rank {_RANK_GAP}",
        _ranks("short integration", "total_rank"),
        above=-0.2,
        below=0.2,
    ),
    Claim(
        "short adaptation rank",
        "After short integration, the target stage's rank is like solo training's.",
        f"The target stage's rank {_RANK_GAP}",
        _ranks("short integration", "rank"),
        above=-0.2,
        below=0.2,
    ),
)

_REUSE = (
    Claim(
        "two turns against one",
        "A six-bar cage is circled twice in Integrate12, unless Count12 comes between.",
        "Share of networks with that many turns in a trial",
        _turns,
        above=0.5,
    ),
    Claim(
        "steadier phase",
        "Counting makes the phase vary less across seeds.",
        "Mean angle from the other seeds' phase, in turns, less solo's",
        partial(effects.less_spread, table="phases"),
        below=0,
    ),
    Claim(
        "steadier rank",
        "Counting makes the rank vary less across seeds.",
        "Distance of the total rank from its median, less solo's",
        partial(effects.less_spread, table="ranks"),
        below=0,
    ),
    Claim(
        "geometry kept",
        "Count6's geometry survives training on Integrate6.",
        f"{_KEPT} the final networks of two seeds",
        partial(effects.kept_geometry, null=OTHER_SEED),
        above=0,
    ),
    Claim(
        "geometry kept, aligned null",
        "It does so beyond what any counting network shares.",
        f"{_KEPT} another seed's Count6, aligned to this seed's",
        partial(effects.kept_geometry, null=ALIGNED),
        above=0,
    ),
)

_CONTROL = (
    Claim(
        "counting beats flip-flop",
        "Counting shortens the target stage more than the flip-flop does.",
        _TARGET,
        _costs("target", [("F-I4", "C4-I4"), ("F-I6", "C6-I6")]),
        above=1,
    ),
    Claim(
        "flip-flop helps target",
        "The flip-flop shortens the target stage.",
        _TARGET,
        _costs("target", [("I4", "F-I4"), ("I6", "F-I6")]),
        above=1,
    ),
    Claim(
        "flip-flop costs more",
        "The flip-flop costs more in total than solo training.",
        _TOTAL,
        _costs("total", [("F-I4", "I4"), ("F-I6", "I6")]),
        above=1,
    ),
    Claim(
        "one attractor",
        "After the flip-flop, integration gathers around one of its attractors.",
        "Share of integration states that are nearest to the commonest attractor",
        lambda e: [
            case
            for name in ("F-I4", "F-I6")
            for case in mean(name, _column(of(e.gathering, name), "share"))
        ],
        above=0.75,
    ),
)

CLAIMS = (*_SOLUTION, *_SPEED, *_RANK, *_REUSE, *_CONTROL)
_COLUMNS = ["claim", "statement", "measure", "true_if", "case", "effect", "low", "high", "n"]


def judge(evidence: Evidence) -> pd.DataFrame:
    """A row for each case of each claim that the evidence can speak to."""
    rows = [
        (claim.key, claim.statement, claim.measure, claim.test, case, *effect[:3], n, verdict)
        for claim in CLAIMS
        for case, effect, n in claim.cases(evidence)
        for verdict in [claim.verdict(effect)]
    ]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "verdict"])
