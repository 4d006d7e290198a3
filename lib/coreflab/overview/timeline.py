"""Which of a story's events belong on its timeline."""

from collections import defaultdict
from collections.abc import Sequence

from coreflab.corpus.documents import Span
from coreflab.overview.articles import Article
from coreflab.overview.clauses import SAYING
from coreflab.overview.events import Event

_EMPTY_VERBS = frozenset({"is", "are", "was", "were", "be", "been", "has", "have", "had"})
_SHORTEST_LABEL = 3  # words
_PER_STORY, _PER_ARTICLE = 2, 2  # how many events a timeline has room for
_LEAD_BONUS, _DATE_BONUS = 2, 1  # each counts as this many more articles that report the event


def main_events(events: Sequence[Event], articles: int) -> set[Event]:
    """The news in each article's lead, and then the most reported events while there is room.

    Speech is left out, and so is an event that the label of a chosen one tells already.
    """
    candidates = sorted(filter(_could_be_main, events), key=_importance, reverse=True)
    news: dict[Article, Event] = {}
    for event in candidates:
        if event.first_article in event.leads:
            news.setdefault(event.first_article, event)

    chosen: set[Event] = set()
    told: dict[str, list[Span]] = defaultdict(list)
    for event in [*news.values(), *candidates]:
        start, end = event.clause.span
        spans = told[event.article.document.id]
        if not any(start < other_end and other_start < end for other_start, other_end in spans):
            chosen.add(event)
            spans.append((start, end))
        if len(chosen) == _PER_STORY + _PER_ARTICLE * articles:
            break
    return chosen


def _could_be_main(event: Event) -> bool:
    verb = event.clause.trigger.text.lower().partition(" ")[0]
    says_something = (
        verb not in SAYING | _EMPTY_VERBS and len(event.label.split()) >= _SHORTEST_LABEL
    )
    return says_something and (bool(event.leads) or len(event.chain.articles) > 1)


def _importance(event: Event) -> tuple[bool, int, int]:
    """Ties go to the earlier trigger, as news is told most important first."""
    reports = len(event.chain.articles) + _LEAD_BONUS * len(event.leads)
    if event.date_source == "sentence":
        reports += _DATE_BONUS
    return event.clause.is_statement, reports, -event.clause.trigger.mention.start
