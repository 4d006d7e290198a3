"""Chains into events: mentions with different dates are different events."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from coreflab.corpus.documents import MentionInContext, Span
from coreflab.features.dates import Period
from coreflab.features.names import pronoun
from coreflab.overview.articles import Article, find_originals
from coreflab.overview.chains import Chain
from coreflab.overview.entities import Entity
from coreflab.overview.triggers import Trigger, read_triggers

_DAYS_IN = {"day": 1, "week": 7, "month": 31}
_BEFORE, _AFTER = 200, 130  # characters of a label on either side of its trigger
_UP_TO_A_PAUSE = re.compile(r".{30,}(?=[,;:]\s|\s[\u2013\u2014(]|\s(?:after|while|which)\b)|.*\s")


@dataclass(frozen=True, eq=False)
class Event:
    """The mentions of a chain that have one date. `told` is the one that is shown.

    The period is the one that its sentence gives, or else the day of its first article.
    """

    chain: Chain
    told: Trigger
    label: str  # its sentence, with the trigger between ** and **
    participants: list[Entity]
    period: Period | None
    date_source: Literal["sentence", "article", "correction"] | None
    is_news: bool  # whether it is the main event of an article's lead
    reports: int  # its articles, of which one and its reprints count once

    @property
    def trigger(self) -> MentionInContext:
        return self.told.item

    @property
    def article(self) -> Article:
        return self.told.article

    @property
    def first_reported(self) -> date | None:
        return next(iter(self.chain.articles)).date

    @property
    def date_precision(self) -> str | None:
        if self.period is None:
            return None
        return next((name for name, most in _DAYS_IN.items() if self.period.days <= most), "year")


def find_events(
    articles: Sequence[Article], chains: Sequence[Chain], entities: Sequence[Entity]
) -> list[Event]:
    """The events in order of time, and those of one day as they were reported."""
    originals = find_originals(articles)
    # By identity, since equal mentions may repeat.
    triggers = {(t.article, id(t.item.mention)): t for t in read_triggers(originals)}
    names: dict[tuple[Article, Span], dict[Entity, int]] = defaultdict(dict)
    for entity in entities:
        for article, item in entity.chain.located:
            if entity.is_named and not pronoun(item.text):
                names[article, item.sentence_span].setdefault(entity, item.mention.start)

    events = []
    for chain in chains:
        parts = _split_by_date([triggers[a, id(item.mention)] for a, item in chain.located])
        for number, period in enumerate(sorted(parts, key=lambda p: -len(parts[p])), start=1):
            own = parts[period]
            told = _best_told(own, period)
            is_dated = period is not None and told.period == period
            period = period or told.article.day
            named = names[told.article, told.item.sentence_span]
            name = chain.id if number == 1 else f"{chain.id}~{number}"
            event = Event(
                Chain.of(name, ((trigger.article, trigger.item) for trigger in own)),
                told,
                _label(told),
                participants=sorted(named, key=named.__getitem__),
                period=period,
                date_source="sentence" if is_dated else "article" if period else None,
                is_news=any(trigger.is_news for trigger in own),
                reports=len({originals[trigger.article] for trigger in own}),
            )
            events.append(event)
    place = {trigger: number for number, trigger in enumerate(triggers.values())}
    return sorted(events, key=lambda e: (e.period.first if e.period else date.max, place[e.told]))


def _best_told(triggers: Sequence[Trigger], period: Period | None) -> Trigger:
    """One that gave the date. The news of the day itself goes before a plan for that day."""
    on_the_day = [t for t in triggers if t.is_past_news and t.article.day == period]
    dated = [t for t in triggers if period and t.period == period]
    dated = [t for t in dated if not (t.is_plan and on_the_day)]
    first_told = [t for t in triggers if t.article is triggers[0].article]
    return max(dated or on_the_day or first_told, key=_clarity)


def _split_by_date(triggers: Sequence[Trigger]) -> dict[Period | None, list[Trigger]]:
    """A chain's mentions by their dates. A month goes with a day in it.

    A mention without a date takes only one that was news when it was told. So a stray "in July"
    dates only its own mention, and an article's news is not filed under an older event. Nor is
    the news that something has happened filed under a plan, whose day may have changed.
    """
    stated = sorted(dict.fromkeys(t.period for t in triggers if t.period), key=lambda p: p.days)
    parts: dict[Period | None, list[Trigger]] = defaultdict(list)
    timely: dict[Period, set[Article]] = defaultdict(set)  # with the articles that tell it
    for trigger in sorted(triggers, key=lambda t: (t.period is None, not t.is_news)):
        article = trigger.article
        options = [option for option in timely if _can_date(option, trigger, len(stated))]
        if trigger.is_past_news:
            options = [option for option in options if not _is_only_planned(parts[option])]
        options = [option for option in options if article in timely[option]] or options
        period: Period | None
        if trigger.period:
            period = next(filter(trigger.period.holds, stated))
        elif trigger.is_news:
            period = max(options, key=lambda option: option.first, default=article.day)
        else:
            period = options[0] if len(options) == 1 else None
        parts[period].append(trigger)
        if period and period.days <= _DAYS_IN["week"] and article.is_recent(period):
            timely[period].add(article)
    return parts


def _is_only_planned(triggers: Sequence[Trigger]) -> bool:
    has_happened = any(t.form == "past" or (t.period and not t.is_plan) for t in triggers)
    return any(trigger.is_plan for trigger in triggers) and not has_happened


def _can_date(period: Period, trigger: Trigger, dates_of_chain: int) -> bool:
    article, nearby = trigger.article, trigger.dates_nearby
    if trigger.form in ("past", "noun") and period.first > (article.date or date.max):
        return False
    if trigger.is_news:
        return article.is_recent(period)
    # A sentence with dates has one of them, except in "on Tuesday, after talks collapsed".
    may_precede = trigger.is_subordinate and all(period.last < other.first for other in nearby)
    fits_sentence = not nearby or may_precede or any(other.holds(period) for other in nearby)
    return fits_sentence and (dates_of_chain <= 1 or article.is_recent(period))


def _clarity(trigger: Trigger) -> tuple[bool, ...]:
    is_plain = not (trigger.is_speech or trigger.is_subordinate)
    return trigger.is_asserted, trigger.form == "past", trigger.is_news, is_plain


def _label(trigger: Trigger) -> str:
    """The trigger's sentence in its own words. "…" shows where a long one is cut.

    It loses an opening "On Monday,", which means nothing outside its article.
    """
    text, (start, end) = trigger.item.document.text, trigger.item.sentence_span
    before, after = text[start : trigger.start], text[trigger.end : end].removesuffix(".")
    date_start, date_end = trigger.date_words or (end, end)
    if date_start == start and text.startswith(", ", date_end):
        before = text[date_end + 2 : trigger.start]
        before = before[:1].upper() + before[1:] if before.partition(" ")[0].islower() else before
    if len(before) > _BEFORE:
        before = f"… {before[-_BEFORE:].partition(' ')[2]}"
    if len(after) > _AFTER:
        kept = _UP_TO_A_PAUSE.match(after[:_AFTER])
        after = f"{kept[0] if kept else after[:_AFTER]} …"
    return " ".join(f"{before}**{text[trigger.start : trigger.end]}**{after}".split())
