"""The linker: from a story's analysed articles to a score for each pair of its candidates."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import nn

from coreflab.arrays import Floats, Indices
from coreflab.clustering.blocks import BlockScores
from coreflab.clustering.odds import with_odds
from coreflab.corpus.documents import KINDS, Kind
from coreflab.resolve.link.blocks import story_blocks
from coreflab.resolve.link.candidates import Candidates
from coreflab.resolve.link.features import Pairs
from coreflab.resolve.link.network import LinkNetwork, profiles

# ECB+ gives its articles no dates, so training shows too few conflicts of dates to learn their
# weight. These factors on a pair's odds stand in. A time near an event may not be the event's.
_ODDS_OF_DIFFERENT_DATES: dict[Kind, float] = {"event": 0.1, "entity": 0.0}


class Linker(nn.Module):
    """A network for each kind, on the named `features`."""

    def __init__(self, features: Sequence[str], *, date_rule: bool = True) -> None:
        super().__init__()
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
                pairs = Pairs(candidates, block, rows)
                scores = self.network(kind).probabilities(
                    pairs.features(), profiles(candidates, rows), pairs.left, pairs.right
                )
                if self.date_rule:
                    odds = np.where(pairs.date_conflicts, _ODDS_OF_DIFFERENT_DATES[kind], 1)
                    scores = with_odds(scores.clip(max=1 - 1e-6), odds)
                upper_triangle = np.zeros((len(rows), len(rows)), np.float32)
                upper_triangle[pairs.left, pairs.right] = scores
                yield rows, upper_triangle
