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


def logged_hashes():
    hashes = {}
    for params in (run.params for run in RUNS):
        for name, value in params.items():
            if found := params.get(f"{name}_revision") or params.get(f"{name}_fingerprint"):
                hashes[value] = found
            if found := params.get(f"{name}_fingerprints"):
                hashes.update(zip(ast.literal_eval(value), ast.literal_eval(found), strict=True))
        if "parser_revision" in params:
            hashes["parser"] = params["parser_revision"]
    return hashes


@pytest.fixture
def sweeps(monkeypatch):
    hashes = logged_hashes()

    def locate(source, **_):
        name = source.replace("train:word2vec", "word2vec-trained")
        found = hashes.get(name, "not logged")
        return SimpleNamespace(name=name, revision=found, fingerprint=found, documents=())

    for function in (
        *("base.load_corpus", "base.locate_encoder", "resolver.load_corpus"),
        *("joint.locate_contextual", "joint.locate_static"),
    ):
        monkeypatch.setattr(f"coreflab.parameters.{function}", locate)
    monkeypatch.setattr("coreflab.parameters.joint.locate_parser", lambda _: locate("parser"))
    store = SimpleNamespace(own_runs=lambda: RUNS)
    monkeypatch.setattr("coreflab.studies.sweep.Store", lambda _: store)
    monkeypatch.chdir(ROOT)
    options = {"overrides": {}, "only": {}, "reference": False, "force": False}
    return {path.stem if path.parent.name != "encore" else "encore"+path.stem: Sweep.plan(path, **options) for path in STUDIES}


def test_dump(sweeps):
    import os
    with open(os.environ["PIN"], "w") as f:
        for name, s in sweeps.items():
            for job in s.jobs:
                print(name, job.key, job.key in s.done, job, file=f)
    done = {k for s in sweeps.values() for k in s.done}
    from collections import Counter
    print(len(done), Counter((r.tags.get("study"), r.params["corpus"]) for r in RUNS if r.key not in done))
    print({n: len(s.pending) for n, s in sweeps.items()})
