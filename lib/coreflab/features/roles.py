"""Which entities take part in which events, judged by nearness inside a sentence.

This is Poumay and Ittoo's description. Barhom et al. ask a role labeller and a parser first.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coreflab.corpus.documents import Mention, MentionInContext, Span

ROLES = ("arg0", "arg1", "location", "time")
EMPTY = -1
"""In place of a filler, where a role has none."""

_ARG0, _ARG1, _LOCATION, _TIME = range(len(ROLES))
# How entity types begin in ECB+, MEANTIME, OntoNotes and GUM.
_LOCATION_TYPES = ("LOC", "GPE", "FAC", "PLACE")
_TIME_TYPES = ("TIME", "DATE")


def find_roles(mentions: Sequence[MentionInContext]) -> NDArray[np.int64]:
    """For each mention and role, the position of a mention of the other kind: (mentions, 4).

    An event's Arg0 and Arg1 are the nearest entities to its left and right, skipping locations
    and times, of which the nearest on either side fill their own roles. An entity's row holds the
    nearest event in which it has each role. An entity without a type is never a location or time.
    """
    sentences: dict[tuple[str, Span], list[int]] = defaultdict(list)
    for row, item in enumerate(mentions):
        sentences[item.document.id, item.sentence_span].append(row)

    fillers = np.full((len(mentions), len(ROLES)), EMPTY)
    for rows in sentences.values():
        events = [(row, m) for row in rows if (m := mentions[row].mention).kind == "event"]
        entities = [(row, m) for row in rows if (m := mentions[row].mention).kind == "entity"]
        nearest_first = sorted(
            (max(entity.start - event.end, event.start - entity.end), entity.start, i, j, role)
            for i, event in events
            for j, entity in entities
            if (role := _role(event, entity)) is not None
        )
        for *_, i, j, role in nearest_first:
            if fillers[i, role] == EMPTY:
                fillers[i, role] = j
                if fillers[j, role] == EMPTY:
                    fillers[j, role] = i
    return fillers


def _role(event: Mention, entity: Mention) -> int | None:
    entity_type = (entity.type or "").upper()
    if entity_type.startswith(_LOCATION_TYPES):
        return _LOCATION
    if entity_type.startswith(_TIME_TYPES):
        return _TIME
    if entity.end <= event.start:
        return _ARG0
    # After the trigger's first part, so that "took the town over" has its object.
    return _ARG1 if entity.start >= event.spans[0][1] else None
