"""An event's label and its date."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from coreflab.corpus.documents import MentionInContext
from coreflab.features.dates import Period
from coreflab.features.names import pronoun
from coreflab.overview.articles import Article
from coreflab.overview.chains import Chain, find_chains
from coreflab.overview.clauses import Clause, ClauseReader, Phrase
from coreflab.overview.entities import Entity
from coreflab.overview.times import event_period

DateSource = Literal["sentence", "article"]


@dataclass(frozen=True, eq=False)
class Event:
    """`clause` is the one that tells the event best, and `article` is where it stands.

    The period is the one that its sentences give, or else the day of its first article.
    """

    chain: Chain
    clause: Clause
    article: Article
    period: Period | None
    date_source: DateSource | None
    leads: set[Article]
    """The articles that have it in their lead."""

    @property
    def first_article(self) -> Article:
        return next(iter(self.chain.articles))

    @property
    def label(self) -> str:
        label = self.clause.label
        opens_in_lower_case = label.partition(" ")[0].islower()  # unlike "iPhone"
        return label[0].upper() + label[1:] if opens_in_lower_case else label

    @property
    def date_precision(self) -> str | None:
        if self.period is None:
            return None
        days = (self.period.last - self.period.first).days + 1
        return "day" if days == 1 else "week" if days <= 7 else "month" if days <= 31 else "year"


def find_events(articles: Sequence[Article], entities: Sequence[Entity]) -> list[Event]:
    """The events in order of time, and those of one day as they were reported."""
    chains = find_chains(articles, "event")
    phrases: dict[str, list[Phrase]] = defaultdict(list)
    for entity in entities:
        for item in entity.chain.mentions:
            phrases[item.document.id].append(Phrase(item, entity))
    triggers: dict[str, list[MentionInContext]] = defaultdict(list)
    for chain in chains:
        for item in chain.mentions:
            triggers[item.document.id].append(item)
    readers = {name: ClauseReader(phrases[name], own) for name, own in triggers.items()}

    events = [
        _event(chain, [readers[item.document.id].read(item) for item in chain.mentions])
        for chain in chains
    ]
    return sorted(events, key=lambda event: event.period.first if event.period else date.max)


def _event(chain: Chain, clauses: Sequence[Clause]) -> Event:
    articles = {article.document.id: article for article in chain.articles}

    def article_of(clause: Clause) -> Article:
        return articles[clause.trigger.document.id]

    def is_in_lead(clause: Clause) -> bool:
        return clause.trigger.mention.start < article_of(clause).lead_end

    periods = [
        event_period(clause.time, article_of(clause).date, is_future=clause.is_future)
        if clause.time
        else None
        for clause in clauses
    ]
    period = _agreed([period for period in periods if period])

    def tells_it_well(row: int) -> tuple[bool, ...]:
        clause = clauses[row]
        return (
            not pronoun(clause.trigger.text),
            periods[row] in (None, period),
            clause.is_statement,
            is_in_lead(clause),
            clause.has_object,
            periods[row] == period,
            any(entity.is_named for entity in clause.participants),
        )

    best = clauses[max(range(len(clauses)), key=tells_it_well)]
    leads = {article_of(clause) for clause in clauses if is_in_lead(clause)}
    source: DateSource | None = "sentence" if period else None
    if period is None and (first_day := next(iter(chain.articles)).date):
        period, source = Period(first_day, first_day), "article"
    return Event(chain, best, article_of(best), period, source, leads)


def _agreed(periods: Sequence[Period]) -> Period | None:
    """The period that most others overlap; of those the shortest, and then the first stated."""
    counts = Counter(periods)

    def support(period: Period) -> int:
        return sum(n for other, n in counts.items() if other.first <= period.first <= other.last)

    return max(
        counts, key=lambda period: (support(period), period.first - period.last), default=None
    )
