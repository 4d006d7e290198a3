"""The day on which an article was written, and the days that its mentions of time mean."""

from coreflab.features.dates.periods import Period
from coreflab.features.dates.reading import is_about_the_future, read_date
from coreflab.features.dates.wording import is_calendar_word, weekday
from coreflab.features.dates.writing import article_date, days_of_writing

__all__ = [
    "Period",
    "article_date",
    "days_of_writing",
    "is_about_the_future",
    "is_calendar_word",
    "read_date",
    "weekday",
]
