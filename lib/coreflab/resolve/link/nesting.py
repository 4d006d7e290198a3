"""A phrase and one inside it, such as "the city's mayor" and "the city's", are two entities.

The ranker learns this from exact spans, and forgets it where the detector's spans or heads are off.
"""

from collections.abc import Iterator, Sequence

from coreflab.corpus.documents import MentionInContext
from coreflab.features.names import pronoun

_POSSESSIVE = ("'s", "\u2019s", "s'", "s\u2019")


def nested_pairs(mentions: Sequence[MentionInContext], language: str) -> Iterator[tuple[int, int]]:
    """The numbers of one article's outer and inner phrases that cannot corefer."""
    entities = [number for number, item in enumerate(mentions) if item.mention.kind == "entity"]
    entities.sort(key=lambda n: (mentions[n].mention.start, -mentions[n].mention.end))
    around: list[int] = []
    for inner in entities:
        around = [n for n in around if mentions[n].mention.end >= mentions[inner].mention.end]
        for outer in around:
            if _differ(mentions[outer], mentions[inner], language):
                yield outer, inner
        around.append(inner)


def _differ(outer: MentionInContext, inner: MentionInContext, language: str) -> bool:
    head_start, _ = outer.mention.head or outer.mention.spans[-1]
    if inner.mention.start > head_start:  # "a man who lost his job" is "his" too
        return not pronoun(inner.text, language)
    holds_head = head_start < inner.mention.end
    is_possessor = inner.text.endswith(_POSSESSIVE) and inner.mention.end < outer.mention.end
    return is_possessor or not holds_head
