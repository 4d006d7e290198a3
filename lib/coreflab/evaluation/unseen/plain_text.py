"""Scoring a system that was given only the text, and had to find the mentions too."""

from collections.abc import Sequence

from coreflab.arrays import numbered
from coreflab.corpus.documents import METRIC_PREFIXES, Corpus, Document
from coreflab.evaluation.metrics import score_overlap
from coreflab.evaluation.unseen.detected import with_found_mentions
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.scoring import conll_by_kind
from coreflab.evaluation.unseen.slices import detector_metrics


def text_only(documents: Sequence[Document]) -> Corpus:
    """Whole documents, without mentions, tokens, sentences or topics."""
    return Corpus("text", tuple(Document(document.id, document.text) for document in documents))


def score_plain_text(part: UnseenPart, response: Corpus) -> dict[str, float]:
    """The detector's scores, and `plain_conll_f1` as it is for `mentions: predicted`."""
    found = with_found_mentions(part.labelled, {d.id: d.mentions for d in response.documents})
    chain_at = {item.place: item.mention.chain for item in response.mentions()}
    chains = numbered(chain_at[item.place] for item in found.mentions)
    metrics = detector_metrics(found) | conll_by_kind(found, chains, "plain_")
    for kind, alignment in found.alignments.items():
        scores = score_overlap(alignment.chains(chains).overlap(singletons=False))
        metrics[f"plain_{METRIC_PREFIXES[kind]}conll_f1_no_singletons"] = scores.conll_f1
    return metrics
