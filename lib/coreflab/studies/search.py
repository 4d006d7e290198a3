"""A search under way. Optuna proposes settings, and each becomes a job like any other.

Optuna's own state is never stored. Its samplers are seeded, and are told the scores in a fixed
order, so after an interruption they propose the same trials, which the store then has as done.
"""

import json
import math
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import optuna

from coreflab.errors import CoreflabError, suggestion, warn
from coreflab.studies.jobs import Job, Planner
from coreflab.studies.search_space import Range
from coreflab.studies.study import PlannedSearch
from coreflab.tracking.naming import describe
from coreflab.tracking.records import SEARCH_METRIC, SEARCH_NAME, RunRecord, run_key
from coreflab.tracking.searches import best_of, trial_score

_RANDOM_TRIALS = 4  # TPE has nothing to learn from before these
_MOST_DRAWS = 1000  # without a new setting, after which a space counts as used up
_DIGITS = 3  # of a sampled number, so that people can read it and type it again


@dataclass(frozen=True)
class _Trial:
    number: int
    setting: dict[str, Any]
    job: Job | None  # None if the notebook refuses this combination


class Search:
    def __init__(self, planned: PlannedSearch, planner: Planner) -> None:
        self._planned, self._planner, self._space = planned, planner, planned.space
        params = planner.job(planned.run({}, planned.trial_seed)).params
        fixed = {name: value for name, value in params.items() if name not in self._space.space}
        self.metrics = self._space.metric or [_main_validation_score(params)]
        # Without the number of trials, so that raising it continues the same search.
        how = self._space.model_dump(include={"space", "sampler", "batch"})
        self.id = run_key(
            {**fixed, "how": json.dumps([how, self.metrics], sort_keys=True, default=str)}
        )[:8]
        self.name = f"search of {', '.join(self._space.space)} for {describe(fixed)} #{self.id}"
        self.best: _Trial | None = None
        self.best_score = math.nan
        self._trials: list[_Trial] = []
        self._waiting: list[_Trial] = []
        self._is_used_up = False
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._first_choice = self._sampler()
        self._after_a_repeat = optuna.samplers.RandomSampler(seed=1)
        self._study = optuna.create_study(direction="maximize")

    def _sampler(self) -> optuna.samplers.BaseSampler:
        space = self._space.space
        if self._space.sampler == "grid":
            positions = {n: range(len(v)) for n, v in space.items() if isinstance(v, list)}
            return optuna.samplers.GridSampler(positions, seed=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            return optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=0)

    @property
    def trials_left(self) -> int:
        """Those that cannot be proposed until earlier ones have ended."""
        return 0 if self._is_used_up else self._space.budget - len(self._trials)

    def advance(self, done: Mapping[str, RunRecord], failed: Collection[str]) -> list[Job]:
        """Go as far as the ended trials allow. Gives the trials so far, and then the final runs."""
        while all(t.job is None or t.job.key in done or t.job.key in failed for t in self._waiting):
            scores = [self._score(trial, done) for trial in self._waiting]
            if not self.trials_left:
                return self._trial_jobs() + self._final_jobs(done)
            for trial, score in zip(self._waiting, scores, strict=True):
                self._study.tell(trial.number, score)  # NaN marks a trial as failed
            proposed = [self._propose() for _ in range(self._next_batch())]
            self._waiting = [trial for trial in proposed if trial]
        return self._trial_jobs()

    def _next_batch(self) -> int:
        if self._space.sampler == "grid":
            return self.trials_left
        return min(self.trials_left, self._space.batch if self._trials else _RANDOM_TRIALS)

    def _propose(self) -> _Trial | None:
        """A trial of a setting that has not been tried, if there is one.

        TPE would return to its best setting again and again, so a repeat is drawn anew at random.
        """
        self._study.sampler = self._first_choice
        for _ in range(0 if self._is_used_up else _MOST_DRAWS):
            asked = self._study.ask()
            setting = {name: _suggest(asked, name, v) for name, v in self._space.space.items()}
            if self._space.sampler == "grid" or all(t.setting != setting for t in self._trials):
                return self._add_trial(asked.number, setting)
            self._study.tell(asked, state=optuna.trial.TrialState.FAIL)  # TPE ignores these
            self._study.sampler = self._after_a_repeat
        self._is_used_up = True
        return None

    def _add_trial(self, number: int, setting: dict[str, Any]) -> _Trial:
        job = None
        try:
            parameters = self._planned.run({**setting, "search": self.id}, self._planned.trial_seed)
        except CoreflabError as error:
            warn(f"The {self.name} skips a trial. {error}")
        else:
            tags = {SEARCH_NAME: self.name, SEARCH_METRIC: ",".join(self.metrics)}
            job = replace(self._planner.job(parameters), tags=tags)
        self._trials.append(_Trial(number, setting, job))
        return self._trials[-1]

    def _score(self, trial: _Trial, done: Mapping[str, RunRecord]) -> float:
        if trial.job is None or (record := done.get(trial.job.key)) is None:
            return math.nan
        for name in self.metrics:
            if name not in record.metrics:
                logged = [metric for metric in record.metrics if metric.startswith("validation_")]
                advice = suggestion(name, logged) if logged else "Log the metrics of `evaluate`."
                raise CoreflabError(f"The trials of the {self.name} log no {name}. {advice}")
        return trial_score(record, self.metrics)

    def _trial_jobs(self) -> list[Job]:
        return [trial.job for trial in self._trials if trial.job]

    def _final_jobs(self, done: Mapping[str, RunRecord]) -> list[Job]:
        by_key = {trial.job.key: trial for trial in self._trials if trial.job}
        if not by_key:
            raise CoreflabError(
                f"The notebook refused every setting of the {self.name}. If the parameter takes "
                "whole numbers, write both bounds of its range as whole numbers."
            )
        if (best := best_of((done[key] for key in by_key if key in done), self.metrics)) is None:
            return []
        self.best, self.best_score = by_key[best.key], trial_score(best, self.metrics)
        runs = (self._planned.run(self.best.setting, seed) for seed in self._planned.seeds)
        return [self._planner.job(parameters) for parameters in runs]

    def __str__(self) -> str:
        if self.best is None:
            return f"The {self.name} has no winner yet."
        setting = " ".join(f"{name}={value}" for name, value in self.best.setting.items())
        score = f"{', '.join(self.metrics)} {100 * self.best_score:.1f}"
        return f"The {self.name} chose {setting} in {len(self._trials)} trials ({score})."


def _suggest(trial: optuna.Trial, name: str, values: Range | list[Any]) -> Any:
    if isinstance(values, list):  # by position, as Optuna takes no list or mapping for a choice
        return values[trial.suggest_categorical(name, range(len(values)))]
    if isinstance(values.low, int) and isinstance(values.high, int):
        return trial.suggest_int(name, values.low, values.high, log=values.log)
    drawn = trial.suggest_float(name, values.low, values.high, log=values.log)
    return min(max(float(f"{drawn:.{_DIGITS}g}"), values.low), values.high)


def _main_validation_score(params: Mapping[str, str]) -> str:
    kind = "entity_" if "entity" in (params.get("kind"), params.get("default_kind")) else ""
    view = "_hard" if params.get("protocol") == "masked" else ""
    return f"validation_{kind}conll_f1{view}"
