"""The chains inside each document that entities start from. Events always start alone."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from coreflab.arrays import Indices, numbered
from coreflab.corpus.documents import Corpus, Document, Mention, MentionInContext, chain_numbers
from coreflab.errors import CoreflabError
from coreflab.features.cache import Arrays, cached_arrays
from coreflab.features.lexical import content_spans

EntityStart = Literal["gold", "string_match"]

# One document's "he" is too often several people.
_ENGLISH = """i me my you your he him his she her it its we us our they them their this that these
    those who whom whose which"""
_DUTCH = """ik me mij mijn je jij jou jouw u uw hij hem zijn zij ze haar het we wij ons onze hen hun
    dit dat deze die wie"""
_PRONOUNS = {"en": frozenset(_ENGLISH.split()), "nl": frozenset(_DUTCH.split())}


def starting_chains(
    mentions: Sequence[MentionInContext], entity_start: EntityStart | Indices, language: str
) -> Indices:
    """A chain number for each mention. Whatever their source, chains are cut at documents."""
    labels: Sequence[object]
    if not isinstance(entity_start, str):
        labels = entity_start.tolist()
    elif entity_start == "gold":
        labels = chain_numbers(mentions)
    elif entity_start == "string_match":
        labels = [_string_to_match(item, language) for item in mentions]
    else:
        raise CoreflabError(
            f"The joint model cannot start entities from {entity_start!r}. Give it 'gold', "
            "'string_match' or a chain number for each mention."
        )
    chains = []
    for row, (item, label) in enumerate(zip(mentions, labels, strict=True)):
        is_alone = item.mention.kind == "event" or label is None
        chains.append(row if is_alone else (item.document.id, label))
    return numbered(chains)


def resolver_chains(
    mentions: Sequence[MentionInContext], resolve: Callable[..., Any], *, revision: str
) -> Indices:
    """A chain number for each mention, from a resolver that sees one document at a time.

    `resolve` is `coreflab.resolve.resolve`. It gets the entities' spans and no label. Its model is
    `version2`, so that results do not move with the default. The chains are cached under
    `revision`, which stands for those weights.
    """
    rows_by_document = defaultdict(list)
    for row, item in enumerate(mentions):
        if item.mention.kind == "entity":
            rows_by_document[item.document.id].append(row)
    documents = (_unlabelled([mentions[row] for row in rows]) for rows in rows_by_document.values())
    corpus = Corpus("entities", tuple(documents))

    def compute() -> Arrays:
        resolved = resolve(
            corpus, model="version2", language="en", link_names=False, cache=False
        ).corpus
        return {"chains": np.array(chain_numbers(resolved.mentions()), np.int64)}

    chains = np.arange(len(mentions))
    if entity_rows := [row for rows in rows_by_document.values() for row in rows]:
        found = cached_arrays("entity_starts", [revision, corpus.fingerprint], compute)["chains"]
        chains[entity_rows] = len(mentions) + found  # numbers that no event has
    return chains


def _unlabelled(entities: Sequence[MentionInContext]) -> Document:
    """The entities' document as a topic of its own, with only their spans marked."""
    document = entities[0].document
    marked = tuple(Mention(item.mention.spans, "entity") for item in entities)
    return replace(document, mentions=marked, topic=document.id, coarse_topic=None, split=None)


def _string_to_match(item: MentionInContext, language: str) -> str | None:
    """A mention's content words in lower case, or `None` for a pronoun."""
    spans = content_spans(item, language=language)
    words = " ".join(item.document.text[start:end] for start, end in spans).lower()
    is_acronym = len(item.text) > 1 and item.text.isupper()  # US, WHO
    return None if words in _PRONOUNS.get(language, ()) and not is_acronym else words
