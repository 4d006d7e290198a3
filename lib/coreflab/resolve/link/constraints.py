"""What must stay together and what must stay apart, whatever the linker's scores say."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array, csr_array

from coreflab.arrays import Indices, groups
from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import Kind, MentionInContext
from coreflab.errors import warn
from coreflab.features.names import fullest_name, name_words, pronoun, proper_name
from coreflab.resolve.options import Options
from coreflab.resolve.review.corrections import rivals

_POSSESSIVE = ("'s", "\u2019s", "s'", "s\u2019")
_MOST_OF_ONE_SURNAME = 200  # candidates, which bounds the number of their pairs


def keep_given_chains(
    mentions: Sequence[MentionInContext],
    partition: Partition,
    options: Options,
    disputed: Collection[tuple[Kind, str]],
) -> None:
    """Each stays whole, unless it is `disputed`, and apart from the others as the options say."""
    members = defaultdict(list)
    for row, item in enumerate(mentions):
        name = item.mention.kind, item.mention.chain
        if item.mention.chain is not None and name not in disputed:
            members[name].append(row)
    for (_, chain), (first, *others) in members.items():
        if apart := [row for row in others if not partition.join(first, row)]:
            warn(
                f"The chain {chain!r} contradicts the corrections: with those that say `same`, it "
                f"would join what is `different` in {rivals(partition, first, apart[0])}. The "
                "corrections hold, and the chain is split."
            )
    if options.given != "merge":
        for row in (row for rows in members.values() for row in rows):
            partition.keep_apart(row, ("given", _scope(mentions[row], options)))


def _scope(item: MentionInContext, options: Options) -> object:
    """Given chains stay apart inside one scope. Those of two results have never been compared."""
    if options.given == "across":
        return item.document.id
    is_added = bool(options.earlier) and item.document.id not in options.earlier
    is_resolved = item.document.mentions[0].confidence is not None
    return "the added result" if is_added and is_resolved else None


def keep_nested_apart(
    mentions: Sequence[Sequence[MentionInContext]],
    detected: Collection[int],
    partition: Partition,
    language: str,
) -> None:
    """A phrase and one inside it, such as "the city's mayor" and "the city's", are two entities.

    The ranker learns this from exact spans, and forgets it where the detector's spans or heads are
    off. So the rule is for `detected` documents. A link that a person has made already stays.
    """
    first_row = 0
    for number, own in enumerate(mentions):
        if number in detected:
            for outer, inner in nested_pairs(own, language):
                pair = first_row + outer, first_row + inner
                for row in pair:
                    partition.keep_apart(row, ("nested", pair))
        first_row += len(own)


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


def namesakes(
    mentions: Sequence[MentionInContext], candidate_of: Indices, stories: Indices, language: str
) -> csr_array:
    """(mentions, pairs): a blocking constraint for each pair of candidates that are namesakes.

    They share a story and a surname, but no first name. A low score between "Dana Whitlock" and
    "Ruth Whitlock" is not enough, because both score high with a bare "Whitlock", and average link
    would join them through it. `stories` has a number for each mention.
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
