"""Articles into stories, and a headline for each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from coreflab.overview.articles import Article, stems
from coreflab.overview.chains import Chain
from coreflab.overview.edits import edited_timeline
from coreflab.overview.entities import Entity
from coreflab.overview.events import Event
from coreflab.overview.timeline import Role


@dataclass(frozen=True, eq=False)
class Story:
    """Articles and events in order of time. `names` counts the mentions of named entities.

    `timeline` has the events that belong on the story's timeline, in order, each with its role.
    """

    id: str
    headline: str
    articles: list[Article]
    events: list[Event]
    names: Counter[Entity]
    timeline: dict[Event, Role]

    @cached_property
    def main_events(self) -> set[Event]:
        """The timeline without its background."""
        return {event for event, role in self.timeline.items() if role != "background"}

    @property
    def first_date(self) -> date | None:
        return min((article.date for article in self.articles if article.date), default=None)

    @property
    def last_date(self) -> date | None:
        return max((article.date for article in self.articles if article.date), default=None)


def find_stories(
    story_ids: Mapping[Article, str], events: Sequence[Event], entities: Sequence[Entity]
) -> list[Story]:
    """The stories, the largest first. An event is in the story that has most of it."""
    members = defaultdict(list)
    for article, name in story_ids.items():
        members[name].append(article)
    events_of = defaultdict(list)
    for event in events:
        mentions_in = Counter(story_ids[article] for article in event.chain.articles.elements())
        events_of[max(mentions_in, key=mentions_in.__getitem__)].append(event)
    names: dict[str, Counter[Entity]] = defaultdict(Counter)
    for entity in entities:
        if entity.is_named:
            for article, mentions in entity.chain.articles.items():
                names[story_ids[article]][entity] += mentions
    stories = []
    for name, articles in members.items():
        own, timeline = edited_timeline(events_of[name], began=articles[0].date)
        stories.append(Story(name, _headline(articles), articles, own, names[name], timeline))
    return sorted(stories, key=lambda story: len(story.articles), reverse=True)


def find_story_ids(articles: Sequence[Article], events: Sequence[Chain]) -> dict[Article, str]:
    """Articles without a topic are one story if events join them, named after the oldest."""
    ids = {article: article.document.topic or "" for article in articles}
    without_topic = [article for article in articles if not ids[article]]
    if without_topic:
        from scipy.cluster.hierarchy import DisjointSet  # slow to import

        joined = DisjointSet(without_topic)
        for event in events:
            reporting = [article for article in event.articles if article in joined]
            for article in reporting[1:]:
                joined.merge(reporting[0], article)
        names: dict[Article, str] = {}
        for article in without_topic:
            ids[article] = names.setdefault(joined[article], f"story-of-{article.document.id}")
    return ids


def _headline(articles: Sequence[Article]) -> str:
    """The headline whose words the others share most. A title goes before an opening sentence."""
    titled = [article for article in articles if article.document.title] or articles
    words = {article.headline: stems(article.headline, article.document) for article in titled}
    counts = Counter(word for own in words.values() for word in own)

    def typicality(headline: str) -> float:
        # The square root keeps a headline from winning by its length alone.
        shared = sum(counts[word] - 1 for word in words[headline])
        return shared / (len(words[headline]) + 1) ** 0.5

    return max(words, key=typicality)
