"""Stage 4: the chains of one person, organisation, place or named event, joined across stories.

These are rules, because no training corpus links names between stories. A surname alone links
nothing, and nor does a name that every country has, such as "the Supreme Court".
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.sparse import csr_array

from coreflab.arrays import Indices, groups
from coreflab.clustering.chains import indicator
from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import MentionInContext
from coreflab.features.names import (
    LEGAL_FORMS,
    fullest_name,
    is_capitalised,
    name_words,
    proper_name,
)
from coreflab.resolve.read.entity_types import entity_type

_GENERIC = """air airport appeal appeals army assembly association authority avenue bank bay board
    bureau cabinet capital central church city civil coast college commission committee company
    congress constitutional council county court criminal crown defence defense democratic
    department district east eastern education energy federal finance fire for force forces foreign
    general government green guard hall health high home hospital house interior international
    island justice labor labour league legislative liberal main ministry national navy north
    northern of office parliament party police public republic river road royal school security
    senate service services socialist south southern state street supreme the treasury union
    university west western bestuur gemeente hof kamer kabinet leger ministerie parlement politie
    raad rechtbank regering staat van"""
_GENERIC_WORDS = frozenset(_GENERIC.split())


@dataclass(frozen=True)
class _Name:
    """What a chain is called. Organisations and places go together, since a country is either."""

    is_person: bool
    words: tuple[str, ...]


def link_names(
    mentions: Sequence[MentionInContext], chains: Indices, constraints: csr_array, *, language: str
) -> Indices:
    """The chains, with those of one name joined unless the mentions' `constraints` forbid it."""
    members = groups(chains)
    named: dict[int, _Name] = {}
    spelt_out: dict[str, set[_Name]] = defaultdict(set)
    untyped: dict[int, _Name] = {}
    for chain in sorted(range(len(members)), key=lambda chain: -len(members[chain])):
        names, types = _names([mentions[row] for row in members[chain]], language)
        if set(types) == {"other"}:
            untyped[chain] = _Name(False, name_words(fullest_name(names)))
        elif name := _telling_name(names, types):
            named[chain] = name
            if not name.is_person and (initials := _initials(name.words)) in map(
                _as_one_word, names
            ):
                spelt_out[initials].add(name)

    middle_names: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name in named.values():
        if name.is_person and len(name.words) > 2:
            middle_names[name.words[0], name.words[-1]].add(_middle_initials(name))

    def key(name: _Name) -> object:
        if name.is_person:
            ends = name.words[0], name.words[-1]
            has_namesakes = len(middle_names[ends]) > 1
            return (*ends, _middle_initials(name) if has_namesakes else "")
        meanings = spelt_out.get(name.words[0], ()) if len(name.words) == 1 else ()
        return next(iter(meanings)) if len(meanings) == 1 else name

    partition = Partition.under(csr_array(indicator(chains, len(members)).T @ constraints))
    largest: dict[object, int] = {}
    for chain, name in named.items():
        partition.join(largest.setdefault(key(name), chain), chain)
    # An unfamiliar firm is often typed "other". Its name counts once some chain has the right type.
    for chain, name in untyped.items():
        if len(name.words) > 1 and name in largest:
            partition.join(largest[name], chain)
    for item, chain in zip(mentions, chains.tolist(), strict=True):
        if event_name := _numbered_event_name(item):
            partition.join(largest.setdefault(("event", event_name), chain), chain)
    return partition.chains()[chains]


def _numbered_event_name(item: MentionInContext) -> tuple[str, ...] | None:
    """As in "the 2012 Skerrow Film Festival". Without a year or an ordinal, an event may recur."""
    words = item.text.split()
    has_number = any(word[0].isdigit() for word in words)
    if item.mention.kind == "event" and has_number and any(map(is_capitalised, words[1:])):
        return tuple(word for word in name_words(item.text) if word != "the")
    return None


def _names(chain: Sequence[MentionInContext], language: str) -> tuple[Counter[str], Counter[str]]:
    """The proper names in a chain, and the types of the mentions that have them."""
    names: Counter[str] = Counter()
    types: Counter[str] = Counter()
    for item in chain:
        if item.mention.kind == "entity" and (name := proper_name(item, language=language)):
            names[name] += 1
            types[entity_type(item.mention.type) or "other"] += 1
    return names, types


def _telling_name(names: Counter[str], types: Counter[str]) -> _Name | None:
    if not names:
        return None
    words = name_words(fullest_name(names))
    commonest_type = min(types, key=lambda name: (-types[name], name))
    if commonest_type == "person":
        return _Name(True, words) if len(words) > 1 else None
    in_full = (
        name_words(name) for name in sorted(names) if (_initials(name_words(name)),) == words
    )
    words = tuple(word for word in next(in_full, words) if word not in LEGAL_FORMS)
    if commonest_type in ("organisation", "place") and not _GENERIC_WORDS.issuperset(words):
        return _Name(False, words)
    return None


def _initials(words: Sequence[str]) -> str:
    return "".join(word[0] for word in words if word not in ("of", "for", "the", "and"))


def _middle_initials(name: _Name) -> str:
    return "".join(word[0] for word in name.words[1:-1])


def _as_one_word(name: str) -> str:
    return "".join(name_words(name))
