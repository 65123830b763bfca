"""A study: its schema, its file, and the checks that it passes before anything is trained."""

from curricle.study.file import bundled_names, template
from curricle.study.study import Study
from curricle.study.variant import Step, Variant

__all__ = ["Step", "Study", "Variant", "bundled_names", "template"]
