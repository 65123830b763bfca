"""A study's report: one offline page, and its figures as files."""

from curricle.report import figures
from curricle.report.blocks import Picture, Section, Table
from curricle.report.page import write

__all__ = ["Picture", "Section", "Table", "figures", "write"]
