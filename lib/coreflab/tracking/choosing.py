"""From the names that a user types to configurations that were scored on the same data."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from coreflab.corpus import Kind
from coreflab.errors import CoreflabError, suggestion, warn
from coreflab.evaluation.predictions import BY_HEADS
from coreflab.parameters import OWN_MODELS, role_of
from coreflab.tracking.frame import VIEWS, runs_frame, scored_runs
from coreflab.tracking.naming import assignments, describe, split
from coreflab.tracking.records import RunRecord, configuration_id

Only = Mapping[str, Sequence[Any]]
"""The values that some params must have."""

_MOST_LISTED = 12
_HELP_GIVEN = ("train_fraction", "topics", "entity_start")  # more or less help, on one test set


@dataclass(frozen=True)
class Choice:
    """For each name, one of its runs and all its rows of `scored_runs`, and the view to show."""

    records: list[RunRecord]
    seeds: list[pd.DataFrame]
    view: str


def choose(
    names: Sequence[str],
    records: Sequence[RunRecord],
    *,
    view: str | None = None,
    kind: Kind | None = None,
    heads: bool = False,
    only: Only | None = None,
    same_help: bool = True,
) -> Choice:
    """The configurations that `names` mean, on the one task that all of them were run on.

    Of several tasks, a real corpus comes before the sample, and then the setting nearest to the
    usual. Without `same_help`, runs may differ in the links and the topics that they were given.
    """
    trials = [run for run in records if run.is_trial]
    results = [run for run in records if run.params.get("protocol") in VIEWS and not run.is_trial]
    candidates = _fitting(names, results, kind, only or {})
    chosen = _on_one_task(names, candidates, same_help)
    ids = [run.configuration_id for run in chosen]
    runs = scored_runs(runs_frame([*trials, *(r for r in results if r.configuration_id in ids)]))
    seeds = [runs[runs["configuration_id"] == short_id] for short_id in ids]

    protocol = chosen[0].params["protocol"]
    if kind and protocol == "unseen":
        if view not in (None, kind):
            raise CoreflabError(f"The view {view} is not the kind {kind}. Give one of the two.")
        view = kind
    views = VIEWS[protocol]
    logged = [v for v in views if all(len(s) and s[views[v]].notna().all() for s in seeds)]
    view = view or next(iter(logged or views))
    if view not in logged:
        choices = f"Choose from: {', '.join(logged)}." if logged else "They share no CoNLL F1."
        raise CoreflabError(f"These runs have not all been scored in a view {view!r}. {choices}")
    if heads and chosen[0].params.get("mentions") != "predicted":
        raise CoreflabError(
            "`--heads` is for predicted mentions, and these runs were given the gold ones. Add "
            "`--only mentions=predicted`, or leave it out."
        )
    return Choice(chosen, seeds, view + BY_HEADS if heads else view)


def named(name: str, records: Sequence[RunRecord]) -> list[RunRecord]:
    """A run of each configuration that `name` could mean.

    It is the id of a configuration or a run, or a model's name, alone or as in `ada/my_model`.
    """

    def names(run: RunRecord) -> tuple[str | None, ...]:
        model = run.params.get("model")
        return run.configuration_id, run.run_id, run.origin, model, f"{run.owner}/{model}"

    wanted = name.lstrip("#")
    found = [run for run in records if wanted in names(run)]
    # A co-author knows a configuration by the id that it has in their own store.
    found = found or [run for run in records if wanted == configuration_id(run.params, {})]
    if not found:
        known = suggestion(name, {run.params["model"] for run in records if "model" in run.params})
        raise CoreflabError(f"No configuration, run or model is called {name!r}. {known}")
    return list({run.configuration_id: run for run in found}.values())


def _fitting(
    names: Sequence[str], records: list[RunRecord], kind: Kind | None, only: Only
) -> list[list[RunRecord]]:
    """A model that lacks a setting passes, so that one model's setting keeps the baseline."""

    def values(run: RunRecord) -> dict[str, Any]:
        return OWN_MODELS[run.params["protocol"]].usual(run.params) | run.params

    def fits(found: dict[str, Any]) -> bool:
        is_of_kind = kind is None or found.get("kind", kind) == kind
        return is_of_kind and all(
            str(found[name]) in map(str, allowed) if name in found else role_of(name) != "data"
            for name, allowed in only.items()
        )

    meant = [named(name, records) for name in names]
    known = {name for runs in meant for run in runs for name in values(run)}
    if name := min(only.keys() - known, default=None):
        raise CoreflabError(f"These runs have no parameter {name!r}. {suggestion(name, known)}")
    fitting = [[run for run in runs if fits(values(run))] for runs in meant]
    for name, runs in zip(names, fitting, strict=True):
        if not runs:
            raise CoreflabError(f"No run of {name} has the values of `--kind` and `--only`.")
    return fitting


