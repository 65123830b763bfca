"""The paper: its claims, judged on a study, and its nine figures."""

lazy from curricle.paper.pages import sections

__all__ = ["sections"]
