"""Training a resolver on labelled documents, and choosing its pipeline and thresholds on dev."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, get_args

import numpy as np
import torch

from coreflab.arrays import Indices, groups
from coreflab.clustering.blocks import BlockScores
from coreflab.clustering.topics import predict_topics
from coreflab.corpus.documents import KINDS, Document, Kind, chain_numbers
from coreflab.device import torch_seed
from coreflab.errors import CoreflabError
from coreflab.features.lexical import check_language
from coreflab.features.words import WordEncoder
from coreflab.resolve.blocking import topic_blocks
from coreflab.resolve.detector import train_detector
from coreflab.resolve.fitting import OnLoss
from coreflab.resolve.model import PROBE, Pipeline, Resolver, Settings
from coreflab.resolve.passages import passages
from coreflab.resolve.scorer import train_scorer
from coreflab.resolve.table import MentionTable, encoded
from coreflab.resolve.wording import word_rarity

Judge = Callable[[Indices, Indices], float]
"""Scores the chains (second) of the mentions of one kind at some rows (first); higher is better."""

PIPELINES: tuple[Pipeline, ...] = get_args(Pipeline)

_CANDIDATES = np.array([*range(4, 92, 3), 93, 95, 96, 97, 98, 99]) / 100
_FEW = 2.5  # documents, on average
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9


@dataclass(frozen=True)
class Choice:
    """Each kind's best threshold on dev, and its score there."""

    thresholds: dict[Kind, float]
    scores: dict[Kind, float]
    curves: dict[Kind, dict[float, float]]

    def metrics(self, prefix: str) -> dict[str, float]:
        """Flat names for a run record."""
        return {
            f"{prefix}{kind}_{name}": values[kind]
            for name, values in (("threshold", self.thresholds), ("dev_score", self.scores))
            for kind in self.scores
        }


def new_resolver(
    encoder: WordEncoder, source: str, documents: Sequence[Document], *, language: str, seed: int
) -> Resolver:
    """An untrained resolver for these training documents. `source` is how the encoder is found."""
    check_language(language)
    present = {mention.kind for document in documents for mention in document.mentions}
    kinds = [kind for kind in KINDS if kind in present]
    encoder.phrases([PROBE])  # before seeding: loading an encoder may draw random numbers
    with torch_seed(seed):
        resolver = Resolver(Settings(encoder=source, language=language, kinds=kinds), encoder)
    resolver.rarity.copy_(torch.from_numpy(word_rarity(documents, language)))
    return resolver


def learn_mentions(
    resolver: Resolver,
    documents: Sequence[Document],
    *,
    epochs: int,
    seed: int,
    on_loss: OnLoss | None = None,
) -> list[float]:
    """Train the detector where the documents say that their mentions are complete."""
    everything = [passage for document in documents for passage in passages(document)]
    # Those with mentions are the very list that the scorer reads, so the cache serves both.
    marked = [passage for passage in everything if passage.mentions]
    empty = [passage for passage in everything if passage.is_annotated and not passage.mentions]
    if not any(passage.is_annotated for passage in marked):
        raise CoreflabError(
            "No training mention lies in its document's `annotated` ranges, so the detector has "
            "nothing to learn from. Mend those ranges, or leave them out."
        )
    read = chain(encoded(marked, resolver.encoder), encoded(empty, resolver.encoder))
    _, complete, states = zip(*(item for item in read if item[1].is_annotated), strict=True)
    with torch_seed(seed):
        return train_detector(resolver.detector, complete, states, epochs=epochs, on_loss=on_loss)


def learn_links(
    resolver: Resolver,
    table: MentionTable,
    documents: Sequence[Document],
    topics: Indices,
    *,
    epochs: int,
    seed: int,
    on_loss: Mapping[Kind, OnLoss] | None = None,
) -> dict[Kind, list[float]]:
    """Train the pair scorer on the chains of the table's mentions.

    It sees the documents in three groupings: their own `topics`; predicted ones, which bring the
    look-alikes that it will meet; and a few at a time, as a user may have no more.
    """
    predicted = predict_topics(documents, language=resolver.settings.language)
    rng, few = np.random.default_rng(seed), np.zeros_like(topics)
    for members in groups(topics):
        cuts = 1 + np.flatnonzero(rng.random(len(members) - 1) < 1 / _FEW)
        for some in np.split(rng.permutation(members), cuts):
            few[some] = some[0]
    blocks = [rows for labels in (topics, predicted, few) for rows in topic_blocks(table, labels)]
    key = np.array(chain_numbers(table.mentions))
    with torch_seed(seed):
        losses = train_scorer(resolver.scorer, table, key, blocks, epochs=epochs, on_loss=on_loss)
    if not losses:
        raise CoreflabError(
            "No two training mentions of one topic corefer, so there are no links to learn from. "
            "Check the documents' `topic`, and whether chain ids hold across documents."
        )
    return losses


def choose_thresholds(scores: BlockScores, is_event: np.ndarray, judge: Judge) -> Choice:
    """See `best_thresholds`."""
    return best_thresholds(lambda cut: scores.chains(np.full(len(scores), cut)), is_event, judge)


def best_thresholds(
    cluster: Callable[[float], Indices], is_event: np.ndarray, judge: Judge
) -> Choice:
    """The curve over thresholds is flat and rough, so it is smoothed before its top is taken.

    A kind that dev lacks takes the other's threshold.
    """
    rows = {kind: np.flatnonzero(is_event == (kind == "event")) for kind in KINDS}
    curves: dict[Kind, dict[float, float]] = {kind: {} for kind in KINDS if len(rows[kind])}
    for threshold in _CANDIDATES.tolist():
        chains = cluster(threshold)
        for kind, curve in curves.items():
            curve[threshold] = judge(rows[kind], chains[rows[kind]])
    best = {}
    for kind, curve in curves.items():
        smooth = np.convolve(np.pad(list(curve.values()), 2, "edge"), _SMOOTHING, "valid")
        tops = _CANDIDATES[np.isclose(smooth, smooth.max())]
        best[kind] = float(tops[len(tops) // 2])
    thresholds = {kind: best.get(kind, next(iter(best.values()))) for kind in KINDS}
    return Choice(thresholds, {kind: curves[kind][best[kind]] for kind in best}, curves)


def adopt(
    resolver: Resolver, choices: dict[Pipeline, Choice], pipeline: Pipeline | Literal["best"]
) -> None:
    """Make a pipeline the resolver's own: the one named, or the best on dev over both kinds."""
    if pipeline == "best":
        pipeline = max(choices, key=lambda name: sum(choices[name].scores.values()))
    resolver.settings.pipeline = pipeline
    resolver.settings.thresholds = choices[pipeline].thresholds
