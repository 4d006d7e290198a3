"""Tables and figures. They are made from the store's records, and never by training."""

from coreflab.reports.build import report_pages, write_report

__all__ = ["report_pages", "write_report"]
