"""The linker: from a story's analysed articles to a score for each pair of its candidates."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.special import expit
from torch import nn

from coreflab.arrays import Floats, Indices
from coreflab.clustering.blocks import BlockScores
from coreflab.clustering.odds import with_odds
from coreflab.corpus.documents import KINDS, Kind
from coreflab.resolve.link.blocks import story_blocks
from coreflab.resolve.link.candidates import Candidates
from coreflab.resolve.link.features import ALIKE, Pairs
from coreflab.resolve.link.network import LinkNetwork, TunedMentions, TunedScore, profiles

# ECB+ gives its articles no dates, so training shows too few conflicts of dates to learn their
# weight. These factors on a pair's odds stand in. A time near an event may not be the event's.
_ODDS_OF_DIFFERENT_DATES: dict[Kind, float] = {"event": 0.1, "entity": 0.0}
_RULED_OUT = 0.1  # a cosine of tuned vectors; most pairs lie below it, and need no features
# The tuned layers take two events of one sort for one event, whoever took part in them. So they may
# lower the logit that the features give without limit, but raise it only by this much.
_MOST_TUNED_GAIN = 1.0


class Linker(nn.Module):
    """A network for each kind, on the named `features`.

    Where there are tuned layers, their logit has the `tuned_share` of a pair's, and the network's
    has the rest. The two learn apart, since the tuned vectors fit their training pairs so well that
    a network would come to rely on them alone.
    """

    def __init__(
        self,
        features: Sequence[str],
        *,
        date_rule: bool = True,
        tuned_share: float = 0,
        least_likeness: float = ALIKE,
    ) -> None:
        super().__init__()
        self.tuned_score = TunedScore() if tuned_share else None
        self.tuned_share, self.most_tuned_gain = tuned_share, _MOST_TUNED_GAIN
        self.least_likeness = least_likeness
        self.networks = nn.ModuleDict({kind: LinkNetwork(features) for kind in KINDS})
        self.date_rule = date_rule

    def network(self, kind: Kind) -> LinkNetwork:
        network = self.networks[kind]
        assert isinstance(network, LinkNetwork)
        return network

    def score(self, candidates: Candidates, kinds: Sequence[Kind] = KINDS) -> BlockScores:
        return BlockScores.of(len(candidates), self._squares(candidates, kinds))

    def _squares(
        self, candidates: Candidates, kinds: Sequence[Kind]
    ) -> Iterator[tuple[Indices, Floats]]:
        for block in story_blocks(candidates):
            for kind in kinds:
                rows = block[candidates.is_event[block] == (kind == "event")]
                if not len(rows):
                    continue
                pairs = Pairs(candidates, block, rows, self.least_likeness)
                scores = expit(self._logits(candidates, pairs, kind))
                if self.date_rule:
                    odds = np.where(pairs.date_conflicts, _ODDS_OF_DIFFERENT_DATES[kind], 1)
                    scores = with_odds(scores.clip(max=1 - 1e-6), odds)
                upper_triangle = np.zeros((len(rows), len(rows)), np.float32)
                upper_triangle[pairs.left, pairs.right] = scores
                yield rows, upper_triangle

    @torch.no_grad()
    def _logits(self, candidates: Candidates, pairs: Pairs, kind: Kind) -> Floats:
        """This drops from `pairs` those that the tuned vectors rule out."""
        tuned = None
        if self.tuned_score and candidates.tuned:
            pairs.keep(pairs.cosines(candidates.tuned["phrase"]) > _RULED_OUT)
            device = self.tuned_score.scales.weight.device
            mentions = TunedMentions.of(candidates, pairs.rows, device)
            left, right = torch.as_tensor(np.stack([pairs.left, pairs.right]), device=device)
            tuned = self.tuned_score(mentions, left, right).cpu().numpy()
        network = self.network(kind)
        features, sorts = pairs.features(network.features), profiles(candidates, pairs.rows)
        logits = network.logits(features, sorts, pairs.left, pairs.right)
        if tuned is None:
            return logits
        return logits + (self.tuned_share * (tuned - logits)).clip(max=self.most_tuned_gain)
