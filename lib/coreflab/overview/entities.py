"""Chains into entities, each with its name, its other names and its type."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from coreflab.corpus.documents import Decision
from coreflab.features.names import is_capitalised, pronoun
from coreflab.overview.articles import Article
from coreflab.overview.chains import Chain, find_chains
from coreflab.overview.names import head_name, is_short_for, name_key

_INSIDE_A_SENTENCE = re.compile(r"(?<=[\w,] )\w+")
_PRONOUN_OF_TITLE = {"mr": "he", "sir": "he"} | dict.fromkeys(("mrs", "ms", "miss", "dame"), "she")


@dataclass(frozen=True, eq=False)
class Entity:
    """An entity is named if a mention has a proper name. Otherwise `name` is a description.

    Its chain may hold several of the corpus's chains, and then has the id of the largest.
    """

    chain: Chain
    name: str
    is_named: bool
    other_names: list[str]
    type: str | None

    @cached_property
    def pronoun(self) -> str | None:
        """For a person, "he" or "she", if a title such as "Mrs" or the chain's pronouns tell."""
        wordings = [item.text for item in self.chain.mentions if self.type == "person"]
        titles = (wording.partition(" ")[0].lower().rstrip(".") for wording in wordings)
        found = [*map(_PRONOUN_OF_TITLE.get, titles), *map(pronoun, wordings)]
        return max((each for each in ("he", "she") if each in found), key=found.count, default=None)


def find_entities(story_ids: Mapping[Article, str], decisions: Sequence[Decision]) -> list[Entity]:
    """Named entities first, and of those the ones in most articles."""
    texts = (article.document.text for article in story_ids)
    inner_words = Counter(word for text in texts for word in _INSIDE_A_SENTENCE.findall(text))
    entities = [_entity(chain, inner_words) for chain in find_chains(list(story_ids), "entity")]
    named = [entity for entity in entities if entity.is_named]
    # A joined entity may get another name, which a third one has.
    while len(groups := _of_one_name(named, story_ids, decisions)) < len(named):
        named = [_joined(same, inner_words) if same[1:] else same[0] for same in groups]
    entities = [*named, *(entity for entity in entities if not entity.is_named)]
    return sorted(
        entities,
        key=lambda e: (e.is_named, len(e.chain.articles), len(e.chain.mentions)),
        reverse=True,
    )


def _joined(same: Sequence[Entity], inner_words: Counter[str]) -> Entity:
    largest = max(same, key=lambda entity: len(entity.chain.mentions))
    mentions = (pair for entity in same for pair in entity.chain.located)
    return _entity(Chain.of(largest.chain.id, mentions), inner_words)


def _entity(chain: Chain, inner_words: Counter[str]) -> Entity:
    found = [(head_name(item, inner_words), item.mention.type) for item in chain.mentions]
    names = Counter(name for name, _ in found if name)
    if names:
        # Only the names that hold the commonest one compete, so that a stray mention does not win.
        commonest = max(names, key=names.__getitem__)
        if (commonest, "place") in found and not commonest.isupper():  # unlike "Eastern Ukraine"
            names = Counter({n: k for n, k in names.items() if is_short_for(n, commonest)})
        fuller = [name for name in names if is_short_for(commonest, name)]
        full = [name for name in fuller if sum(map(is_capitalised, name.split())) > 1]
        name = max(full or fuller, key=lambda name: (names[name], len(name)))
    else:
        wordings = Counter(" ".join(item.text.split()) for item in chain.mentions)
        name = min(wordings, key=lambda w: (bool(pronoun(w)), -wordings[w], len(w), w))
    same = [n for n, _ in names.most_common() if is_short_for(n, name) or is_short_for(name, n)]
    types = Counter(label for own, label in found if label and (own in same or not names))
    # An unfamiliar name is often typed "other", so any other type counts for more.
    best = max(types, key=lambda label: (label != "other" or not names, types[label]), default=None)
    return Entity(chain, name, bool(names), [other for other in same if other != name], best)


def _of_one_name(
    entities: Sequence[Entity], story_ids: Mapping[Article, str], decisions: Sequence[Decision]
) -> list[list[Entity]]:
    """The entities in groups that have one name in some story, unless a decision parts them.

    A surname or another short name goes with the fuller name, if the story has only one that fits.
    Where a man and a woman have a surname, "Mr Roe" and "Mrs Roe" go only with their own.
    """
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    at = {item.place: entity for entity in entities for item in entity.chain.mentions}
    apart = [(at[d.left], at[d.right]) for d in decisions if not d.is_same and d.pair <= at.keys()]
    groups = DisjointSet(entities)
    by_word: dict[tuple[str, str], list[Entity]] = defaultdict(list)
    for entity in entities:
        for story in dict.fromkeys(story_ids[article] for article in entity.chain.articles):
            for word in dict.fromkeys(name_key(n)[-1] for n in (entity.name, *entity.other_names)):
                by_word[story, word].append(entity)
    for alike in by_word.values():
        distinct = {(e.name, e.type, e.pronoun, *e.other_names): e for e in alike}.values()
        has_man_and_woman = {"he", "she"} <= {each.pronoun for each in distinct}
        for entity in alike:
            fuller = [other for other in distinct if _can_stand_for(entity, other)]
            if len({name_key(other.name) for other in fuller}) > 1:
                fuller = []
            namesakes = [other for other in distinct if _have_one_name(entity, other)]
            for other in [*namesakes, *fuller]:
                is_surname = len(name_key(entity.name)) == 1
                if is_surname and has_man_and_woman and entity.pronoun != other.pronoun:
                    continue
                pair = {groups[entity], groups[other]}
                if not any({groups[left], groups[right]} == pair for left, right in apart):
                    groups.merge(entity, other)
    members = defaultdict(list)
    for entity in entities:
        members[groups[entity]].append(entity)
    return list(members.values())


def _have_one_name(one: Entity, other: Entity) -> bool:
    """Types are often wrong, so they part only a person and a place such as "Washington"."""
    words = name_key(one.name)
    are_two = len(words) == 1 and {one.type, other.type} == {"person", "place"}
    return words == name_key(other.name) and not are_two


def _can_stand_for(short: Entity, full: Entity) -> bool:
    """A surname can, and what the other is also called, but "New York" may not be the city.

    A name with a middle name is a whole one: "George W. Bush" is not "George H. W. Bush".
    """
    words = len(name_key(short.name))
    is_shorter = words < len(name_key(full.name))
    is_alias = short.name in full.other_names and (full.type != "place" or short.name.isupper())
    is_surname = short.type == full.type == "person" and is_short_for(short.name, full.name)
    return is_shorter and (is_alias or (is_surname and words <= 2))
