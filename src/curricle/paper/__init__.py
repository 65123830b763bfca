"""The paper: its claims, judged on a study, and its nine figures."""

from curricle.paper.pages import sections

__all__ = ["sections"]
