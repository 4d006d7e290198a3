"""Scoring chains on a part, and the lemma rule that they are set against."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from coreflab.arrays import Indices, dense_ranks, numbered, renumbered
from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.evaluation.metrics import score_labels, score_overlap
from coreflab.evaluation.predictions import Chains
from coreflab.evaluation.significance import MIN_TOPICS, PairedTest, bootstrap, randomise
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.slices import detector_metrics, slice_metrics
from coreflab.features.lexical import head_lemmas


def lemma_chains(part: UnseenPart, *, language: str | None = None) -> Indices:
    """The protocol's baseline: link mentions of one kind and topic whose heads share a lemma."""
    kinds = (item.mention.kind for item in part.mentions)
    lemmas = head_lemmas(part.mentions, language=language or part.language)
    return numbered(zip(kinds, part.topics.tolist(), lemmas, strict=True))


def score_unseen(
    part: UnseenPart, response: Indices, *, lemma: Indices | None = None
) -> dict[str, float]:
    """Every metric for a chain number per mention, the whole part being scored as one document.

    Events and entities (`entity_...`) are scored apart, with singletons and without
    (`..._no_singletons`). A kind that the part lacks gets no metrics. Given the baseline's chains,
    `lemma_difference` and `lemma_p_value` are a paired test of CoNLL F1 against it.
    """
    response = renumbered(response)
    metrics = conll_by_kind(part, response, "") | detector_metrics(part)
    for kind, alignment in part.alignments.items():
        chains, prefix = alignment.chains(response), METRIC_PREFIXES[kind]
        for suffix, singletons in (("", True), ("_no_singletons", False)):
            scores = score_overlap(chains.overlap(singletons=singletons))
            metrics |= scores.as_metrics(prefix, suffix)
        low, high = bootstrap(chains.overlap(), _resampled_topics(chains), seed=0)
        own = {"conll_f1_low": low, "conll_f1_high": high}
        own |= slice_metrics(alignment.mentions, chains, language=part.language)
        if lemma is not None:
            test = compare_chains(chains, alignment.chains(lemma))
            own |= {"lemma_difference": test.difference, "lemma_p_value": test.p_value}
        metrics |= {prefix + name: value for name, value in own.items()}
    return metrics


def compare_chains(first: Chains, second: Chains) -> PairedTest:
    return randomise(first.overlap(), second.overlap(), _resampled_topics(first), seed=0)


def _resampled_topics(chains: Chains) -> Indices | None:
    return dense_ranks(chains.units) if len(set(chains.units)) >= MIN_TOPICS else None


def conll_by_kind(part: UnseenPart, response: Indices, prefix: str) -> dict[str, float]:
    """Just `{prefix}conll_f1` and `{prefix}entity_conll_f1`, for the kinds that the part has.

    With predicted mentions, each also comes with the ending `_heads`.
    """
    matchings = {"": part.alignments} | ({"_heads": part.head_alignments} if part.detection else {})
    metrics = {}
    for suffix, alignments in matchings.items():
        for kind, alignment in alignments.items():
            scores = score_overlap(alignment.chains(renumbered(response)).overlap())
            metrics[f"{prefix}{METRIC_PREFIXES[kind]}conll_f1{suffix}"] = scores.conll_f1
    return metrics


@dataclass(frozen=True)
class Judge:
    """Scores one kind's chains on a part, for choosing epochs and thresholds.

    A model is handed this in place of the dev labels. Predicted mentions are matched by their
    heads, so that a right link counts even where a span is longer than the corpus's.
    """

    part: UnseenPart
    metric: Literal["bcub", "conll"] = "bcub"

    def __call__(self, rows: Indices, chains: Indices) -> float:
        if self.part.detection and len(chains):
            response = np.zeros(len(self.part.mentions), np.int64)
            response[rows] = renumbered(chains)
            alignment = self.part.head_alignments[self.part.mentions[rows[0]].mention.kind]
            scores = score_overlap(alignment.chains(response).overlap())
        else:
            scores = score_labels(self.part.key[rows], chains)
        return scores.conll_f1 if self.metric == "conll" else scores.bcub.f1
