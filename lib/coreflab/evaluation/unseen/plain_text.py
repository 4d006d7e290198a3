"""Scoring a system that was given only the text, and had to find the mentions too."""

from collections.abc import Sequence

from coreflab.corpus.documents import KINDS, METRIC_PREFIXES, Corpus, Document, MentionInContext
from coreflab.evaluation.metrics import score_overlap
from coreflab.evaluation.overlap import Overlap, label_mentions
from coreflab.evaluation.unseen.task import UnseenPart


def text_only(documents: Sequence[Document]) -> Corpus:
    """Whole documents, without mentions, tokens, sentences or topics."""
    return Corpus("text", tuple(Document(document.id, document.text) for document in documents))


def score_plain_text(part: UnseenPart, response: Corpus) -> dict[str, float]:
    """The detector's exact-span scores, and `plain_conll_f1` with singletons and without.

    Only the response's mentions that start in a document's `annotated` ranges count, and none that
    the key leaves unlabelled. A mention that one side lacks is an error, as for the reference
    scorer.
    """
    marked = ((d.id, m) for d in part.documents for m in d.mentions)
    unlabelled = {(name, m.spans) for name, m in marked if m.chain is None}
    unlabelled -= {(item.document.id, item.mention.spans) for item in part.mentions}
    ranges = {document.id: document.annotated for document in part.documents}

    def is_judged(item: MentionInContext) -> bool:
        if (item.document.id, item.mention.spans) in unlabelled:
            return False
        spans = ranges[item.document.id]
        return spans is None or any(start <= item.mention.start < end for start, end in spans)

    metrics: dict[str, float] = {}
    for kind in KINDS:
        key = _chains([part.mentions[row] for row in part.of_kind(kind)])
        found = _chains([item for item in response.mentions(kind) if is_judged(item)])
        if not key:
            continue
        gold, guessed = ({m for chain in side for m in chain} for side in (key, found))
        right, prefix = len(gold & guessed), METRIC_PREFIXES[kind]
        metrics |= {
            f"detector_{prefix}precision": right / max(len(guessed), 1),
            f"detector_{prefix}recall": right / len(gold),
            f"detector_{prefix}f1": 2 * right / (len(gold) + len(guessed)),
        }
        sides = label_mentions([key, found]).labels
        for suffix, singletons in (("", True), ("_no_singletons", False)):
            scores = score_overlap(Overlap.of(*sides, singletons=singletons))
            metrics[f"plain_{prefix}conll_f1{suffix}"] = scores.conll_f1
    return metrics


def _chains(mentions: Sequence[MentionInContext]) -> list[list[object]]:
    """A span that is marked twice counts once."""
    chain_of = {(item.document.id, item.mention.spans): item.mention.chain for item in mentions}
    chains: dict[object, list[object]] = {}
    for place, chain in chain_of.items():
        chains.setdefault(chain, []).append(place)
    return list(chains.values())
