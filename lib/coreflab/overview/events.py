"""Chains into events: mentions with different dates are different events."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from coreflab.corpus.documents import MentionInContext, Span
from coreflab.features.dates import Period
from coreflab.features.names import pronoun
from coreflab.overview.articles import Article, find_originals, letters, stems
from coreflab.overview.chains import Chain
from coreflab.overview.entities import Entity
from coreflab.overview.triggers import Trigger, read_triggers

DateSource = Literal["sentence", "article"]
_DAYS_IN = {"day": 1, "week": 7, "month": 31}
_NEWS_DAYS = 7  # for which an event is news
_WORDS_BEFORE, _WORDS_AFTER = 28, 18  # of its trigger, that a label has room for
_PAUSE = re.compile(r"[,;:](?=\s)|\s[\u2013\u2014(]|\s(?=(?:after|while|which|but|because)\b)")


@dataclass(frozen=True, eq=False)
class Event:
    """The mentions of a chain that have one date. `told` is the one that is shown.

    The period is the one that its sentence gives, or else the day of its article.
    """

    chain: Chain
    told: Trigger
    label: str
    participants: list[Entity]
    period: Period | None
    date_source: DateSource | None
    is_news: bool  # whether it is the main event of an article's lead
    reports: int  # its articles, in which one and its reprints count once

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


@dataclass
class _Part:
    """Mentions of one chain. The first gave the period: its sentence, or its article's day."""

    period: Period | None
    triggers: list[Trigger] = field(default_factory=list)

    def is_news_in(self, article: Article) -> bool:
        if self.period is None or article.date is None:
            return True
        return self.period.days <= _NEWS_DAYS >= self.period.days_from(article.date)


def find_events(
    articles: Sequence[Article], chains: Sequence[Chain], entities: Sequence[Entity]
) -> list[Event]:
    """The events in order of time, and those of one day as they were reported."""
    originals = find_originals(articles)
    triggers: dict[tuple[Article, int], Trigger] = {}  # by identity, as equal mentions may repeat
    news: set[Trigger] = set()
    for article in articles:
        own = read_triggers(article)
        triggers |= {(article, id(trigger.item.mention)): trigger for trigger in own}
        if originals[article] is not article:
            own = _without_repeats(own, originals[article])
        if main := _main_trigger([t for t in own if t.item.sentence_span == article.lead]):
            news.add(main)
    names: dict[Article, list[tuple[MentionInContext, Entity]]] = defaultdict(list)
    for entity in entities:
        for article, item in entity.chain.located if entity.is_named else ():
            names[article].append((item, entity))

    events = []
    for chain in chains:
        own = [triggers[article, id(item.mention)] for article, item in chain.located]
        for number, part in enumerate(_split_by_date(own, news), start=1):
            name = chain.id if number == 1 else f"{chain.id}~{number}"
            events.append(_event(name, part, news, originals, names))
    place = {trigger: number for number, trigger in enumerate(triggers.values())}
    return sorted(events, key=lambda e: (e.period.first if e.period else date.max, place[e.told]))


def _without_repeats(triggers: Sequence[Trigger], original: Article) -> list[Trigger]:
    """A reprint may come days later, so the dates that it repeats are not read again."""
    printed, own = letters(original.document.text), []
    for trigger in triggers:
        if letters(trigger.item.sentence) in printed:
            trigger.period = trigger.date_words = None
        else:
            own.append(trigger)
    return own


def _main_trigger(lead: Sequence[Trigger]) -> Trigger | None:
    """A lead's main event. It is a statement only if no deed is told, or the title says so."""

    def merit(trigger: Trigger) -> tuple[bool, ...]:
        document, day = trigger.item.document, trigger.article.date
        is_in_title = bool(
            stems(trigger.item.text, document) & stems(document.title or "", document)
        )
        is_old = trigger.period and day and (day - trigger.period.last).days > _NEWS_DAYS
        is_verb = trigger.form in ("past", "future")
        is_deed = is_verb and not trigger.is_empty and (is_in_title or not trigger.is_speech)
        return (
            trigger.is_asserted and not is_old,
            is_deed and not trigger.is_subordinate,
            is_verb,
            not trigger.is_subordinate,
            trigger.date_words is not None,
        )

    return max(lead, key=merit, default=None)


