"""One training loop: its settings, its batches, its update and its stop rule."""

from curricle.training.interventions import Intervention
from curricle.training.settings import Criterion, Selection, Training
from curricle.training.stage import Stage

__all__ = ["Criterion", "Intervention", "Selection", "Stage", "Training"]
