"""Runs with made-up numbers or chains, for testing the store and the report."""

import itertools
from types import SimpleNamespace

import numpy as np

from coreflab.corpus import load_corpus
from coreflab.evaluation.unseen import evaluate, save_result
from coreflab.parameters import UnseenModelParameters
from coreflab.reports.graph_paper.published import ENCODERS, PUBLISHED
from coreflab.tracking import Comparer, RunRecord, scored_runs, start_run
from coreflab.tracking.frame import runs_frame
from coreflab.tracking.records import KEY, REFERENCE, SEARCH_METRIC, run_key

_CLOCK = itertools.count(1_700_000_000_000)
_NOTEBOOKS = {
    "gae": "04_gae",
    "vgae": "05_vgae",
    "mention_pair": "06_mention_pair",
    "chain_gae": "12_chain_gae",
}


def record(model="gae", score=0.5, *, reference=False, metrics=None, tags=None, **params):
    values = {
        "notebook": _NOTEBOOKS.get(model, "03_baselines"),
        "model": model,
        "corpus": "ecbplus",
        "corpus_fingerprint": "c0",
        "protocol": "masked",
        "profile": "cpu" if model == "mention_pair" else "full",
        "kind": "event",
        "language": "en",
        "train_fraction": 0.85,
        "split_seed": 0,
        "split_fingerprint": "s0",
        "seed": 0,
        **params,
    }
    values = {name: str(value) for name, value in values.items() if value is not None}
    time = next(_CLOCK)
    distances = {
        f"{which}_{distance}_distance_hard": 1.0
        for which in ("tp", "link")
        for distance in ("span", "normalised", "sentence")
    }
    return RunRecord(
        format_version=1,
        run_id=f"{time:032x}",
        experiment=f"{values['corpus']} masked",
        status="FINISHED",
        start_time=time,
        params=values,
        metrics={"conll_f1": score, "conll_f1_hard": score, **distances, **(metrics or {})},
        tags={KEY: run_key(values), REFERENCE: str(reference).lower(), **(tags or {})},
    )


def scored(records):
    """The frame that the report's queries take."""
    return scored_runs(runs_frame(list(records)))


def comparer(records=(), predictions=lambda record: None):
    """Over a store that has these runs, with the predictions that the function gives."""
    store = SimpleNamespace(runs=lambda: records, predictions=predictions)
    store.has_artifact = lambda record, name: False
    return Comparer(store)


def bounded(score, margin=0.002):
    """A score with its bootstrap bounds, in the hard and the graph view."""
    ends = {"": score, "_low": score - margin, "_high": score + margin}
    return {f"conll_f1{end}_{view}": ends[end] for end in ends for view in ("hard", "graph")}


def search(final, trials=4):
    """The trials of a search that chose the settings of the run `final`."""
    for number in range(trials):
        params = final.params | {"search": final.configuration_id}
        params |= {"learning_rate": f"{number}.5"} if number else {}
        yield final.model_copy(
            update={
                "run_id": f"{next(_CLOCK):032x}",
                "params": params,
                "metrics": {"validation_conll_f1_hard": 1 / (1 + number)},
                "tags": final.tags
                | {KEY: run_key(params), SEARCH_METRIC: "validation_conll_f1_hard"},
            }
        )


def paper_runs(score, fraction=0.85, metrics=lambda published: {}, seeds=(0,), **settings):
    """Runs of the graph paper's 15 models. `score` and `metrics` take the published model."""
    for p, seed in itertools.product(PUBLISHED.itertuples(), seeds):
        detail = {"variant" if p.model == "mention_pair" else "layers": p.detail or None}
        params = {"encoder": ENCODERS[p.encoder][0], "train_fraction": fraction, **detail}
        logged = bounded(score(p)) | metrics(p)
        yield record(p.model, score(p), metrics=logged, seed=seed, **params, **settings)


def log_unseen(model, error, **values):
    """A real run on the sample, whose response is the key with a share of the mentions moved."""
    parameters, corpus = UnseenModelParameters(model=model, **values), load_corpus("sample")
    task, rng = parameters.task(corpus), np.random.default_rng(parameters.seed)
    key = task.scored.key
    result = evaluate(np.where(rng.random(len(key)) < error, np.roll(key, 1), key), task)
    run = start_run(parameters, corpus, split=task.split.fingerprint)
    save_result(result, run.folder)
    run.finish(result.logged())
    return result
