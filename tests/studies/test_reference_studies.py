"""The studies in params/ still plan the reference runs, key for key.

Corpora and embeddings are not read. Each stands in with the hash that the reference runs logged.
"""

import ast
from pathlib import Path
from types import SimpleNamespace

import pytest

from coreflab.studies.sweep import Sweep
from coreflab.tracking.records import read_records

ROOT = Path(__file__).parents[2]
RUNS = read_records(ROOT / "mlruns" / "reference.jsonl")
STUDIES = [p for p in sorted(ROOT.glob("params/*/*.yaml")) if p.parent.name != "single"]


def logged_hashes(runs):
    hashes = {}
    for params in (run.params for run in runs):
        for name, value in params.items():
            if found := params.get(f"{name}_revision") or params.get(f"{name}_fingerprint"):
                hashes[value] = found
            if found := params.get(f"{name}_fingerprints"):
                hashes.update(zip(ast.literal_eval(value), ast.literal_eval(found), strict=True))
        if "parser_revision" in params:
            hashes["parser"] = params["parser_revision"]
    return hashes


@pytest.fixture
def hashes(monkeypatch):
    """The hash that stands in for each name. The test fills it."""
    hashes = {}

    def locate(source, **_):
        name = source.replace("train:word2vec", "word2vec-trained")
        found = hashes.get(name, "not logged")
        return SimpleNamespace(name=name, revision=found, fingerprint=found, documents=())

    for function in (
        *("base.load_corpus", "base.locate_encoder", "resolver.load_corpus", "unseen.load_corpus"),
        *("joint.locate_contextual", "joint.locate_static", "weights_file.locate_encoder"),
    ):
        monkeypatch.setattr(f"coreflab.parameters.{function}", locate)
    monkeypatch.setattr("coreflab.parameters.joint.locate_parser", lambda _: locate("parser"))
    store = SimpleNamespace(own_runs=lambda: RUNS)
    monkeypatch.setattr("coreflab.studies.sweep.Store", lambda _: store)
    monkeypatch.chdir(ROOT)
    return hashes


def test_the_studies_call_every_reference_run_done(hashes):
    plans = [(path, {}) for path in STUDIES]
    other_splits = ROOT / "params/ecb/chain_gae_other_splits.yaml"
    for values in ({"corpus": ["gvc_dev"]}, {"kind": ["entity"]}):  # as that file's comment says
        plans.append((other_splits, {"split_seed": [0], **values}))
    done = set()
    # MiniLM has had two revisions on the hub, with equal weights. The last run's stands in.
    by_revision = sorted(RUNS, key=lambda run: run.params.get("encoder_revision", ""))
    for runs in (by_revision, by_revision[::-1]):
        hashes.update(logged_hashes(runs))
        done |= {key for path, values in plans for key in Sweep.plan(path, overrides=values).done}
    # The first resolver can no longer be trained, so no study plans its runs.
    assert [run.params["model"] for run in RUNS if run.key not in done] == ["resolver"] * 4
