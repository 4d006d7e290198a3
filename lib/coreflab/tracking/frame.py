"""Runs as a pandas DataFrame, on which every table of the report is a query."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.errors import warn
from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.evaluation.masked.views import SUFFIXES
from coreflab.parameters import NOTEBOOKS, role_of
from coreflab.tracking import naming
from coreflab.tracking.records import CONFIGURATION, NAME, OWNER, RunRecord, run_key
from coreflab.tracking.searches import best_trials

VIEWS: dict[str, dict[str, str]] = {
    "masked": {view: f"conll_f1{SUFFIXES[view]}" for view in ("hard", "random", "graph")},
    "unseen": {kind: f"{prefix}conll_f1" for kind, prefix in METRIC_PREFIXES.items()},
}
"""The score of each view of each protocol. The view that ranks models comes first."""
SCORES = VIEWS["masked"] | VIEWS["unseen"]

_OF_A_RUN = ["run_id", "name", "configuration", "configuration_id", "reference", "start_time"]
_OF_A_RUN += ["run_key", "hardware", "run_setup", "owner"]
_OF_A_MODEL = ["label", "settings", "split", "split_id", "trials", "standard"]
_TEXT_PARAMS = ("corpus", "model", "code", "search", "_fingerprint", "_revision")
_WHEN_NOT_LOGGED = {
    **dict.fromkeys(["model", "corpus", "protocol", "profile", "search", "language"], ""),
    **dict.fromkeys(["encoder", "layers", "variant", "static", "characters", "topics"], ""),
    **dict.fromkeys(["corpus_fingerprint", "split_fingerprint"], "unknown"),
    "kind": "event",
    "train_fraction": TRAIN_FRACTION,
    "model_version": 0,
    "standard": False,
    "trials": 0,
}


def runs_frame(records: Sequence[RunRecord]) -> pd.DataFrame:
    """A row for each run. Params become numbers or booleans where a whole column allows it.

    A metric that has the name of a param gets the prefix `metrics.`, as `loss` does. But
    `mentions` is the count that `masked` runs log, so that param is `params.mentions`. `owner` is
    "yours", "reference" or the name of a co-author. The run of a model also has these columns:

    - `label`: its short name, which tells it from the other models of its source and corpus.
    - `settings` and `split`: how its model and its task depart from the usual ones, or "".
    - `split_id`: equal for the runs that had the same task.
    - `trials`: the size of the search that chose its settings, or 0.
    - `standard`: whether a notebook of the library made it, unedited.
    """
    about = pd.DataFrame(map(_about, records), columns=_OF_A_RUN)
    models = _models(dict(zip(about["configuration_id"], records, strict=True)), records)
    about = about.join(models, on="configuration_id")
    params = pd.DataFrame([record.params for record in records]).sort_index(axis=1)
    params = pd.DataFrame({name: _typed(params[name]) for name in params})
    params = params.rename(columns={name: f"params.{name}" for name in [*about, "mentions"]})
    metrics = pd.DataFrame([record.metrics for record in records]).sort_index(axis=1)
    metrics = metrics.rename(columns={name: f"metrics.{name}" for name in [*about, *params]})
    return pd.concat([about, params, metrics], axis=1).copy()  # a copy is faster to query


def scored_runs(frame: pd.DataFrame) -> pd.DataFrame:
    """The runs of `Store().frame()` that count as results, oldest first.

    These are the runs of models on test data, and of repeats the newest. A study of entities under
    the masked protocol gets its scores under the same names as one of events.
    """
    needed = dict.fromkeys([*frame.columns, *_WHEN_NOT_LOGGED, *SCORES.values()])
    runs = frame.reindex(columns=list(needed)).sort_values("start_time", kind="stable")
    for name, default in _WHEN_NOT_LOGGED.items():
        runs[name] = runs[name].astype(object).where(runs[name].notna(), default)
        if not isinstance(default, str):
            runs[name] = pd.to_numeric(runs[name], errors="coerce").fillna(0)

    numbers = runs.select_dtypes("float").replace([np.inf, -np.inf], np.nan)
    of_entities = numbers[runs["kind"] == "entity"].dropna(axis=1, how="all")
    renamed = of_entities.filter(like="entity_").rename(columns=lambda n: n.replace("entity_", ""))
    renamed = renamed.rename(columns={n: f"metrics.{n}" for n in runs if n not in numbers})
    numbers = numbers.reindex(columns=numbers.columns.union(renamed.columns))
    numbers.loc[renamed.index, renamed.columns] = renamed
    texts = runs.select_dtypes(["object", "string"]).astype(object)  # in one block, for speed
    others = runs.drop(columns=[*texts, *numbers], errors="ignore")
    runs = pd.concat([texts, others, numbers], axis=1).copy()

    has_score = runs[list(SCORES.values())].notna().any(axis=1)
    counts = (has_score | (runs["model"] != "")) & (runs["search"] == "")
    for cause, is_met in (
        ("it has no parameter model", runs["model"] != ""),
        ("it has no parameter corpus", runs["corpus"] != ""),
        ("its parameter protocol is neither masked nor unseen", runs["protocol"].isin(VIEWS)),
        ("it logged no CoNLL F1 that is a number", has_score),
    ):
        for run_id in runs.loc[counts & ~is_met, "run_id"]:
            warn(f"Run {run_id} is in no table: {cause}.")
        counts &= is_met
    return runs[counts].drop_duplicates(["owner", "run_key"], keep="last")


def _about(record: RunRecord) -> dict[str, object]:
    tags, short_id = record.tags, record.configuration_id
    threads, jobs = tags.get("threads", "?"), tags.get("concurrent_jobs", "1")
    return {
        "run_id": record.origin,
        "name": tags.get(NAME),
        "configuration": tags.get(CONFIGURATION, short_id),
        "configuration_id": short_id,
        "reference": record.is_reference,
        "owner": record.owner,
        "start_time": pd.Timestamp(record.start_time, unit="ms", tz="UTC"),
        "run_key": record.key,
        "hardware": tags.get("hardware", "an unknown machine"),
        "run_setup": f"{threads} thread(s) a run and {jobs} job(s) a study",
    }


def _models(configurations: dict[str, RunRecord], records: Sequence[RunRecord]) -> pd.DataFrame:
    """The columns that all seeds of a model share, given one run of each configuration."""
    winners = defaultdict(list)
    for best in best_trials(records):
        winners[best.trial.params.get("model")].append(best)
    rows, namesakes = {}, defaultdict(list)
    for short_id, run in configurations.items():
        params = run.params
        if "model" not in params or run.is_trial:
            continue
        trials = sum(best.trials for best in winners[params["model"]] if best.is_run_by(run))
        split = naming.split(params)
        task = {n: params.get(n, "") for n in ("corpus", "corpus_fingerprint", "split_fingerprint")}
        task |= {k: v for k, v in split.items() if k != "topics"}  # the fingerprint has the topics
        is_ours = params.get("notebook") in NOTEBOOKS and "profile" in params
        rows[short_id] = row = {
            "label": naming.label(params, tuned=trials > 0),
            "settings": naming.assignments(naming.settings(params)),
            "split": naming.assignments(
                {k: v for k, v in split.items() if k not in ("kind", "train_fraction")}
            ),
            "split_id": run_key(task)[:8],
            "trials": trials,
            "standard": is_ours and "code" not in params,
        }
        # A search chooses anew on each split. Any other label means one model on all of them.
        scope = row["split_id"] if trials else (params.get("corpus"), params.get("protocol"))
        namesakes[run.owner, row["label"], scope].append(short_id)
    for ids in namesakes.values():
        differing = _differing([configurations[short_id].params for short_id in ids])
        for short_id in ids:
            params = configurations[short_id].params
            if shown := {name: params[name] for name in differing if name in params}:
                rows[short_id]["label"] = f"{rows[short_id]['label']}, {naming.assignments(shown)}"
            if sender := configurations[short_id].tags.get(OWNER):
                rows[short_id]["label"] = f"{rows[short_id]['label']}, from {sender}"
    return pd.DataFrame(rows.values(), index=pd.Index(rows, dtype=str), columns=_OF_A_MODEL)


def _differing(models: list[dict[str, str]]) -> list[str]:
    """The params that tell these models apart. A file's hash counts where nothing else does."""
    names = sorted({name for params in models for name in params})
    names = [name for name in names if len({params.get(name) for params in models}) > 1]
    causes = [n for n in names if role_of(n) == "model" or n in ("code", "model_version")]

    def count(by: list[str]) -> int:
        return len({tuple(map(params.get, by)) for params in models})

    hashes = [name for name in names if name.endswith("_revision") or name == "inputs_fingerprint"]
    hashes = [name for name in hashes if role_of(name) != "data"]
    return causes + [name for name in hashes if count([*causes, name]) > count(causes)]


def _typed(column: pd.Series) -> pd.Series:
    """MLflow keeps every param as text."""
    if str(column.name).endswith(_TEXT_PARAMS):  # a hash may happen to read as a number
        return column
    if set(column.dropna().unique()) <= {"True", "False"}:
        return column.map({"True": True, "False": False})
    with suppress(ValueError):
        return pd.to_numeric(column)
    return column
