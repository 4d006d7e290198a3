"""The links that are worth a person's time: an answer adds or removes a timeline row or a name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log1p
from statistics import geometric_mean

import numpy as np

from coreflab.clustering.odds import scaled, with_odds
from coreflab.corpus.documents import Decision, MentionInContext, Place
from coreflab.overview import Overview
from coreflab.overview.entities import Entity
from coreflab.overview.events import Event
from coreflab.overview.names import head_name, is_short_for, name_key
from coreflab.resolve.review.suggestions import PairScores, Suggestion

_LEAST_DOUBT = 0.15
_HINT = 5  # on the odds of a link, for a shared day or name, and against it for two full names
_LATE_REPORT = 7  # days after an event, on which an article may still open with it
_SAME_DAY = 0.3  # the least doubt of two rows of one day, which the linker often misses
_STRAY_NAME = 0.5  # the doubt of a name in the chain of another, however sure the resolver is
_TIMELINE = 2  # what a row of a timeline counts for, beside a name

Row = Event | Entity
Scored = tuple[PairScores, Sequence[MentionInContext]]


@dataclass(frozen=True)
class _Question:
    """`doubt` is a rough chance that the resolver's answer is wrong."""

    suggestion: Suggestion
    doubt: float
    articles: tuple[int, int]  # how many tell each side

    @property
    def worth(self) -> float:
        weight = _TIMELINE if self.suggestion.left.mention.kind == "event" else 1
        return self.doubt * weight * log1p(geometric_mean(self.articles))


def open_questions(
    overview: Overview, scored: Sequence[Scored], decisions: Sequence[Decision]
) -> list[Suggestion]:
    """Are two rows one, and is one row two? The doubt that matters most comes first."""
    events = [event for story in overview.stories for event in story.timeline]
    names = [entity for entity in overview.entities if entity.is_named]
    rows: list[Row] = [*events, *names]
    row_at = {item.place: row for row in rows for item in row.chain.mentions}
    decided = {frozenset(map(row_at.get, decision.pair)) for decision in decisions}
    confirmed = {place for decision in decisions if decision.is_same for place in decision.pair}

    neighbours = (pair for story in overview.stories for pair in pairwise(story.timeline))
    scores: dict[tuple[Row, Row], float] = {pair: 0 for pair in neighbours if _share_a_day(*pair)}
    scores |= {(one, other): s for each in scored for one, other, s in _scored_pairs(rows, *each)}
    questions = [_question(*pair, s) for pair, s in scores.items() if set(pair) not in decided]
    questions += [found for event in events for found in _other_leads(event, confirmed)]
    questions += [found for entity in names for found in _stray_names(entity, confirmed)]
    doubtful = [found for found in questions if found and found.doubt >= _LEAST_DOUBT]
    return [found.suggestion for found in sorted(doubtful, key=lambda found: -found.worth)]


def _scored_pairs(
    rows: Sequence[Row], scored: PairScores, mentions: Sequence[MentionInContext]
) -> Iterator[tuple[Row, Row, float]]:
    """The pairs of rows that have a mean score, each in the order of `rows`."""
    number_at = {item.place: n for n, row in enumerate(rows) for item in row.chain.mentions}
    numbers = [number_at.get(mentions[each].place, len(rows)) for each in scored.mentions]
    present, first, groups = np.unique(numbers, return_index=True, return_inverse=True)
    if len(present) < 2:
        return
    pairs, means = scored.scores.between(groups)
    scores = scaled(means, scored.thresholds[first[pairs[:, 0]]])
    kept = (present[pairs] < len(rows)).all(axis=1)
    for (one, other), score in zip(
        np.sort(present[pairs[kept]]), scores[kept].tolist(), strict=True
    ):
        yield rows[one], rows[other], score


def _question(one: Row, other: Row, score: float) -> _Question | None:
    if isinstance(one, Event) and isinstance(other, Event):
        left, right, doubt = one.trigger, other.trigger, _doubt_of_events(one, other, score)
    elif isinstance(one, Entity) and isinstance(other, Entity) and _raised(score) >= _LEAST_DOUBT:
        left, right, doubt = _naming(one), _naming(other), _doubt_of_names(one, other, score)
    else:
        return None
    if left.mention.chain == right.mention.chain:
        return None
    articles = len(one.chain.articles), len(other.chain.articles)
    return _Question(Suggestion(score, left, right, linked=False), doubt, articles)


def _raised(score: float, factor: float = _HINT) -> float:
    return float(with_odds(np.array(score), factor))


def _share_a_day(one: Event, other: Event) -> bool:
    return one.period == other.period and one.date_precision == "day"


def _doubt_of_events(one: Event, other: Event, score: float) -> float:
    """Events that their sentences date apart would stay two rows, whatever the answer."""
    if _share_a_day(one, other):
        return max(_raised(score), _SAME_DAY)
    if one.period is None or other.period is None:
        return score
    days = min(one.period.days_from(other.period.first), other.period.days_from(one.period.first))
    leeway = _LATE_REPORT if "article" in (one.date_source, other.date_source) else 0
    return score if days <= leeway else 0


def _doubt_of_names(one: Entity, other: Entity, score: float) -> float:
    """A longer name around that of a place is mostly another, as "Northern Ireland" is."""
    if _can_be_one_name(one.name, other.name):
        return score if "place" in (one.type, other.type) else _raised(score)
    are_full_names = min(len(name_key(one.name)), len(name_key(other.name))) > 1
    return _raised(score, 1 / _HINT) if are_full_names else score


def _can_be_one_name(one: str, other: str) -> bool:
    is_respaced = "".join(name_key(one)) == "".join(name_key(other))
    return is_respaced or is_short_for(one, other) or is_short_for(other, one)


def _naming(entity: Entity) -> MentionInContext:
    """The shortest mention that has the entity's name."""
    return min(entity.chain.mentions, key=lambda i: (entity.name not in i.text, len(i.text)))


def _other_leads(event: Event, confirmed: set[Place]) -> Iterator[_Question]:
    """The news of another day's article, which would have a row of its own if the link is wrong."""
    days = {event.article.date}
    for article, item in event.chain.located:
        score = item.mention.confidence
        if item.sentence_span == article.lead and article.date not in days and score is not None:
            days.add(article.date)
            if item.place not in confirmed and item.sentence != event.trigger.sentence:
                suggestion = Suggestion(score, event.trigger, item, linked=True)
                yield _Question(suggestion, 1 - score, (len(event.chain.articles), 1))


def _stray_names(entity: Entity, confirmed: set[Place]) -> Iterator[_Question]:
    """A mention of each name in the entity's chain that is not one of the entity's own."""
    bearers: dict[tuple[str, ...], list[MentionInContext]] = {}
    for item in entity.chain.mentions:
        name = head_name(item, Counter())
        if name and not _can_be_one_name(name, entity.name):
            bearers.setdefault(name_key(name), []).append(item)
    naming = _naming(entity)
    for items in bearers.values():
        item = min(items, key=lambda item: len(item.text))
        score = item.mention.confidence
        is_linked = item is not naming and item.mention.chain == naming.mention.chain
        if is_linked and score is not None and confirmed.isdisjoint(i.place for i in items):
            suggestion = Suggestion(score, naming, item, linked=True)
            articles = len(entity.chain.articles), len({item.document.id for item in items})
            yield _Question(suggestion, max(1 - score, _STRAY_NAME), articles)
