"""From a model's scores on a part to chains, with thresholds that are chosen on dev."""

import math
from statistics import fmean

import numpy as np

from coreflab.arrays import Floats, Indices, groups
from coreflab.clustering.chains import AverageLink
from coreflab.corpus.documents import KINDS, Kind
from coreflab.errors import CoreflabError
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.scoring import Judge, conll_by_kind
from coreflab.evaluation.unseen.task import UnseenTask
from coreflab.models.scorers import MentionScorer, PairScorer, square_of_scores
from coreflab.progress import tqdm

Scorer = MentionScorer | PairScorer

_THRESHOLDS_AT_ONCE = 30


def validation_score(model: Scorer, task: UnseenTask) -> float:
    """CoNLL F1 on dev at the best thresholds, as a mean over the kinds. It is for early stopping.

    The test part is not touched. Predicted mentions are matched by their heads.
    """
    dev = ScoredPart(model, task.dev)
    scores = conll_by_kind(task.dev, dev.chains(dev.choose_thresholds()), "")
    ending = "conll_f1_heads" if task.dev.detection else "conll_f1"
    return fmean(score for name, score in scores.items() if name.endswith(ending))


class ScoredPart:
    """A model's scores for each topic and kind of a part, and their trees of average link."""

    def __init__(self, model: Scorer, part: UnseenPart) -> None:
        self._model, self._part = model, part
        blocks = [rows for rows in part.blocks() if len(rows) > 1]
        shown = tqdm(blocks, "Scoring", unit="block", delay=5, leave=False)
        self._squares = {rows[0]: (rows, self._square(rows)) for rows in shown}
        self._trees = {kind: self._tree(part.of_kind(kind)) for kind in KINDS}

    def _square(self, rows: Indices) -> Floats:
        if isinstance(self._model, MentionScorer):
            return square_of_scores(self._model, [self._part.unlabelled_mentions[r] for r in rows])
        scores = self._model.block(self._part.rows.start + rows)
        if not np.isfinite(scores).all():
            raise CoreflabError("The model's scores are not all finite. Check its features.")
        return scores

    def _tree(self, rows: Indices) -> AverageLink:
        def square(members: Indices) -> Floats:
            _, scores = self._squares[rows[members[0]]]
            return scores

        return AverageLink(square, self._part.topics[rows])

    def chains(self, thresholds: dict[Kind, float]) -> Indices:
        chains = np.zeros(len(self._part.mentions), np.int64)
        for kind, threshold in thresholds.items():
            rows = self._part.of_kind(kind)
            chains[rows] = rows[self._trees[kind].cut(threshold)]
        return chains

    def pair_scores(self, pairs: Indices) -> Floats:
        """For (n, 2) positions in the part; NaN for two mentions that were never compared."""
        first_of_block = np.full(len(self._part.mentions), -1)
        for first, (rows, _) in self._squares.items():
            first_of_block[rows] = first
        left, right = first_of_block[pairs].T
        compared = np.flatnonzero((left == right) & (left >= 0))
        scores = np.full(len(pairs), np.nan)
        for numbers in (compared[same] for same in groups(left[compared])):
            rows, square = self._squares[left[numbers[0]]]
            i, j = np.searchsorted(rows, pairs[numbers]).T
            scores[numbers] = square[i, j]
        return scores

    def choose_thresholds(self) -> dict[Kind, float]:
        """A rule's own, or else the best on this part. A `MentionScorer` keeps them."""
        fixed = self._model.threshold
        thresholds = self._best_thresholds() if fixed is None else dict.fromkeys(KINDS, fixed)
        if isinstance(self._model, MentionScorer):
            self._model.thresholds = thresholds
        return thresholds

    def _best_thresholds(self) -> dict[Kind, float]:
        """A kind that the part lacks takes the other's threshold."""
        best = {
            kind: best_threshold(tree, self._part, kind)
            for kind, tree in self._trees.items()
            if len(tree.thresholds())
        }
        if not best:
            raise CoreflabError(
                "No dev topic has two mentions of one kind, so no threshold is found."
            )
        return {kind: best.get(kind, next(iter(best.values()))) for kind in KINDS}


def best_threshold(tree: AverageLink, part: UnseenPart, kind: Kind) -> float:
    """The cut with the highest CoNLL F1, for a tree of the part's mentions of that kind.

    It tries some that are spread evenly, and then looks around the best.
    """
    judge, rows, candidates = Judge(part, "conll"), part.of_kind(kind), tree.thresholds().tolist()
    while True:
        step = math.ceil(len(candidates) / _THRESHOLDS_AT_ONCE)
        scores = [judge(rows, tree.cut(threshold)) for threshold in candidates[::step]]
        top = step * int(np.argmax(scores))
        if step == 1:
            return float(candidates[top])
        candidates = candidates[max(top - step + 1, 0) : top + step]
