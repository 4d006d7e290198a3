"""Scoring chains on a part, and the lemma rule that they are set against."""

from dataclasses import dataclass
from typing import Literal

from coreflab.arrays import Indices, numbered
from coreflab.corpus.documents import KINDS, METRIC_PREFIXES
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.predictions import Chains
from coreflab.evaluation.significance import confidence_interval, paired_test
from coreflab.evaluation.unseen.splits import known_topics
from coreflab.evaluation.unseen.task import UnseenPart
from coreflab.features.lexical import head_lemmas


def lemma_chains(part: UnseenPart, *, language: str = "en") -> Indices:
    """The protocol's baseline: link mentions of one kind and topic whose heads share a lemma."""
    kinds = (item.mention.kind for item in part.mentions)
    lemmas = head_lemmas(part.mentions, language=language)
    return numbered(zip(kinds, part.topics.tolist(), lemmas, strict=True))


def score_unseen(
    part: UnseenPart, response: Indices, *, lemma: Indices | None = None
) -> dict[str, float]:
    """Every metric for a chain number per mention, the whole part being scored as one document.

    Events and entities (`entity_...`) are scored apart, with singletons and without
    (`..._no_singletons`). A kind that the part lacks gets no metrics. Given the baseline's chains,
    `lemma_difference` and `lemma_p_value` are a paired test of CoNLL F1 against it.
    """
    metrics: dict[str, float] = {}
    for kind, prefix in METRIC_PREFIXES.items():
        if chains := chains_by_kind(part, response).get(kind):
            sides = chains.key, chains.response
            metrics |= score_labels(*sides).as_metrics(prefix)
            metrics |= score_labels(*sides, singletons=False).as_metrics(prefix, "_no_singletons")
            low, high = confidence_interval(*sides, units=chains.units)
            metrics |= {f"{prefix}conll_f1_low": low, f"{prefix}conll_f1_high": high}
            if lemma is not None:
                test = paired_test(*sides, lemma[part.of_kind(kind)], units=chains.units)
                metrics[f"{prefix}lemma_difference"] = test.difference
                metrics[f"{prefix}lemma_p_value"] = test.p_value
    return metrics


def chains_by_kind(part: UnseenPart, response: Indices) -> dict[str, Chains]:
    """For each kind that the part has. Tests resample the corpus's own topics, if it has them."""
    gold_topics = known_topics([item.document for item in part.mentions])
    units = part.topics if gold_topics is None else gold_topics
    kinds = ((kind, part.of_kind(kind)) for kind in KINDS)
    return {
        k: Chains(part.key[rows], response[rows], units[rows]) for k, rows in kinds if len(rows)
    }


def conll_by_kind(part: UnseenPart, response: Indices, prefix: str) -> dict[str, float]:
    """Just `{prefix}conll_f1` and `{prefix}entity_conll_f1`, for the kinds that the part has."""
    kinds = ((METRIC_PREFIXES[kind], part.of_kind(kind)) for kind in KINDS)
    return {
        f"{prefix}{name}conll_f1": score_labels(part.key[rows], response[rows]).conll_f1
        for name, rows in kinds
        if len(rows)
    }


@dataclass(frozen=True)
class Judge:
    """Scores one kind's chains on a part, for choosing epochs and thresholds.

    A model is handed this in place of the dev labels.
    """

    part: UnseenPart
    metric: Literal["bcub", "conll"] = "bcub"

    def __call__(self, rows: Indices, chains: Indices) -> float:
        scores = score_labels(self.part.key[rows], chains)
        return scores.conll_f1 if self.metric == "conll" else scores.bcub.f1
