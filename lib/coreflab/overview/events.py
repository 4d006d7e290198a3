"""An event's label and its date."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from coreflab.corpus.documents import MentionInContext
from coreflab.features.dates import Period, days_of_writing, is_told_as_past
from coreflab.features.names import pronoun
from coreflab.overview.articles import Article
from coreflab.overview.chains import Chain, find_chains
from coreflab.overview.clauses import Clause, ClauseReader, Phrase
from coreflab.overview.entities import Entity

DateSource = Literal["sentence", "article"]
_DAYS_IN = {"day": 1, "week": 7, "month": 31}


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
        return next((name for name, most in _DAYS_IN.items() if days <= most), "year")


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


class _Merit(NamedTuple):
    """How well a clause tells its event. An earlier field outweighs all the later ones."""

    is_no_pronoun: bool
    has_no_other_date: bool
    is_statement: bool
    is_in_lead: bool
    has_object: bool
    has_the_date: bool
    has_a_name: bool


def _event(chain: Chain, clauses: Sequence[Clause]) -> Event:
    articles = {article.document.id: article for article in chain.articles}

    def article_of(clause: Clause) -> Article:
        return articles[clause.trigger.document.id]

    def is_in_lead(clause: Clause) -> bool:
        return clause.trigger.mention.start < article_of(clause).lead_end

    period = _agreed(_possible_periods(clauses))
    merits = [
        _Merit(
            is_no_pronoun=not pronoun(clause.trigger.text),
            has_no_other_date=clause.period in (None, period),
            is_statement=clause.is_statement,
            is_in_lead=is_in_lead(clause),
            has_object=clause.has_object,
            has_the_date=clause.period == period,
            has_a_name=any(entity.is_named for entity in clause.participants),
        )
        for clause in clauses
    ]
    best = clauses[merits.index(max(merits))]
    leads = {article_of(clause) for clause in clauses if is_in_lead(clause)}
    source: DateSource | None = "sentence" if period else None
    if period is None and (first_day := next(iter(chain.articles)).date):
        period, source = Period(first_day, first_day), "article"
    return Event(chain, best, article_of(best), period, source, leads)


def _possible_periods(clauses: Sequence[Clause]) -> list[Period]:
    """A wrong link can bring a later event's date, but nothing is reported before it happens."""
    periods = [clause.period for clause in clauses if clause.period]
    if not periods:
        return []
    reports = (c.trigger for c in clauses if c.is_statement and is_told_as_past(c.trigger))
    latest_days = (max(days_of_writing(item.document), default=date.max) for item in reports)
    happened_by = min(latest_days, default=date.max)
    return [period for period in periods if period.first <= happened_by]


def _agreed(periods: Sequence[Period]) -> Period | None:
    """The period that most others overlap; of those the shortest, and then the first stated."""
    counts = Counter(periods)

    def support(period: Period) -> int:
        return sum(n for other, n in counts.items() if other.first <= period.first <= other.last)

    def length(period: Period) -> timedelta:
        return period.last - period.first

    return max(counts, key=lambda period: (support(period), -length(period)), default=None)
