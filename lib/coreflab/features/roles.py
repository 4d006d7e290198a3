"""Which entities take part in which events, judged by nearness or by a dependency parse.

Nearness alone is how Poumay and Ittoo describe it. Their code, like that of Barhom et al., asks a
role labeller and a parser first.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coreflab.arrays import Indices, groups
from coreflab.corpus.documents import Mention, MentionInContext, sentence_numbers
from coreflab.features.arguments import find_arguments
from coreflab.features.parsing import Parses, parsed_head, tokens_in, top_token

if TYPE_CHECKING:
    from spacy.tokens import Token

ROLES = ("arg0", "arg1", "location", "time")
EMPTY = -1
"""In place of a filler, where a role has none."""

_ARG0, _ARG1, _LOCATION, _TIME = range(len(ROLES))
# How entity types begin in ECB+, MEANTIME, OntoNotes and GUM.
_LOCATION_TYPES = ("LOC", "GPE", "FAC", "PLACE")
_TIME_TYPES = ("TIME", "DATE")

_ByRow = Mapping[int, MentionInContext]
"""Some mentions of one sentence, by their positions among all."""


class _Candidate(NamedTuple):
    """An entity that could fill a role of an event. The lowest `rank` is the best."""

    rank: tuple[int, int]
    event: int
    entity: int
    role: int


def find_roles(mentions: Sequence[MentionInContext], parses: Parses | None = None) -> Indices:
    """For each mention and role, the position of a mention of the other kind: (mentions, 4).

    Without `parses`, an event's Arg0 and Arg1 are the nearest entities to its left and right,
    skipping locations and times, of which the nearest on either side fill their own roles.

    With `parses`, roles go to the entities that depend on the event's head. Nearness then fills
    only an Arg0 or Arg1 that is left empty, and never with the entity that has the other role.

    An entity's row holds the best event in which it has each role. An entity without a type is
    never a location or a time.
    """
    fillers = np.full((len(mentions), len(ROLES)), EMPTY)
    for rows in groups(np.array(sentence_numbers(mentions), np.int64)):
        sentence = {row: mentions[row] for row in rows.tolist()}
        events = {row: item for row, item in sentence.items() if item.mention.kind == "event"}
        entities = {row: item for row, item in sentence.items() if item.mention.kind == "entity"}
        nearest = sorted(_by_nearness(events, entities))
        if parses is None:
            candidates = nearest
        else:
            last_resort = [found for found in nearest if found.role in (_ARG0, _ARG1)]
            candidates = [*sorted(_by_parse(events, entities, parses)), *last_resort]
        for found in candidates:
            roles_of_event = fillers[found.event]
            if roles_of_event[found.role] == EMPTY and found.entity not in roles_of_event:
                roles_of_event[found.role] = found.entity
                if fillers[found.entity, found.role] == EMPTY:
                    fillers[found.entity, found.role] = found.event
    return fillers


def _by_nearness(events: _ByRow, entities: _ByRow) -> Iterator[_Candidate]:
    for event_row, event in events.items():
        for entity_row, entity in entities.items():
            role = _role_of_type(entity.mention)
            if role is None:
                role = _role_of_side(event.mention, entity.mention)
            if role is not None:
                rank = _gap(event.mention, entity.mention), entity.mention.start
                yield _Candidate(rank, event_row, entity_row, role)


def _by_parse(events: _ByRow, entities: _ByRow, parses: Parses) -> Iterator[_Candidate]:
    entity_at = _entities_by_token(entities, parses)
    for event_row, event in events.items():
        arguments = find_arguments(top_token(event, parsed_head(event, parses), parses))
        # A participant behind a preposition ("fired at Berg") is an Arg1 if nothing else is.
        words = [(word, _ARG0) for word in arguments.arg0]
        words += [(word, _ARG1) for word in (*arguments.arg1, *arguments.others)]
        places = dict.fromkeys(range(len(ROLES)), 0)
        for word, syntactic_role in words:
            if (entity_row := _entity_of(word, entity_at)) is None:
                continue
            entity = entities[entity_row].mention
            typed_role = _role_of_type(entity)
            role = syntactic_role if typed_role is None else typed_role
            yield _Candidate(
                (places[role], _gap(event.mention, entity)), event_row, entity_row, role
            )
            places[role] += 1


def _entities_by_token(entities: _ByRow, parses: Parses) -> dict[int, int]:
    """The row of the shortest entity that covers each token."""
    longest_first = sorted(entities, key=lambda row: -len(entities[row].text))
    return {
        token.i: row
        for row in longest_first
        for span in entities[row].mention.spans
        for token in tokens_in(entities[row], span, parses)
    }


def _entity_of(word: "Token", entity_at: Mapping[int, int]) -> int | None:
    """The entity at this word, or else one that renames or completes it ("dozens of people")."""
    if word.i in entity_at:
        return entity_at[word.i]
    for child in word.children:
        leads_on = child.dep_ in ("appos", "conj", "pobj") or child.text.lower() == "of"
        if leads_on and (row := _entity_of(child, entity_at)) is not None:
            return row
    return None


def _gap(event: Mention, entity: Mention) -> int:
    return max(entity.start - event.end, event.start - entity.end)


def _role_of_type(entity: Mention) -> int | None:
    entity_type = (entity.type or "").upper()
    if entity_type.startswith(_LOCATION_TYPES):
        return _LOCATION
    return _TIME if entity_type.startswith(_TIME_TYPES) else None


def _role_of_side(event: Mention, entity: Mention) -> int | None:
    if entity.end <= event.start:
        return _ARG0
    # After the trigger's first part, so that "took the town over" has its object.
    _, end_of_first_part = event.spans[0]
    return _ARG1 if entity.start >= end_of_first_part else None
