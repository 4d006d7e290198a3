"""People in one story who share a surname and no first name, and so never share a chain.

A low score between "Dana Whitlock" and "Ruth Whitlock" is not enough, because both score high with
a bare "Whitlock", and average link would join them through it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array, csr_array

from coreflab.arrays import Indices, groups
from coreflab.corpus.documents import MentionInContext
from coreflab.features.names import fullest_name, name_words, proper_name

_MOST_OF_ONE_SURNAME = 200  # candidates, which bounds the number of their pairs


def namesake_constraints(
    mentions: Sequence[MentionInContext], candidate_of: Indices, stories: Indices, language: str
) -> csr_array:
    """(mentions, pairs): a blocking constraint for each pair of candidates that are namesakes.

    `stories` has a number for each mention.
    """
    by_surname: dict[tuple[int, str], list[tuple[int, tuple[str, ...]]]] = defaultdict(list)
    for rows in groups(candidate_of):
        people = (mentions[row] for row in rows if mentions[row].mention.type == "person")
        names = Counter(name for item in people if (name := proper_name(item, language=language)))
        if names and len(words := name_words(fullest_name(names))) > 1:
            by_surname[stories[rows[0]], words[-1]].append((rows[0], words[:-1]))
    pairs = [
        (row, other_row)
        for family in by_surname.values()
        for (row, given), (other_row, other_given) in combinations(family[:_MOST_OF_ONE_SURNAME], 2)
        if _initials(given).isdisjoint(_initials(other_given))
    ]
    members = np.array(pairs, np.int64).reshape(-1)
    layout = np.ones(len(members)), (members, np.arange(len(members)) // 2)
    return coo_array(layout, (len(mentions), len(pairs))).tocsr()


def _initials(given_names: Sequence[str]) -> set[str]:
    """Only these are compared, since "Mike" may be "Michael" and "J." may be "Joanne"."""
    return {name[0] for name in given_names}
