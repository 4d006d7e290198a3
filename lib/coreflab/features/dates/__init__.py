"""The day on which an article was written, and the days that its mentions of time mean."""

from coreflab.features.dates.periods import Period
from coreflab.features.dates.reading import find_dates, is_quoted, read_date
from coreflab.features.dates.wording import is_calendar_word, weekday
from coreflab.features.dates.writing import article_date, days_of_writing

__all__ = [
    "Period",
    "article_date",
    "days_of_writing",
    "find_dates",
    "is_calendar_word",
    "is_quoted",
    "read_date",
    "weekday",
]
