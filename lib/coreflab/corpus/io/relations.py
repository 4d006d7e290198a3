"""Chains from labelled relations between spans, as annotation tools store coreference."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Reading

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
# These patterns are matched against a label's words, in lower case and with spaces between them.
_COREFERENCE_WORD = (
    r"(\w*([ck]oref|anaph|cataph|anteced)\w*|co ref\w*"
    r"|ident(i[cdqst]\w*|iek)?"
    r"|same ?(as|entity|event|referent|person|thing)( to)?|same(?= link| relation|$))"
)
_COREFERENCE = re.compile(rf"\b{_COREFERENCE_WORD}\b")
_NEGATED = re.compile(
    rf"\b(not|non|no|un|neg|negative|false|niet|nicht) ?(an? |the )?{_COREFERENCE_WORD}\b"
    rf"|\b{_COREFERENCE_WORD} (not|no|neg|negative|false)$"
)
_OTHER_RELATION = re.compile(
    r"bridg|split|near|part ?of|whole|(sub|super) ?(set|event)|member|meronym|associat"
    r"|\b(different|distinct)\b"
)
_EVENT = re.compile(r"(?<!pr)event")


class Link(NamedTuple):
    """A relation between two annotations of one document, by their ids."""

    place: str
    source: str
    target: str


def _words(label: str) -> str:
    """`ResidentOf`, `resident_of` and `RESIDENT-OF` are all `resident of`."""
    return " ".join(_WORD.findall(label)).lower()


def names_coreference(label: str) -> bool:
    """Whether a label has a word for coreference, and does not negate it."""
    words = _words(label)
    return bool(_COREFERENCE.search(words)) and not _NEGATED.search(words)


def names_other_relation(label: str) -> bool:
    """Whether a label denies coreference, or names one of its neighbours, such as bridging."""
    words = _words(label)
    return bool(_OTHER_RELATION.search(words) or _NEGATED.search(words))


def names_event(label: str) -> bool:
    return bool(_EVENT.search(_words(label)))


def is_coreference(
    labels: Iterable[str], place: str, reading: Reading, *, by_default: bool = False
) -> bool:
    """Whether a relation with these labels joins its ends. One that does not is counted.

    `by_default` is the answer for labels that are not known.
    """
    labels = list(labels)
    shown = quote(" ".join(labels))
    if any(map(names_other_relation, labels)):
        reading.remarks[f"{shown} relations, which are not coreference"] += 1
        return False
    if by_default or any(map(names_coreference, labels)):
        return True
    reading.problems.note(place, f"{shown} relations not read as coreference")
    return False


def connect(ids: Iterable[str], links: Iterable[Link], reading: Reading) -> dict[str, int]:
    """Each annotation's chain, numbered from 1. One without a link is a singleton."""
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(ids)
    for link in links:
        if missing := [end for end in (link.source, link.target) if end not in groups]:
            reading.problems.error(
                link.place,
                f"the relation names the annotation {quote(missing[0])}, which does not exist. "
                "Is the file cut short?",
            )
        else:
            groups.merge(link.source, link.target)
    numbers: dict[str, int] = {}
    return {id: numbers.setdefault(groups[id], len(numbers) + 1) for id in groups}


def chain_identifiers(chains: Mapping[str, int], identifiers: Mapping[str, str]) -> dict[int, str]:
    """For each chain that is linked to a knowledge base, the first identifier of its mentions."""
    found: dict[int, str] = {}
    for id, number in chains.items():
        if id in identifiers:
            found.setdefault(number, identifiers[id])
    return found
