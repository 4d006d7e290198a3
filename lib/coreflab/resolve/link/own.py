"""The Link stage with a user's own model in place of the linker."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from coreflab.arrays import Floats, Indices
from coreflab.clustering.blocks import BlockScores
from coreflab.clustering.chains import indicator
from coreflab.corpus.documents import KINDS, Kind, MentionInContext
from coreflab.corpus.relabelling import without_labels
from coreflab.errors import CoreflabError
from coreflab.models.scorers import MentionScorer, square_of_scores
from coreflab.resolve.link.blocks import story_blocks
from coreflab.resolve.link.candidates import Candidates
from coreflab.resolve.read.analysis import Analysis

OWN_THRESHOLD = 0.5
"""The model's scores are brought between 0 and 1, so that its threshold for each kind is this."""

_NEVER = 1e9
"""A score this far out says "never" or "always", and leaves the others their precision."""


def thresholds_of(model: object) -> dict[Kind, float]:
    """Raises an error if the model cannot serve as a linker."""
    if not isinstance(model, MentionScorer):
        raise CoreflabError(
            f"`linker` must be a MentionScorer, which can score new mentions, and this is a "
            f"{type(model).__name__}. `coreflab new NAME --protocol unseen` writes an example."
        )
    if model.threshold is not None:
        return dict.fromkeys(KINDS, model.threshold)
    if not model.thresholds:
        raise CoreflabError(
            "The linker has no thresholds yet. Choose them with `validation_score(model, task)` "
            "or `evaluate`, or load them with its weights, or set its `threshold`."
        )
    return model.thresholds


@dataclass(frozen=True)
class OwnLinker:
    """Two candidates score the mean of the model's scores for their mentions."""

    model: MentionScorer
    candidates: Callable[[Sequence[Analysis], Indices], Candidates]

    def score_story(self, story: Sequence[Analysis], candidate_of: Indices) -> BlockScores:
        """The entities of a story's only article keep the chains that stage 1 gave them."""
        documents = [without_labels(replace(a.document, mentions=a.wanted.mentions)) for a in story]
        mentions = [MentionInContext(d, mention) for d in documents for mention in d.mentions]
        candidates = self.candidates(story, candidate_of)

        def squares() -> Iterator[tuple[Indices, Floats]]:
            for block in story_blocks(candidates):
                for kind in KINDS if len(story) > 1 else KINDS[:1]:
                    rows = block[candidates.is_event[block] == (kind == "event")]
                    if len(rows) > 1:
                        yield rows, self._square(mentions, candidate_of, rows, kind)

        return BlockScores.of(len(candidates), squares(), np.float64)

    def _square(
        self, mentions: Sequence[MentionInContext], candidate_of: Indices, rows: Indices, kind: Kind
    ) -> Floats:
        members = np.flatnonzero(np.isin(candidate_of, rows))
        scores = square_of_scores(self.model, [mentions[number] for number in members.tolist()])
        scores = scores.clip(-_NEVER, _NEVER)
        membership = indicator(np.searchsorted(rows, candidate_of[members]))
        sizes = membership.sum(axis=0)
        means = membership.T @ scores @ membership / np.outer(sizes, sizes)
        # Average link makes the same chains after any shift and stretch of all the scores.
        margins = np.triu(means - thresholds_of(self.model)[kind], 1)
        return OWN_THRESHOLD + 0.49 * margins / max(np.abs(margins).max(), 1e-12)
