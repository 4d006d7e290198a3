"""A person's decisions on links: how they are stored and obeyed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import Corpus, Decision, Document, Kind, MentionInContext, Place
from coreflab.corpus.io.problems import quote
from coreflab.errors import warn
from coreflab.overview.names import head_name, name_key
from coreflab.resolve.review.rows import Finder, MarkedRow, listed

Corrections = Mapping[Decision, str]
"""Decisions, each with the words that tell a person where it was made."""


def corrections_of(corpus: Corpus, rows: Sequence[MarkedRow]) -> Corrections:
    """The corpus's own decisions and those of the rows. A row overrules one on the same pair."""
    finder, marked, stale = Finder(corpus.documents), {}, []
    for row in rows:
        if decision := finder.decision(row):
            marked[decision] = row.place
        elif row.decision:
            stale.append(row.place)
    if stale:
        warn(
            f"{len(stale):,} correction(s) are not applied, because no article has their words at "
            f"their offsets: {listed(stale)}. Use the articles that made the file."
        )
    texts = {document.id: document.text for document in corpus.documents}
    verdicts = {(decision.pair, decision.is_same) for decision in marked}
    stored = {}
    for decision in corpus.decisions():
        left, right = (texts.get(p.document, "")[p.start : p.end] for p in _sides(decision))
        origin = f"the stored decision on {quote(left)} and {quote(right)}"
        if (decision.pair, not decision.is_same) in verdicts:
            warn(f"A correction reverses {origin}.")
        elif (decision.pair, decision.is_same) not in verdicts:
            stored[decision] = origin
    return stored | marked


def with_decisions(corpus: Corpus, decisions: Iterable[Decision]) -> Corpus:
    """The corpus with exactly these decisions, each once, in the document of its first mention."""
    ids = {document.id for document in corpus.documents}
    own = defaultdict(set)
    for decision in decisions:
        left, right = sorted(_sides(decision), key=lambda p: (p.document not in ids, p))
        own[left.document].add(Decision(left, right, decision.is_same))
    documents = (replace(d, decisions=tuple(sorted(own[d.id]))) for d in corpus.documents)
    return replace(corpus, documents=tuple(documents))


def _sides(decision: Decision) -> tuple[Place, Place]:
    return decision.left, decision.right


def disputed_chains(
    corrections: Corrections, documents: Sequence[Document]
) -> set[tuple[Kind, str]]:
    """The given chains that hold two mentions marked as different, and so must be made anew."""
    if not corrections:
        return set()
    items = (MentionInContext(d, m) for d in documents for m in d.mentions)
    chain_at = {item.place: item.mention.chain for item in items}
    return {
        (decision.left.kind, chain)
        for decision in corrections
        if not decision.is_same
        and (chain := chain_at.get(decision.left)) is not None
        and chain == chain_at.get(decision.right)
    }


def obey(
    corrections: Corrections, mentions: Sequence[MentionInContext], partition: Partition
) -> None:
    """Put into the mentions' partition the decisions that are about them.

    Where decisions contradict each other, `different` wins, since a wrong link does the more harm.
    """
    row_at = {item.place: row for row, item in enumerate(mentions)} if corrections else {}
    found = [decision for decision in corrections if decision.pair <= row_at.keys()]
    for decision in found:
        if not decision.is_same:
            partition.keep_apart(row_at[decision.left], (decision, corrections[decision]))
            partition.keep_apart(row_at[decision.right], (decision, corrections[decision]))
    for decision in found:
        left, right = row_at[decision.left], row_at[decision.right]
        if decision.is_same and not partition.join(left, right):
            warn(
                f"Corrections contradict each other: `same` in {corrections[decision]} would join "
                f"what is `different` in {rivals(partition, left, right)}. The mentions are kept "
                "apart."
            )
    for decision in found:
        if not decision.is_same and decision.left.kind == "entity":
            _part_by_name(row_at[decision.left], row_at[decision.right], mentions, partition)


def _part_by_name(
    left: int, right: int, mentions: Sequence[MentionInContext], partition: Partition
) -> None:
    """Where two names of one given chain differ, its other mentions of each go with that one."""
    chain = mentions[left].mention.chain
    if chain is None or chain != mentions[right].mention.chain:
        return
    side_called = {_name(mentions[row]): row for row in (left, right)}
    if len(side_called) == 2:
        for row, item in enumerate(mentions):
            is_in_chain = (item.mention.kind, item.mention.chain) == ("entity", chain)
            if is_in_chain and (name := _name(item)) and name in side_called:
                partition.join(side_called[name], row)


def _name(item: MentionInContext) -> tuple[str, ...]:
    name = head_name(item, Counter())
    return name_key(name) if name else ()


def rivals(partition: Partition, left: int, right: int) -> str:
    """Where the decisions were made that keep two mentions apart."""
    return listed(sorted(origin for _, origin in partition.conflicts(left, right)))


def applied(corrections: Corrections, corpus: Corpus) -> list[Decision]:
    """The decisions on two mentions of one language in a resolved corpus. Others are reported."""
    items = corpus.mentions() if corrections else []
    language_at = {item.place: item.document.language or "en" for item in items}

    def is_applied(decision: Decision) -> bool:
        is_found = decision.pair <= language_at.keys()
        return is_found and language_at[decision.left] == language_at[decision.right]

    if lost := [origin for decision, origin in corrections.items() if not is_applied(decision)]:
        warn(
            f"{len(lost):,} correction(s) are not applied, because they name a mention that this "
            f"run does not have, or two languages: {listed(lost)}. Use the model that made them."
        )
    return list(filter(is_applied, corrections))
