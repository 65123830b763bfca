"""The search's decisions, on landscapes whose best curriculum is planted."""

from types import SimpleNamespace

import numpy as np
import pytest

from curricle import Study
from curricle.base.seeding import stream
from curricle.search.climb import Climb, forecast
from curricle.search.edits import Lesson, Menu, within
from curricle.search.problem import Problem
from curricle.search.trials import Ledger, Trial

A, B = Lesson("A", 100), Lesson("B", 200)


def problem(seeds=5, **search):
    tasks = {name: {"kind": "count", "length": n} for n, name in enumerate("ABCT", 3)}
    search = {"target": "T", "pool": list("ABC"), "leave_after": [100, 200, 400]} | search
    return Problem(
        Study(seeds=seeds, training={"batches_per_epoch": 10}, tasks=tasks, search=search)
    )


class Landscape:
    """Stands in for training: the loss falls from 1 to 0 in `needs(prefix, seed)` updates."""

    def __init__(self, needs):
        self.needs, self.furthest = needs, {}

    @property
    def spent(self):
        return sum(self.furthest.values())

    def run(self, prefixes, seeds, limit, share=1.0):
        return [[self.one(prefix, seed, limit, share) for seed in seeds] for prefix in prefixes]

    def one(self, prefix, seed, limit, share):
        before = sum(lesson.updates for lesson in within(prefix, limit, 10))
        needed = self.needs(prefix, seed)
        ran = min(needed, max(0, int((limit - before) * share)))
        self.furthest[prefix, seed] = max(before + ran, self.furthest.get((prefix, seed), 0))
        updates = np.linspace(0, ran, 5)
        return Trial(prefix, before + ran, ran == needed, before + updates, 1 - updates / needed)


def climb(needs, **search):
    landscape = Landscape(needs)
    search = Climb(problem(**search), landscape, lambda line: None)
    return search.winner(), search, landscape


def a_then_b(prefix, seed):
    """A helps. B helps only after A, and only if it lasts 200 updates."""
    tasks = [lesson.task for lesson in prefix]
    if "A" not in tasks:
        return 4000
    later = prefix[tasks.index("A") :]
    return 1000 if any(one.task == "B" and one.updates >= 200 for one in later) else 2500


def test_it_finds_the_planted_order_and_lengths():
    winner, search, _ = climb(a_then_b, budget=300_000)
    assert winner == (A, B)
    assert search.finalists[0].updates == 1300


@pytest.mark.parametrize("budget", [400, 5000, 17_000, 40_000, 90_000])
def test_it_keeps_to_its_budget(budget):
    assert 0 < climb(a_then_b, budget=budget)[2].spent <= budget


def test_most_candidates_are_dropped_before_the_best_cost_and_none_is_tried_twice():
    _, search, _ = climb(lambda prefix, seed: 4000, budget=300_000)
    first_round = [one.updates for one in search.candidates if one.round == 1]
    assert len(first_round) == 8
    assert sum(updates < 4000 for updates in first_round) == 6
    names = [one.curriculum for one in search.candidates]
    assert len(set(names)) == len(names) == 1 + 3 * 4


def test_a_useless_pool_leaves_solo_and_most_of_the_budget():
    winner, search, landscape = climb(lambda prefix, seed: 4000, budget=300_000)
    assert (winner, search.finalists) == ((), [])
    assert landscape.spent < 60_000


def test_the_final_overrules_luck_on_the_seed_of_the_rounds():
    def needs(prefix, seed):
        lucky = [lesson.task for lesson in prefix] == ["C"] and seed == 1_000_000
        return 2000 if lucky else 2200 if prefix == (A,) else 4000

    winner, search, _ = climb(needs, budget=600_000, width=48)
    assert min(one.updates for one in search.candidates if one.converged) == 2100
    assert winner == (A,)


def test_it_climbs_by_the_loss_while_nothing_meets_the_criterion():
    def needs(prefix, seed):
        return {4000: 10**6, 2500: 10**5, 1000: 1000}[a_then_b(prefix, seed)]

    winner, search, _ = climb(needs, budget=600_000)
    assert not search.candidates[0].converged
    assert needs(winner, 0) == 1000


def test_its_seeds_are_none_of_the_studys():
    taken = [0, 1_000_000, 1_000_002]
    own = problem(seeds=taken, budget=1000).seeds
    assert len(set(own) - set(taken)) == 5


def test_a_forecast_adds_what_the_best_needed_from_that_loss_on():
    best = Trial((A,), 500, True, np.array([100, 300, 400, 500]), np.array([4.0, 2, 2, 1]))

    def expected(loss):
        return forecast(Trial((), 70, False, np.array([70]), np.array([loss])), best, 8.0)

    assert [expected(loss) for loss in (9, 6, 3, 2, 0.5)] == [570, 520, 370, 270, 70]
    assert forecast(best, best, 8.0) == 500
    assert forecast(Trial((), 70), best, 8.0) == np.inf


def test_the_edits_are_all_prefixes_one_stage_away():
    menu = Menu.of(problem(budget=1000), solo_cost=4000)
    drawn = list(menu.draw((A, B), {(A,)}, stream("test")))
    added = {(*(A, B)[:at], new, *(A, B)[at:]) for at in range(3) for new in menu.lessons}
    swapped = {(new, B) for new in menu.lessons if "A" in new or 100 in new}
    swapped |= {(A, new) for new in menu.lessons if "B" in new or 200 in new}
    assert sorted(drawn) == sorted((added | swapped | {(B,)}) - {(A, B)})


def test_default_lengths_are_shares_of_solo_training():
    menu = Menu.of(problem(budget=1000, leave_after=[], pool=["A"]), solo_cost=3200)
    fixed = [Lesson("A", updates) for updates in (100, 200, 400, 800)]
    assert list(menu.lessons) == [*fixed, Lesson("A", 1600, until_learnt=True)]


def test_a_task_is_given_up_when_it_leaves_the_target_no_time():
    slow = Lesson("C", 2000, until_learnt=True)
    assert within((A, slow, B), 1005, epoch=10) == (A, Lesson("C", 700, True), B)
    assert within((A, slow, B), 5000, epoch=10) == (A, slow, B)


def test_the_ledger_charges_only_what_cannot_be_resumed():
    def stage(key, updates, parent=None, seed=0):
        summary = {"updates": updates, "parent": parent}
        return SimpleNamespace(seed=seed, step={"address": f"family/{key}"}, summary=summary)

    ledger, totals = Ledger(), []
    for wave in (
        [stage("a", 100), stage("a", 100)],
        [stage("b", 250)],
        [stage("a", 100), stage("c", 40)],
        [stage("a", 100, seed=1), stage("d", 300, parent="other")],
    ):
        ledger.charge(wave)
        totals.append(ledger.spent)
    assert totals == [100, 250, 290, 690]
