"""The day on which an article was written, and the days that its mentions of time mean."""

from coreflab.features.dates.periods import Period
from coreflab.features.dates.reading import is_told_as_past, read_date
from coreflab.features.dates.wording import is_calendar_word, weekday
from coreflab.features.dates.writing import article_date, days_of_writing

__all__ = [
    "Period",
    "article_date",
    "days_of_writing",
    "is_calendar_word",
    "is_told_as_past",
    "read_date",
    "weekday",
]
