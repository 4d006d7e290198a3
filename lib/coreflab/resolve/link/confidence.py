"""How far a mention's place can be trusted, by a logistic regression that is fitted on dev.

A confidence estimates the share of the other mentions in the chain that corefer with this one. For
a mention that stands alone, it estimates the probability that it corefers with none.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import KINDS, Kind
from coreflab.resolve.link.links import Links

Calibration = dict[Kind, list[float]]
"""The regression's weights for the columns of `evidence`."""

_CASES, _SIGNALS = 3, 5
EVIDENCE_COLUMNS = _CASES * _SIGNALS
_SUREST = 0.995


def evidence(links: Links, chains: Indices) -> Floats:
    """(mentions, columns): five signals, in the columns of the one case that a mention is in.

    It stands alone, or its chain is one candidate, or its chain joins several candidates.
    """
    if not len(chains):
        return np.zeros((0, EVIDENCE_COLUMNS))
    candidate_chains = chains[links.representatives]
    inside, outside = links.scores.affinities(candidate_chains)
    sizes = np.bincount(chains)[chains]
    joins_candidates = np.bincount(candidate_chains)[chains] > 1
    cases = np.eye(_CASES)[np.where(joins_candidates, 2, np.where(sizes > 1, 1, 0))]
    scores = [inside[links.candidate_of], outside[links.candidate_of], links.probabilities]
    log_odds = [logit(np.clip(score, 1 - _SUREST, _SUREST)) for score in scores]
    signals = np.column_stack([np.ones(len(chains)), *log_odds, np.log(np.minimum(sizes, 50))])
    return (cases[:, :, None] * signals[:, None]).reshape(len(chains), -1)


def confidences(
    links: Links, chains: Indices, calibration: Mapping[Kind, Sequence[float]]
) -> Floats:
    weights = np.array([calibration[item.mention.kind] for item in links.mentions])
    return expit((evidence(links, chains) * weights.reshape(-1, EVIDENCE_COLUMNS)).sum(axis=1))


def correctness(key: Indices, chains: Indices) -> Floats:
    """What a confidence estimates, from each mention's gold chain."""
    key, chains = (np.unique(labels, return_inverse=True)[1] for labels in (key, chains))
    both = np.unique(chains * len(key) + key, return_inverse=True)[1]
    in_key, in_chain, in_both = (np.bincount(labels)[labels] for labels in (key, chains, both))
    return np.where(in_chain > 1, (in_both - 1) / (in_chain - 1).clip(min=1), in_key == 1)


def calibrate(columns: Floats, targets: Floats, kinds: Sequence[Kind]) -> Calibration:
    """Fit `evidence` to `correctness`. A kind that dev lacks is fitted on the other's mentions."""
    from sklearn.linear_model import LogisticRegression

    calibration = {}
    for kind in KINDS:
        rows = np.array(kinds) == kind if kind in kinds else np.ones(len(kinds), bool)
        # A share is a right and a wrong example, weighted by it and by the rest.
        regression = LogisticRegression(fit_intercept=False, max_iter=1000).fit(
            np.vstack([columns[rows], columns[rows]]),
            np.repeat([1, 0], rows.sum()),
            sample_weight=np.concatenate([targets[rows], 1 - targets[rows]]),
        )
        calibration[kind] = regression.coef_[0].round(4).tolist()
    return calibration
