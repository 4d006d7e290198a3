"""Scoring a system that was given only the text, and had to find the mentions too."""

from collections.abc import Sequence

from coreflab.arrays import numbered
from coreflab.corpus.documents import METRIC_PREFIXES, Corpus, Document
from coreflab.evaluation.metrics import score_overlap
from coreflab.evaluation.unseen.detected import with_found_mentions
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.slices import detector_metrics


def text_only(documents: Sequence[Document]) -> Corpus:
    """Whole documents, without mentions, tokens, sentences or topics."""
    return Corpus("text", tuple(Document(document.id, document.text) for document in documents))


def score_plain_text(part: UnseenPart, response: Corpus) -> dict[str, float]:
    """The detector's scores, and `plain_conll_f1` as it is for `mentions: predicted`.

    A metric that ends in `_heads` counts a mention as found if its head is right.
    """
    found = with_found_mentions(part.labelled, {d.id: d.mentions for d in response.documents})
    chain_at = {item.place: item.mention.chain for item in response.mentions()}
    chains = numbered(chain_at[item.place] for item in found.mentions)
    metrics = detector_metrics(found)
    for suffix, alignments in (("", found.alignments), ("_heads", found.head_alignments)):
        for kind, alignment in alignments.items():
            sides, name = alignment.chains(chains), f"plain_{METRIC_PREFIXES[kind]}conll_f1"
            linked = sides.overlap(singletons=False)
            metrics[f"{name}{suffix}"] = score_overlap(sides.overlap()).conll_f1
            metrics[f"{name}_no_singletons{suffix}"] = score_overlap(linked).conll_f1
    return metrics
