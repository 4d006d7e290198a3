"""Tables, figures and the chain browser. They show what a model did, and never train one."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coreflab.reports.build import report_pages, write_report

__all__ = ["report_pages", "write_report"]


def __getattr__(name: str) -> Any:
    """Load the report on first use, so that the browser can be imported without matplotlib."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from coreflab.reports import build

    return getattr(build, name)
