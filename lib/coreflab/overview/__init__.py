"""A resolved corpus as a reader sees it: stories, their events in order, and who is in them.

The tables and the chain browser both show this. Labels follow rules for English.
"""

from coreflab.overview.summary import Overview, summarise

__all__ = ["Overview", "summarise"]
