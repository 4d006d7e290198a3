import json
from pathlib import Path

import pytest

from coreflab.parameters import role_of

REFERENCE_RUNS = Path(__file__).parents[2] / "mlruns" / "reference.jsonl"


def test_the_data_of_the_reference_runs_is_what_decides_their_split():
    runs = map(json.loads, REFERENCE_RUNS.read_text().splitlines())
    logged = {name for run in runs for name in run["params"]}
    assert {name for name in logged if role_of(name) == "data"} == {
        *("protocol", "corpus", "corpus_fingerprint", "language", "kind", "topics", "topic_limit"),
        *("holdout", "train_fraction", "score_on", "split_seed", "split_fingerprint"),
        *("mentions", "detector_revision", "test_corpus", "test_corpus_fingerprint"),
        "topics_revision",
    }


@pytest.mark.parametrize(
    "name", ["seed", "search", "notebook", "code", "model_version", "transfer", "encoder_revision"]
)
def test_bookkeeping(name):
    assert role_of(name) == "bookkeeping"


@pytest.mark.parametrize("name", ["model", "encoder", "profile", "pipeline", "my_own_dropout"])
def test_everything_else_is_a_setting_of_the_model(name):
    assert role_of(name) == "model"
