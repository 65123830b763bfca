"""Each claim holds on data built to agree with it, and fails on data built to contradict it."""

import numpy as np
import pandas as pd
import pytest

from curricle import Study
from curricle.paper.claims import CLAIMS, judge
from curricle.paper.evidence import PHASED, Evidence
from curricle.paper.preservation import ALIGNED, OTHER_SEED, SAME_RUN

SEEDS = np.arange(40)
CURRICULA = list(Study.from_file("paper").variants[0].curricula)


def agreeing_costs(name):
    """Epochs on the target and in total, as the paper tells it."""
    *before, last = name.split("-")
    if not before:
        return 100, 100
    if before == ["F"]:
        return 70, 150
    counts = any(task.startswith("C") for task in before)
    return 50 - 5 * len(before), 60 - int(last[1:]) if counts else 80


def world(agrees, noise=0.02):
    rng = np.random.default_rng(0)

    def near(if_so, if_not):
        return (if_so if agrees else if_not) * rng.lognormal(0, noise, len(SEEDS))

    def table(names, columns, **fixed):
        rows = ({"curriculum": n, "seed": SEEDS, **fixed, **columns(n)} for n in names)
        return pd.concat(map(pd.DataFrame, rows), ignore_index=True)

    def costs(name):
        target, total = agreeing_costs(name)
        saving = 0.7 if name.count("C") == 2 else 1
        return {
            "target_cost": near(target, 1e4 / target),
            "total_cost": near(total, saving / total),
        }

    def ranks(name):
        if name.startswith("C"):
            return {"total_rank": near(5, 20 + SEEDS), "rank": near(2, 20)}
        scale = 1 if "-" not in name or agrees else 2
        return {"total_rank": scale * near(10 + SEEDS % 5, 10), "rank": scale * near(10, 10)}

    def phases(time):
        def columns(name):
            spread = 0.01 if name.startswith("C") == agrees else 0.5
            turns = 1 + ((name == "C6-I6-I12") == agrees)
            return {"time": time, "angle": rng.normal(time, spread, len(SEEDS)), "turns": turns}

        return table(PHASED, columns, is_target=True)

    def geometry(comparison):
        alike = near(0.9, 0.2) if comparison == SAME_RUN else near(0.5, 0.5)
        values = dict.fromkeys(("pc_similarity", "subspace_overlap", "cka"), alike)
        return {"comparison": comparison, "pair": SEEDS // 2, "mean_distance": 1 / alike, **values}

    motion = {"push_left": near(0.1, 0.9), "sustained": agrees}
    cages = motion | {"flow_ratio": near(0.02, 0.5), "flow_variation": near(0.1, 0.8)}
    cages["is_birdcage"] = (22 if agrees else 40) > SEEDS
    return Evidence(
        costs=table(CURRICULA, costs, converged=True),
        ranks=table(CURRICULA, ranks, is_target=True),
        phases=pd.concat(map(phases, range(4))),
        cages=table(["I6"], lambda _: cages),
        rings=table(["C6-I6"], lambda _: motion),
        gathering=table(["F-I4", "F-I6"], lambda _: {"share": near(0.95, 0.3)}),
        geometry=table([SAME_RUN, OTHER_SEED, ALIGNED], geometry),
        is_xavier=True,
    )


@pytest.mark.parametrize(("agrees", "verdict"), [(True, "holds"), (False, "does not hold")])
def test_every_verdict_follows_the_data(agrees, verdict):
    judged = judge(world(agrees))
    assert set(judged.claim) == {claim.key for claim in CLAIMS}
    assert judged[judged.verdict != verdict][["claim", "case"]].to_numpy().tolist() == []


def test_noise_does_not_confirm_a_claim_of_no_difference():
    judged = judge(world(True, noise=1.5))
    assert "holds" not in set(judged.verdict[judged.claim.str.startswith("short")])


def test_a_failed_run_cannot_support_a_speedup():
    evidence = world(True)
    failed = (evidence.costs.curriculum == "C6-I6") & (evidence.costs.seed == 0)
    evidence.costs.loc[failed, "converged"] = False
    verdicts = judge(evidence).set_index(["claim", "case"]).verdict.sort_index()
    assert verdicts["faster in total", "I6 / C6-I6"] == "inconclusive"
    assert verdicts["faster in total", "I12 / C12-I12"] == "holds"


def test_no_evidence_gives_no_verdict():
    assert judge(Evidence()).empty
