"""The trials of searches, as the store has them, and which setting won each search."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from coreflab.tracking.records import SEARCH_METRIC, RunRecord

_NOT_THE_SETTING = ("search", "seed", "split_fingerprint")


def trial_score(trial: RunRecord, metrics: Sequence[str]) -> float:
    """What a search maximises: the mean of `metrics`, or NaN if the trial lacks one."""
    return fmean(trial.metrics.get(name, math.nan) for name in metrics)


def best_of(trials: Iterable[RunRecord], metrics: Sequence[str]) -> RunRecord | None:
    """The trial with the highest score. The key breaks a tie, so the order does not matter."""
    scored = [trial for trial in trials if not math.isnan(trial_score(trial, metrics))]
    return max(scored, key=lambda trial: (trial_score(trial, metrics), trial.key), default=None)


@dataclass(frozen=True)
class BestTrial:
    """The winner of one search, and how many trials the search had."""

    trial: RunRecord
    trials: int

    def is_run_by(self, record: RunRecord) -> bool:
        """Whether `record` is a run of the winning setting, with any seed, on the test data."""

        def setting(run: RunRecord) -> dict[str, str]:
            return {k: v for k, v in run.params.items() if k not in _NOT_THE_SETTING}

        same_owner = record.owner == self.trial.owner
        return same_owner and not record.is_trial and setting(record) == setting(self.trial)


def best_trials(records: Iterable[RunRecord]) -> list[BestTrial]:
    """The winner of each search among `records`. Of a repeated trial, the newest run counts."""
    searches: dict[tuple[str, str], dict[str, RunRecord]] = defaultdict(dict)
    for record in sorted(records, key=lambda record: record.start_time):
        if record.is_trial and SEARCH_METRIC in record.tags:
            searches[record.owner, record.params["search"]][record.key] = record
    winners = []
    for by_key in searches.values():
        trials = list(by_key.values())
        if best := best_of(trials, trials[0].tags[SEARCH_METRIC].split(",")):
            winners.append(BestTrial(best, len(trials)))
    return winners
