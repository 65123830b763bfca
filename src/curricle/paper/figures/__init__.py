"""The nine figures. Each drawing function's docstring is its caption."""

from collections.abc import Callable
from typing import NamedTuple

from curricle.paper.evidence import Evidence
from curricle.paper.figures import control, ranks, reuse, solution, speed
from curricle.paper.figures.sheet import Sheet
from curricle.plot.style import styled
from curricle.runner.results import Results


class Layout(NamedTuple):
    fill: Callable[[Sheet], None]
    rows: str
    size: tuple[float, float]
    solid: str = ""

    @property
    def caption(self) -> str:
        return " ".join((self.fill.__doc__ or "").split())


FIGURES = {
    1: Layout(solution.integration, "AB;CD;EFG", (10, 9.6), "CD"),
    2: Layout(speed.against_solo, "ABC;DEF;GHI", (9, 8.6)),
    3: Layout(ranks.by_curriculum, "ABC", (9, 3)),
    4: Layout(solution.counting, "AB;CD", (9, 6.6), "B"),
    5: Layout(reuse.stages, "AB;CDE;FG", (12, 9.6), "ABCDE"),
    6: Layout(reuse.preserved, "ABC", (10.5, 3.3)),
    7: Layout(ranks.by_stage, "AB;CDE", (10.5, 6.4)),
    8: Layout(reuse.phases, "ABC;DE", (9, 5.4)),
    9: Layout(control.flip_flop, "ABC;DEF", (11, 7), "BE"),
}


@styled
def draw(number: int, results: Results, evidence: Evidence) -> Sheet:
    """One figure with its numbers. Raises `InputError` if the results lack what it shows."""
    layout = FIGURES[number]
    sheet = Sheet(results, evidence, layout.rows, layout.size, layout.solid)
    layout.fill(sheet)
    return sheet
