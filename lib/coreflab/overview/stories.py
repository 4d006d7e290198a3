"""Articles into stories, and a headline for each."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from coreflab.features.names import name_words
from coreflab.overview.articles import Article
from coreflab.overview.entities import Entity
from coreflab.overview.events import Event
from coreflab.overview.timeline import main_events

_SHORTEST_CONTENT_WORD = 4  # letters


@dataclass(frozen=True, eq=False)
class Story:
    """Articles and events in order of time. `names` counts the mentions of named entities."""

    id: str
    headline: str
    articles: list[Article]
    events: list[Event] = field(default_factory=list)
    names: Counter[Entity] = field(default_factory=Counter)

    @cached_property
    def main_events(self) -> set[Event]:
        return main_events(self.events, len(self.articles))

    @property
    def first_date(self) -> date | None:
        return min((article.date for article in self.articles if article.date), default=None)

    @property
    def last_date(self) -> date | None:
        return max((article.date for article in self.articles if article.date), default=None)


def find_stories(
    articles: Sequence[Article], events: Sequence[Event], entities: Sequence[Entity]
) -> list[Story]:
    """A story for each topic, the largest first. An event is in the story that has most of it."""
    members = defaultdict(list)
    for article, name in _story_ids(articles, events).items():
        members[name].append(article)
    stories = [Story(name, _headline(own), own) for name, own in members.items()]
    story_of = {article: story for story in stories for article in story.articles}
    for event in events:
        mentions_in = Counter(story_of[article] for article in event.chain.articles.elements())
        home = max(mentions_in, key=mentions_in.__getitem__)
        home.events.append(event)
    for entity in entities:
        if entity.is_named:
            for article, mentions in entity.chain.articles.items():
                story_of[article].names[entity] += mentions
    return sorted(stories, key=lambda story: len(story.articles), reverse=True)


def _story_ids(articles: Sequence[Article], events: Sequence[Event]) -> dict[Article, str]:
    """Articles without a topic are one story if events join them, named after the oldest."""
    ids = {article: article.document.topic or "" for article in articles}
    without_topic = [article for article in articles if not ids[article]]
    if without_topic:
        from scipy.cluster.hierarchy import DisjointSet  # slow to import

        joined = DisjointSet(without_topic)
        for event in events:
            reporting = [article for article in event.chain.articles if article in joined]
            for article in reporting[1:]:
                joined.merge(reporting[0], article)
        names: dict[Article, str] = {}
        for article in without_topic:
            ids[article] = names.setdefault(joined[article], f"story-of-{article.document.id}")
    return ids


def _headline(articles: Sequence[Article]) -> str:
    """The headline whose words the others share most. A title goes before an opening sentence."""
    titled = [article for article in articles if article.document.title] or articles
    words = {
        article.headline: {
            word for word in name_words(article.headline) if len(word) >= _SHORTEST_CONTENT_WORD
        }
        for article in titled
    }
    counts = Counter(word for own in words.values() for word in own)

    def typicality(headline: str) -> float:
        # The square root keeps a headline from winning by its length alone.
        shared = sum(counts[word] - 1 for word in words[headline])
        return shared / (len(words[headline]) + 1) ** 0.5

    return max(words, key=typicality)
