"""Tasks: seeded NumPy batches, and their scores."""

from curricle.tasks.evidence import Count, Integrate
from curricle.tasks.flipflop import FlipFlop
from curricle.tasks.registry import KINDS, parse_task, parse_tasks
from curricle.tasks.scoring import Scores, score
from curricle.tasks.task import Batch, Task

__all__ = [
    "KINDS",
    "Batch",
    "Count",
    "FlipFlop",
    "Integrate",
    "Scores",
    "Task",
    "parse_task",
    "parse_tasks",
    "score",
]
