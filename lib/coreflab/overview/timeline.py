"""Which of a story's events belong on its timeline."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

from coreflab.overview.articles import stems
from coreflab.overview.events import Event

Role = Literal["news", "planned", "background"]
_LONG_BEFORE = timedelta(90)  # a story's first article
_SAME_WORDING = 0.5  # the share of the shorter label's words that the other has


def find_timeline(events: Sequence[Event], *, began: date | None) -> dict[Event, Role]:
    """The main event of each lead, and each event that is asserted with a date of its own.

    Where the resolver has missed that two of them are one, the better told stands for both.
    """
    roles = {event: role for event in events if (role := _role(event, began))}
    chosen: list[Event] = []
    for event in sorted(roles, key=_merit, reverse=True):
        if not any(_tells_the_same(event, other) for other in chosen):
            chosen.append(event)
    return {event: roles[event] for event in events if event in chosen}


def _role(event: Event, began: date | None) -> Role | None:
    told, period, written = event.told, event.period, event.article.date
    is_ahead = bool(period and written and period.first > written) and told.form != "past"
    is_ahead = is_ahead or told.form == "future"
    is_deed = told.is_asserted and not (told.is_speech or told.is_empty)
    is_dated_deed = is_deed and told.date_words and (is_ahead or told.form == "past")
    if not (event.is_news or is_dated_deed):
        return None
    if is_ahead:
        return "planned"
    if period and began and period.last < began - _LONG_BEFORE:
        return "background"
    return "news" if event.is_news or event.date_precision != "year" else None


def _merit(event: Event) -> tuple[bool, ...]:
    return (
        event.told.form == "past",
        event.date_precision == "day" and event.date_source == "sentence",
        event.is_news,
    )


def _tells_the_same(event: Event, other: Event) -> bool:
    if not (
        event.period
        and other.period
        and other.period.holds(event.period) | event.period.holds(other.period)
    ):
        return False
    if (
        event.article is other.article
        and event.trigger.sentence_span == other.trigger.sentence_span
    ):
        return True
    mine, theirs = (stems(each.label, each.article.document) for each in (event, other))
    return len(mine & theirs) > _SAME_WORDING * min(len(mine), len(theirs))
