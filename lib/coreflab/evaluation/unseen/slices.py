"""Where a score comes from: the detector, the links inside documents, and the easy lemmas."""

from collections.abc import Sequence

import numpy as np

from coreflab.arrays import Indices, first_positions, numbered
from coreflab.corpus.documents import METRIC_PREFIXES, MentionInContext
from coreflab.evaluation.metrics import Score, score_overlap
from coreflab.evaluation.overlap import ABSENT, Overlap
from coreflab.evaluation.predictions import Chains
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.features.lexical import head_lemmas


def detector_metrics(part: UnseenPart) -> dict[str, float]:
    """The precision, recall and F1 of predicted mentions, by span and by head (`_heads`)."""
    matchings = {"": part.alignments, "_heads": part.head_alignments} if part.detection else {}
    metrics = {}
    for suffix, alignments in matchings.items():
        for kind, alignment in alignments.items():
            in_key, found = alignment.key != ABSENT, alignment.rows != ABSENT
            right = (in_key & found).sum()
            score = Score.of(right, in_key.sum(), right, found.sum())
            for name in ("precision", "recall", "f1"):
                metrics[f"detector_{METRIC_PREFIXES[kind]}{name}{suffix}"] = getattr(score, name)
    return metrics


def slice_metrics(
    mentions: Sequence[MentionInContext], chains: Chains, *, language: str
) -> dict[str, float]:
    """CoNLL F1 within documents and across them, and the precision and recall of sorts of link.

    Within, every chain is cut at the edges of documents. Across, a key chain keeps only its first
    mention in each document. A rate of no links at all is left out.
    """
    documents = numbered(item.document.id for item in mentions)
    key, response = chains.key, chains.response
    within = Overlap.of(_split_by(key, documents), _split_by(response, documents))
    # A spurious mention is in no key chain, so its own chain stands in.
    either = np.where(key == ABSENT, key.max() + 1 + response, key)
    firsts = first_positions(_split_by(either, documents))
    metrics = {
        "conll_f1_within": score_overlap(within).conll_f1,
        "conll_f1_across": score_overlap(Overlap.of(key[firsts], response[firsts])).conll_f1,
    }

    sides = key, response, _split_by(key, response)
    all_links = np.array([_links(side) for side in sides])
    lemmas = numbered(head_lemmas(mentions, language=language))
    for same, other, labels in (
        ("same_lemma", "other_lemma", lemmas),
        ("within", "across", documents),
    ):
        alike = np.array([_links(_split_by(side, labels)) for side in sides])
        for name, (in_key, in_response, right) in ((same, alike), (other, all_links - alike)):
            if in_key:
                metrics[f"link_recall_{name}"] = float(right / in_key)
            if in_response:
                metrics[f"link_precision_{name}"] = float(right / in_response)
    return metrics


def _split_by(chains: Indices, labels: Indices) -> Indices:
    """The chains, cut wherever the labels differ. What either lacks is absent."""
    parts = numbered(zip(chains.tolist(), labels.tolist(), strict=True))
    return np.where((chains == ABSENT) | (labels == ABSENT), ABSENT, parts)


def _links(chains: Indices) -> int:
    sizes = np.bincount(chains[chains != ABSENT])
    return int((sizes * (sizes - 1) // 2).sum())
