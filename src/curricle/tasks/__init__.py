"""Tasks: seeded NumPy batches, and their scores."""

from curricle.tasks.choices import ContextDecision, Decision, MatchToSample, ParametricMemory
from curricle.tasks.custom import from_function
from curricle.tasks.evidence import Count, Integrate
from curricle.tasks.flipflop import FlipFlop
from curricle.tasks.gym import NeuroGym
from curricle.tasks.mixture import Mixture
from curricle.tasks.registry import (
    KINDS,
    Kind,
    as_task,
    example,
    list_kinds,
    parse_task,
    parse_tasks,
)
from curricle.tasks.ring import DelayAnti, DelayPro, MemoryAnti, MemoryPro
from curricle.tasks.scoring import Scores, score
from curricle.tasks.sine import Sine
from curricle.tasks.task import Batch, Task
from curricle.tasks.trials import Period

__all__ = [
    "KINDS",
    "Batch",
    "ContextDecision",
    "Count",
    "Decision",
    "DelayAnti",
    "DelayPro",
    "FlipFlop",
    "Integrate",
    "Kind",
    "MatchToSample",
    "MemoryAnti",
    "MemoryPro",
    "Mixture",
    "NeuroGym",
    "ParametricMemory",
    "Period",
    "Scores",
    "Sine",
    "Task",
    "as_task",
    "example",
    "from_function",
    "list_kinds",
    "parse_task",
    "parse_tasks",
    "score",
]