def _task(run: RunRecord) -> dict[str, str]:
    """All that a run was given and scored on."""
    content = {n: v for n, v in run.params.items() if n.endswith("corpus_fingerprint")}
    others = {name: run.params.get(name, "") for name in ("protocol", "split_fingerprint")}
    return others | content | split(run.params)


def _on_one_task(
    names: Sequence[str], candidates: list[list[RunRecord]], same_help: bool
) -> list[RunRecord]:
    def shared(*ignored: str) -> list[list[list[RunRecord]]]:
        """For each task that all the names have, each name's runs."""
        tasks: dict[object, list[list[RunRecord]]] = defaultdict(lambda: [[] for _ in names])
        for place, runs in enumerate(candidates):
            for run in runs:
                task = frozenset(item for item in _task(run).items() if item[0] not in ignored)
                tasks[task][place].append(run)
        return list(filter(all, tasks.values()))

    def remoteness(task: list[list[RunRecord]]) -> tuple[bool, int]:
        runs = [run for of_name in task for run in of_name]
        departures = min(len(split(run.params)) for run in runs)
        return runs[0].params.get("corpus") == "sample", departures

    # The fingerprint has the topics, which two settings may give alike.
    tasks = shared("topics") or ([] if same_help else shared("split_fingerprint", *_HELP_GIVEN))
    if not tasks:
        lines = [
            f"{' and '.join(names)} were never scored on the same test data in the same setting. "
            "Run them with the same corpus, protocol and split. These are their runs:"
        ]
        raise CoreflabError("\n".join(lines + [line for c in candidates for line in _listed(c)]))
    nearest = [task for task in tasks if remoteness(task) == min(map(remoteness, tasks))]
    meant = [[run for task in nearest for run in task[place]] for place in range(len(names))]
    lines = []
    for name, runs in dict(zip(names, meant, strict=True)).items():
        if len(runs) > 1:
            lines += [f"{name} could mean {len(runs)} configurations:", *_listed(runs)]
    if lines:
        cure = (
            "Give an id, narrow the choice with `--only KEY=VALUE`, or say whose model it is, as "
            "in yours/NAME. The leaderboards of `coreflab report` have every id."
        )
        raise CoreflabError("\n".join([*lines, cure]))
    chosen = [runs[0] for runs in meant]
    helps = [{k: v for k, v in _task(run).items() if k in _HELP_GIVEN} for run in chosen]
    if any(each != helps[0] for each in helps):
        given = " against ".join(assignments(each) or "the usual" for each in helps)
        warn(f"These runs are in different settings: {given}.")
    return chosen


def _listed(runs: list[RunRecord]) -> list[str]:
    lines = [
        f"  {run.configuration_id}  {describe(run.params)} on {run.params.get('corpus')}, "
        f"{run.params['protocol']} ({run.owner})"
        for run in reversed(runs)  # the newest first
    ]
    more = [f"  ... and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return lines[:_MOST_LISTED] + more
