"""An entity's name, its other names and its type."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import simplemma

from coreflab.corpus.documents import MentionInContext
from coreflab.features.names import chain_label, proper_name
from coreflab.overview.articles import Article
from coreflab.overview.chains import Chain, find_chains
from coreflab.overview.times import is_time, names_a_date

_INSIDE_A_SENTENCE = re.compile(r"(?<=[\w,] )\w+")


@dataclass(frozen=True, eq=False)
class Entity:
    """An entity is named if a mention has a proper name. Otherwise `name` is a description."""

    chain: Chain
    name: str
    is_named: bool
    other_names: list[str]
    type: str | None


def find_entities(articles: Sequence[Article]) -> list[Entity]:
    """Named entities first, and of those the ones in most articles."""
    texts = (article.document.text for article in articles)
    inner_words = Counter(word for text in texts for word in _INSIDE_A_SENTENCE.findall(text))
    entities = [_entity(chain, inner_words) for chain in find_chains(articles, "entity")]
    return sorted(
        entities,
        key=lambda e: (e.is_named, len(e.chain.articles), len(e.chain.mentions)),
        reverse=True,
    )


def _entity(chain: Chain, inner_words: Counter[str]) -> Entity:
    types = Counter(item.mention.type for item in chain.mentions if item.mention.type)
    commonest_type = max(types, key=types.__getitem__, default=None)
    named, names = [], Counter[str]()
    for item in chain.mentions:
        if name := _name(item, inner_words):
            named.append(item)
            names[name] += 1
    label = chain_label(named or chain.mentions)
    others = [name for name, _ in names.most_common() if name != label]
    return Entity(chain, label, bool(named), others, commonest_type)


def _name(item: MentionInContext, inner_words: Counter[str]) -> str | None:
    """A mention's proper name, unless it is a date or owes its capital to a sentence's start.

    `inner_words` counts each spelling inside the corpus's sentences, where a capital means a name.
    """
    name = None if is_time(item) or item.mention.type == "quantity" else proper_name(item)
    if name is None or (item.mention.type is None and names_a_date(name)):
        return None
    if name.isalpha() and inner_words[name] <= inner_words[name.lower()]:
        return None if simplemma.is_known(name.lower(), "en") else name
    return name
