"""Weights of format version 1 mean something only beside the features that they were trained on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from coreflab.corpus import Corpus, Document, Mention, chain_numbers, load_corpus
from coreflab.corpus.tokens import tokenise
from coreflab.errors import CoreflabError
from coreflab.resolve import resolve
from coreflab.resolve.api import WEIGHTS
from coreflab.resolve.blocking import topic_blocks
from coreflab.resolve.model import Resolver

PINNED = Path(__file__).parents[1] / "fixtures" / "0.1.0" / "resolver_features.npz"


def outputs():
    """What `PINNED` holds. It was written by running this function on release 0.1.0."""
    resolver = Resolver.load(WEIGHTS / "fast.safetensors")
    documents = load_corpus("sample").documents[:10]
    spans = (0, 25), (31, 39), (48, 51), (60, 68)
    mentions = tuple(Mention((span,)) for span in spans)
    text = "World Health Organization sent 12 crews, said a WHO aide of 12 years."
    table = resolver.read(
        [*documents[:2], *documents[5:7], tokenise(Document("x", text, mentions))]
    )
    blocks = topic_blocks(table, np.zeros(5, np.int64))
    found = {kind: matrix for kind, _, matrix, _ in resolver.scorer.pair_features(table, blocks)}
    plain = Corpus(
        "c", tuple(replace(d, mentions=(), topic=None, annotated=None) for d in documents)
    )
    for name, source in (("marked", Corpus("c", documents)), ("plain", plain)):
        mentions = resolve(source, model=resolver, given="ignore").corpus.mentions()
        found[name] = np.array(chain_numbers(mentions))
        found[f"{name}_starts"] = np.array([item.mention.start for item in mentions])
    return found


def test_every_feature_and_every_chain_is_as_it_was_released():
    now, then = outputs(), np.load(PINNED)
    for kind in ("event", "entity"):
        np.testing.assert_allclose(now[kind], then[kind], atol=4e-3, rtol=2e-3)
    # Each feature is far from zero somewhere, so none can be dropped unnoticed.
    assert np.abs(np.vstack([then["event"], then["entity"]])).max(axis=0).min() > 0.05
    for name in ("marked", "marked_starts", "plain", "plain_starts"):
        assert now[name].tolist() == then[name].tolist()


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_weights_that_are_not_finite_are_refused(tmp_path, value):
    with safe_open(WEIGHTS / "fast.safetensors", "pt") as file:
        metadata, tensors = file.metadata(), load_file(WEIGHTS / "fast.safetensors")
    tensors["scorer.event.layers.0.bias"][3] = value
    save_file(tensors, tmp_path / "model", metadata=metadata)
    with pytest.raises(CoreflabError, match=r"scorer.event.layers.0.bias.*not finite"):
        Resolver.load(tmp_path / "model")
