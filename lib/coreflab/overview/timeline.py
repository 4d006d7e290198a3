"""Which of a story's events belong on its timeline."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

from coreflab.corpus.documents import Place
from coreflab.overview.articles import stems
from coreflab.overview.events import Event

Role = Literal["news", "planned", "background"]
_LONG_BEFORE = timedelta(90)  # a story's first article
# Shares of the shorter sentence's words that the other has: any, and with the trigger among them.
_SAME_WORDING, _SAME_TRIGGER = 0.6, 0.33


def find_timeline(events: Sequence[Event], *, began: date | None) -> dict[Event, Role]:
    """The main event of each lead, and each event that is asserted with a date of its own.

    Where the resolver has missed that two of them are one, the better told stands for both.
    """
    roles = {event: role for event in events if (role := _role(event, began))}
    chosen: list[Event] = []
    for event in sorted(roles, key=_merit, reverse=True):
        if not any(_refers_back(event, other) or is_reworded(event, other) for other in chosen):
            chosen.append(event)
    return {event: roles[event] for event in events if event in chosen}


def _role(event: Event, began: date | None) -> Role | None:
    told, period, written = event.told, event.period, event.article.date
    is_ahead = told.form == "future"
    if period and written and told.form != "past":  # a plan whose day has passed is none
        is_ahead = period.first > written or (is_ahead and period.last >= written)
    is_deed = told.is_asserted and not (told.is_speech or told.is_empty)
    # A noun has happened only with its date beside it: "Monday's vote", "went on trial on Monday".
    is_done = told.form == "past" or (told.form == "noun" and not told.is_subordinate)
    if told.form == "noun" and told.date_words and told.date_words[0] > told.end + 1:
        is_done = False
    is_dated_deed = is_deed and told.date_words and (is_ahead or is_done)
    if not (event.is_news or is_dated_deed):
        return None
    if period and began and period.last < began - _LONG_BEFORE:
        return "background" if event.is_news or told.form == "past" else None
    if event.date_precision == "year" and not event.is_news:
        return None
    return "planned" if is_ahead else "news"


def _merit(event: Event) -> tuple[bool, bool, bool, int]:
    has_own_day = event.date_precision == "day" and event.date_source == "sentence"
    return event.told.form == "past", has_own_day, event.is_news, event.reports


def _refers_back(event: Event, other: Event) -> bool:
    """As "Monday's fire" does to what is told of that day or week, but not of its whole month."""
    is_noun = event.told.form == "noun" and not event.is_news
    is_near = other.date_precision in ("day", "week", event.date_precision)
    return is_noun and is_near and _can_be_one(event, other)


def is_reworded(event: Event, other: Event) -> bool:
    """Whether two events of one date are told in nearly the same words, and of the same names."""
    names, other_names = set(event.participants), set(other.participants)
    if names and other_names and names.isdisjoint(other_names):  # a bomb in Lima, and one in Cusco
        return False
    words, others = event.told.stems, other.told.stems
    shared = len(words & others) / (min(len(words), len(others)) or 1)
    is_alike = shared > _SAME_WORDING or (
        shared > _SAME_TRIGGER and bool(others & stems(event.trigger.text, event.article.document))
    )
    return is_alike and _can_be_one(event, other)


def _can_be_one(event: Event, other: Event) -> bool:
    """Whether their dates agree, and no person has said that they differ."""
    mine, theirs = event.period, other.period
    if not (mine and theirs and (mine.holds(theirs) or theirs.holds(mine))):
        return False
    articles = [*event.chain.articles, *other.chain.articles]
    parted = [d.pair for article in articles for d in article.document.decisions if not d.is_same]
    return not any(_is_named_in(pair, event) and _is_named_in(pair, other) for pair in parted)


def _is_named_in(places: frozenset[Place], event: Event) -> bool:
    return any(item.place in places for item in event.chain.mentions)
