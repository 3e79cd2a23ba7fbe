"""The report on one fitted model: a page that needs no other file, and no ground truth."""

from causym.report.model.page import write_report

__all__ = ["write_report"]
