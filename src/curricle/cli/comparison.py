"""The comparison, as tables on a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from curricle.runner.results import Results
from curricle.runner.wording import NOTE, blocks


def print_comparison(results: Results) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 400  # a log keeps each row on one line
    for block in blocks(results.compare(), results.swept):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for index, heading in enumerate(block.headings):
            table.add_column(heading, justify="right" if index else "left", overflow="fold")
        for row in block.rows:
            table.add_row(*row)
        console.print(block.title, style="bold")
        console.print(table)
        console.print(block.answer, end="\n\n")
    console.print(NOTE, style="dim")
