"""The default resolver's tuned layers, with its shipped weights and its real encoder."""

import json
import pickle
from copy import copy
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logit

from coreflab.corpus import Corpus, Document, Mention, read_corpus
from coreflab.errors import CoreflabError
from coreflab.models.weights import read_tensors, write_tensors
from coreflab.resolve import resolve
from coreflab.resolve.files import WEIGHTS
from coreflab.resolve.loading import choose_resolver
from resolved import chain_of, places

CASES = Path(__file__).parent / "cases"
ARTICLES = read_corpus(CASES / "lookalikes.jsonl")


@pytest.fixture(scope="module")
def default():
    return choose_resolver(None)


def failed_checks(resolver):
    """The pairs that should be the `same`, or `different`, and are not."""
    found = resolve(ARTICLES, model=resolver, cache=False).corpus

    def is_linked(pair):
        one, other = (chain_of(found, *place.split(": ", 1)) for place in pair)
        return one == other

    checks = json.loads((CASES / "lookalikes.checks.json").read_text())
    return {
        verdict: [pair for pair in pairs if is_linked(pair) != (verdict == "same")]
        for verdict, pairs in checks.items()
    }


def test_look_alike_reports_stay_apart_which_the_tuned_layers_alone_would_merge(
    default, monkeypatch
):
    failed = failed_checks(default)
    assert len(failed["different"]) <= 1 and len(failed["same"]) <= 3
    monkeypatch.setattr(default.linker, "most_tuned_gain", np.inf)
    assert len(failed_checks(default)["different"]) > len(failed["different"])


def test_the_tuned_layers_lower_a_score_freely_and_raise_it_only_so_far(default):
    story = [default.analyser()(document) for document in ARTICLES.documents[:4]]
    count = sum(len(analysis.wanted.mentions) for analysis in story)
    candidates = default.candidates(story, np.arange(count))
    features_only = copy(default.linker)
    features_only.tuned_share = 0
    both, features = (
        linker.score(candidates).totals.toarray() for linker in (default.linker, features_only)
    )
    is_scored = (np.minimum(both, features) > 0.05) & (np.maximum(both, features) < 0.95)
    gains = logit(both[is_scored].astype(float)) - logit(features[is_scored].astype(float))
    assert gains.max() == pytest.approx(1, abs=0.05) and gains.min() < -1.1


def test_a_copy_for_a_worker_and_a_cached_reading_give_the_same_chains(default, tmp_path):
    articles = Corpus("two", ARTICLES.documents[:2])
    first, cached = (resolve(articles, model=default, cache=tmp_path / "c.jsonl") for _ in range(2))
    sent = pickle.dumps(default)
    assert len(sent) < 30e6  # the encoder's layers stay behind
    elsewhere = resolve(articles, model=pickle.loads(sent), cache=False)
    assert places(first.corpus) == places(cached.corpus) == places(elsewhere.corpus)


@pytest.mark.parametrize(
    "documents",
    [
        [Document("a", "")],
        [Document("a", "..."), Document("b", "Rain fell.")],
        [Document("a", "Rain fell.", (Mention(((5, 9),), "event"),))],
        [Document("a", "Ana sang.", (Mention(((0, 3),)), Mention(((4, 8),), "event")))],
    ],
)
def test_stories_with_no_pair_to_score_resolve(default, documents):
    result = resolve(Corpus("c", tuple(documents)), model=default, topics="none", language="en")
    assert all(len(chain) == 1 for chain in result.chains())
    assert len(result.corpus.documents) == len(documents)


@pytest.mark.parametrize(
    ("change", "message"), [({"layers": 3}, "damaged"), ({"rank": -1}, "Cannot read the resolver")]
)
def test_a_file_whose_tuning_was_edited_is_refused(tmp_path, change, message):
    tensors, metadata = read_tensors(WEIGHTS / "english.safetensors", "the resolver")
    settings = json.loads(metadata["resolver"])
    settings["tuning"] |= change
    write_tensors(tensors, tmp_path / "model", metadata | {"resolver": json.dumps(settings)})
    with pytest.raises(CoreflabError, match=message):
        resolve(["Rain fell on Monday."], model=tmp_path / "model", language="en")
