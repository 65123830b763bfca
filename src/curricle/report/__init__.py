"""A study's report: one offline page, and its figures as files."""

lazy from curricle.report import figures
lazy from curricle.report.blocks import Picture, Section, Table
lazy from curricle.report.page import write

__all__ = ["Picture", "Section", "Table", "figures", "write"]
