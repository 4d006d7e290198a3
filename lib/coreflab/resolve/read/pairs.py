"""Each mention's candidate antecedents, and the named features of each such pair."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from coreflab.arrays import Indices
from coreflab.resolve.read.entities import Entity, codes
from coreflab.resolve.read.words import Words
from coreflab.resolve.spelling import term_matrix

NEAR, FAR = 72, 16
"""A mention's candidates are those just before it, and some with its words further back."""

PAIR_FEATURES = 52
_ROWS_AT_ONCE = 256
_COPULAS = frozenset({"is", "was", "are", "were", "be", "been", "as", "became", "zijn", "als"})

Column = tuple[str, NDArray[Any]]


def candidate_antecedents(entities: Sequence[Entity], *, far: bool = True) -> Indices:
    """A (mentions, candidates) array of earlier mentions, the nearest first, padded with -1."""
    count = len(entities)
    candidates = np.arange(count)[:, None] - np.arange(1, min(max(count, 2), NEAR + FAR + 1))
    candidates[:, NEAR:] = -1
    if not far:
        return np.maximum(candidates, -1)
    mentions_with: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number in range(NEAR + 1, count):
        for key in _keys(entities[number - NEAR - 1]):
            mentions_with[key].append(number - NEAR - 1)
        lists = (mentions_with[key] for key in _keys(entities[number]))
        found = dict.fromkeys(n for earlier in lists for n in [*earlier[:-4:-1], *earlier[:1]])
        chosen = sorted(list(found)[:FAR], reverse=True)
        candidates[number, NEAR : NEAR + len(chosen)] = chosen
    return np.maximum(candidates, -1)


def _keys(entity: Entity) -> list[tuple[str, str]]:
    """What a mention is looked up by, the most telling first."""
    if entity.pronoun:
        return [("pronoun", entity.pronoun)]
    names = [*entity.name, _initials(entity)] if len(entity.name) > 1 else entity.name
    return [("text", entity.text), ("word", entity.lemma), *(("word", word) for word in names)]


def _initials(entity: Entity) -> str:
    words = [word for word in entity.name if word not in ("of", "for", "the", "and", "van", "de")]
    return "".join(word[0] for word in words) if len(words) > 1 else ""


