"""Dates as people write them, in ISO 8601."""

import re
from datetime import datetime

_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def is_iso(text: str) -> bool:
    """Whether a text is a day such as `2019-06-09`, with or without a time after it."""
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return _ISO_DAY.match(text) is not None
