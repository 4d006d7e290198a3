"""A stretch of the calendar."""

import calendar
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self


@dataclass(frozen=True)
class Period:
    """The days from `first` to `last`, both included: one day, a week, a month or a year."""

    first: date
    last: date

    @classmethod
    def of(cls, year: int, month: int | None = None, day: int | None = None) -> Self | None:
        """A year, a month or a day. None if the calendar lacks it, as it does 31 June."""
        try:
            first = date(year, month or 1, 1 if day is None else day)
        except ValueError:
            return None
        if month is None:
            return cls(first, date(year, 12, 31))
        return cls(first, first.replace(day=day or calendar.monthrange(year, month)[1]))

    @classmethod
    def of_day(cls, day: date, later: int = 0) -> Self:
        return cls(day + timedelta(later), day + timedelta(later))

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def holds(self, other: "Period") -> bool:
        return self.first <= other.first and other.last <= self.last

    def days_from(self, day: date) -> int:
        """How far away it is: 0 if it holds the day."""
        return max((self.first - day).days, (day - self.last).days, 0)