def products(mine: Any, theirs: Any, candidates: Indices) -> NDArray[np.float32]:
    """The dot product of each mention's row of `mine` with its candidates' rows of `theirs`."""
    if len(candidates) <= _ROWS_AT_ONCE:  # as in most articles; selecting rows would cost time
        return np.take_along_axis(_dense(mine @ theirs.T), candidates.clip(min=0), 1)
    result = np.empty(candidates.shape, np.float32)
    for start in range(0, len(candidates), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        used, places = np.unique(candidates[rows].clip(min=0), return_inverse=True)
        block = _dense(mine[rows] @ theirs[used].T)
        result[rows] = np.take_along_axis(block, places.reshape(candidates[rows].shape), 1)
    return result


def _dense(matrix: Any) -> NDArray[np.float32]:
    return matrix.toarray() if issparse(matrix) else matrix


def pair_features(entities: Sequence[Entity], words: Words, candidates: Indices) -> dict[str, Any]:
    """Named (mentions, candidates) arrays. "Own" is the mention, and "other" its candidate."""
    columns = (*_wording(entities, candidates), *_layout(entities, words, candidates))
    return {name: np.broadcast_to(values, candidates.shape) for name, values in columns}


def _wording(entities: Sequence[Entity], candidates: Indices) -> Iterator[Column]:
    def agreement(values: Indices) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Whether both have a value and it is the same, and whether it differs."""
        own, other = values[:, None], values[candidates]
        both = (own > 0) & (other > 0) & (candidates >= 0)
        return both & (own == other), both & (own != other)

    for name, values in {
        "text": codes(None if e.pronoun else e.text for e in entities),
        "head": codes(None if e.pronoun else e.lemma for e in entities),
        "type": codes(e.type for e in entities),
    }.items():
        same, _ = agreement(values)
        yield f"same_{name}", same
        yield f"nearest_same_{name}", same & (same.cumsum(1) == 1)
    for name, values in {
        "name": codes(e.name for e in entities),
        "pronoun": codes(e.pronoun for e in entities),
        "gender": codes(e.gender for e in entities),
        "numbers": codes(e.numbers for e in entities),
    }.items():
        yield from zip((f"same_{name}", f"different_{name}"), agreement(values), strict=True)
    yield "same_plurality", agreement(codes(1 + e.is_plural for e in entities))[0]
    yield "same_stem", agreement(codes(not e.pronoun and e.lemma[:4] for e in entities))[0]
    is_pronoun = np.array([e.pronoun is not None for e in entities])
    yield "own_pronoun", is_pronoun[:, None]
    yield "other_pronoun", is_pronoun[candidates]

    initials, short_names = codes(
        [*map(_initials, entities), *("".join(e.name) for e in entities)]
    ).reshape(2, -1)
    abbreviates = (short_names[:, None] > 0) & (short_names[:, None] == initials[candidates])
    spells_out = (initials[:, None] > 0) & (initials[:, None] == short_names[candidates])
    yield "acronym", abbreviates | spells_out

    content, modifiers, capitalised, names, heads = _word_matrices(
        [e.content for e in entities],
        [e.modifiers for e in entities],
        [e.capitalised for e in entities],
        [e.name for e in entities],
        [(e.lemma,) for e in entities],
    )
    for name, matrix in {"words": content, "modifiers": modifiers, "capitals": capitalised}.items():
        # Each one's words of this sort are looked for among all words of the other.
        sizes = matrix.sum(1)
        own_found = products(matrix, content, candidates)
        other_found = products(content, matrix, candidates)
        yield f"own_{name}_found", own_found / np.maximum(sizes, 1)[:, None]
        yield f"other_{name}_found", other_found / np.maximum(sizes, 1)[candidates]
        yield f"own_{name}_missing", own_found < sizes[:, None]
        yield f"other_{name}_missing", other_found < sizes[candidates]
    yield "own_head_found", products(heads, content, candidates)
    yield "other_head_found", products(content, heads, candidates)
    shared, sizes = products(names, names, candidates), names.sum(1)
    shorter = np.minimum(sizes[:, None], sizes[candidates])
    yield "name_within_name", (shared > 0) & (shared == shorter)
    yield "names_partly_differ", (shared > 0) & (shared < shorter)


def _word_matrices(*sorts: Sequence[Collection[str]]) -> list[csr_array]:
    """For each sort of words, a (mentions, vocabulary) matrix of zeros and ones."""
    stacked, count = term_matrix(bag for bags in sorts for bag in bags), len(sorts[0])
    return [stacked[number * count : (number + 1) * count] for number in range(len(sorts))]


def _layout(entities: Sequence[Entity], words: Words, candidates: Indices) -> Iterator[Column]:
    first, head, last = np.array([(e.first, e.head, e.last) for e in entities]).T
    sentence, quotation = words.sentence_of[head], words.quotation_of[head]
    mentions_apart = np.arange(len(entities))[:, None] - candidates
    sentences_apart = np.abs(sentence[:, None] - sentence[candidates])
    gap = first[:, None] - last[candidates] - 1
    yield "mentions_apart", np.log(np.minimum(mentions_apart, 400)) / 3
    yield "previous_mention", mentions_apart == 1
    yield "sentences_apart", np.log1p(np.minimum(sentences_apart, 60)) / 2
    yield "same_sentence", sentences_apart == 0
    yield "previous_sentence", sentences_apart == 1
    yield "words_apart", np.log1p(gap.clip(0, 1000)) / 4
    yield "inside_other", gap < 0
    yield "same_head_word", head[:, None] == head[candidates]
    yield "ends_with_other", last[:, None] == last[candidates]
    yield "same_quotation", (quotation[:, None] > 0) & (quotation[:, None] == quotation[candidates])
    yield "one_is_quoted", (quotation[:, None] > 0) != (quotation[candidates] > 0)

    # Appositions and predicates are told by the words between the two.
    before = [[w.lower() for w in words.strings[max(e.first - 2, 0) : e.first]] for e in entities]
    is_close = (sentences_apart == 0) & (gap >= 1)

    def follows(marks: Collection[str], reach: int) -> NDArray[np.bool_]:
        return np.array([any(word in marks for word in two[-reach:]) for two in before])[:, None]

    yield "adjacent", (sentences_apart == 0) & (gap == 0)
    yield "comma_between", is_close & (gap <= 2) & follows({","}, 1)
    yield "bracket_between", is_close & (gap <= 2) & follows({"(", ":", "-", "\u2013", "—"}, 2)
    yield "copula_between", is_close & (gap <= 4) & follows(_COPULAS, 2)
    yield "copula_before", is_close & follows(_COPULAS, 2)
    yield "conjunction_between", is_close & (gap <= 2) & follows({"and", "or", "en"}, 1)
