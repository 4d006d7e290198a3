"""A finished run, back as the result that its notebook had."""

from pathlib import Path
from typing import Any

from coreflab.errors import CoreflabError
from coreflab.evaluation import masked, unseen
from coreflab.evaluation.predictions import Predictions
from coreflab.parameters import NOTEBOOKS, OWN_MODELS, Parameters
from coreflab.parameters.masked import MaskedParameters
from coreflab.parameters.unseen import UnseenParameters
from coreflab.tracking.records import SHORTENED, RunRecord
from coreflab.tracking.store import Store


def given_values(record: RunRecord, parameters: type[Parameters]) -> dict[str, Any]:
    """The values that would make this run again. Only the store that made it knows its paths."""
    if (given := record.given) is None:
        if shortened := [name for name, value in record.params.items() if SHORTENED in value]:
            raise CoreflabError(
                f"The {', '.join(shortened)} of run {record.origin} was too long to be exported. "
                "Use the store in which the run was made."
            )
        return parameters.from_logged(record.params)
    return {name: value for name, value in given.items() if name in parameters.model_fields}


def kept_predictions(run: RunRecord, store: Store) -> Predictions | None:
    """As `Store.predictions`, but also from the files that release 0.1.0 kept in their place."""
    if predictions := store.predictions(run):
        return predictions
    other_files = () if run.is_reference or run.is_trial else ("pairs.csv", "response.jsonl")
    if any(store.has_artifact(run, name) for name in other_files):
        return load_run(run.run_id, store=store).predictions()
    return None


def load_run(
    run_id: str,
    *,
    corpus: str | Path | None = None,
    test_corpus: str | Path | None = None,
    store: Store | None = None,
) -> masked.MaskedResult | unseen.UnseenResult:
    """A run's result, with its `key` and `response`. The run may be a reference run.

    The corpus is read and split again. Give `corpus` or `test_corpus` if that has moved, or
    if the run was imported.
    """
    store = store or Store()
    record = store.run(run_id)
    if (protocol := record.params.get("protocol")) not in OWN_MODELS or record.is_trial:
        raise CoreflabError(
            f"Run {run_id} scored no model on test data, so it has no result. `Store().frame()` "
            "has what it logged."
        )
    known = NOTEBOOKS.get(record.params.get("notebook", ""), OWN_MODELS[protocol])
    moved = {"corpus": corpus, "test_corpus": test_corpus}
    values = given_values(record, known) | {name: str(path) for name, path in moved.items() if path}
    if "model" in known.model_fields:  # also for the first resolver, which has no class any more
        values.setdefault("model", record.params["model"])
    parameters = known.checked(values)
    assert isinstance(parameters, MaskedParameters | UnseenParameters)
    data = parameters.load()
    if data.fingerprint != record.params.get("corpus_fingerprint", data.fingerprint):
        raise CoreflabError(
            f"The corpus {data.name} has changed since run {run_id}. Give the version that the "
            "run read: load_run(run_id, corpus=PATH)."
        )
    predictions = store.predictions(record)

    def fetch(name: str) -> Path:
        return store.artifact(record, name)

    params, metrics = record.params, record.metrics
    task = parameters.task(data)
    if isinstance(task, unseen.UnseenTask):
        return unseen.load_result(task, params, metrics, fetch, predictions)
    if store.has_artifact(record, "pairs.csv"):  # which has the scores too
        predictions = None
    return masked.load_result(task, params, metrics, fetch, predictions)