def _split_by_date(triggers: Sequence[Trigger], news: set[Trigger]) -> list[_Part]:
    """A part for each date, the largest first.

    A mention without a date goes with one that was news when it was told. So a stray "in July"
    dates only its own mention, and an article's news is not filed under an older event.
    """
    parts: list[_Part] = []
    for trigger in sorted(triggers, key=lambda t: t.period.days if t.period else 0):
        if period := trigger.period:
            inside = (part for part in parts if part.period and period.holds(part.period))
            if (part := next(inside, None)) is None:
                parts.append(part := _Part(period))
            part.triggers.append(trigger)
    timely = [part for part in parts if any(part.is_news_in(t.article) for t in part.triggers)]
    rest = _Part(None)
    undated = (trigger for trigger in triggers if trigger.period is None)
    for trigger in sorted(undated, key=lambda trigger: trigger not in news):
        part = _likeliest(timely, trigger, is_news=trigger in news)
        if part is None and trigger in news:
            day = trigger.article.date
            parts.append(part := _Part(Period.of_day(day) if day else None))
            timely.append(part)
        (part or rest).triggers.append(trigger)
    return sorted((p for p in [*parts, rest] if p.triggers), key=lambda p: -len(p.triggers))


def _likeliest(parts: Sequence[_Part], trigger: Trigger, *, is_news: bool) -> _Part | None:
    """The part that the trigger's own article tells, or else the latest that can have happened."""
    article = trigger.article

    def first_day(part: _Part) -> date:
        return part.period.first if part.period else date.min

    def merit(part: _Part) -> tuple[bool, date]:
        return any(other.article is article for other in part.triggers), first_day(part)

    if is_news:
        parts = [part for part in parts if part.is_news_in(article)]
    if trigger.form == "past":
        parts = [part for part in parts if first_day(part) <= (article.date or date.max)]
    return max(parts, key=merit, default=None)


def _event(
    name: str,
    part: _Part,
    news: set[Trigger],
    originals: Mapping[Article, Article],
    names: Mapping[Article, list[tuple[MentionInContext, Entity]]],
) -> Event:
    chain = Chain.of(name, ((trigger.article, trigger.item) for trigger in part.triggers))
    dated = [t for t in part.triggers if t.period and t.period == part.period]
    first_article = part.triggers[0].article
    told = max(
        dated or [trigger for trigger in part.triggers if trigger.article is first_article],
        key=lambda t: (
            t.is_asserted,
            t.form == "past",
            t in news,
            not t.is_speech,
            not t.is_subordinate,
        ),
    )
    day = Period.of_day(first_article.date) if first_article.date else None
    label, (start, end) = _label(told)
    inside = [pair for pair in names[told.article] if start <= pair[0].mention.start < end]
    inside.sort(key=lambda pair: pair[0].mention.start)
    return Event(
        chain,
        told,
        label,
        participants=list(dict.fromkeys(e for item, e in inside if not pronoun(item.text))),
        period=part.period or day,
        date_source="sentence" if dated else "article" if day else None,
        is_news=not news.isdisjoint(part.triggers),
        reports=len({originals[article] for article in chain.articles}),
    )


def _label(trigger: Trigger) -> tuple[str, Span]:
    """The trigger's sentence in its own words, and where those stand. "…" shows where it is cut.

    It loses a date such as "on Monday", which means nothing outside its article.
    """
    text, (first, last) = trigger.item.document.text, trigger.item.sentence_span
    before = [
        w.start()
        for w in re.compile(r"\S+").finditer(text, max(first, trigger.start - 400), trigger.start)
    ]
    after = [
        w.end()
        for w in re.compile(r"\S+").finditer(text, trigger.end, min(last, trigger.end + 400))
    ]
    start, end = first, last
    if len(before) > _WORDS_BEFORE:
        start = before[-_WORDS_BEFORE]
        if pause := _PAUSE.search(text, start, before[-4]):
            start = pause.end()
    if len(after) > _WORDS_AFTER:
        end = after[_WORDS_AFTER - 1]
        if pauses := list(_PAUSE.finditer(text, after[4], end + 1)):
            end = pauses[-1].start()
    words = text[start:end]
    if trigger.date_words and trigger.date_words[0] == start:
        rest = text[trigger.date_words[1] : end]
        if rest.startswith(","):
            words = rest[1:].strip()
            words = words[:1].upper() + words[1:] if words.partition(" ")[0].islower() else words
    words = " ".join(words.split()).removesuffix(".")
    return f"{'… ' * (start > first)}{words}{' …' * (end < last)}", (start, end)
