"""The parts of an overview, put together."""

from dataclasses import dataclass
from functools import cached_property

from coreflab.corpus.documents import Corpus
from coreflab.overview.articles import Article, oldest_first, read_article
from coreflab.overview.chains import find_chains
from coreflab.overview.entities import Entity, find_entities
from coreflab.overview.events import find_events
from coreflab.overview.stories import Story, find_stories, find_story_ids


@dataclass(frozen=True)
class Overview:
    """`articles` are in the corpus's order. Each article and each event is in one story."""

    articles: list[Article]
    stories: list[Story]
    entities: list[Entity]

    @cached_property
    def articles_by_date(self) -> list[Article]:
        return sorted(self.articles, key=oldest_first)

    @cached_property
    def story_of(self) -> dict[Article, Story]:
        return {article: story for story in self.stories for article in story.articles}


def summarise(corpus: Corpus) -> Overview:
    """Needs only mentions and chains. Topics, titles, dates, types and heads make it better."""
    articles = [read_article(document) for document in corpus.documents]
    in_order = sorted(articles, key=oldest_first)
    event_chains = find_chains(in_order, "event")
    story_ids = find_story_ids(in_order, event_chains)
    entities = find_entities(story_ids, corpus.decisions())
    events = find_events(in_order, event_chains, entities)
    return Overview(articles, find_stories(story_ids, events, entities), entities)
