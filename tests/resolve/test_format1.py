"""Weights of format version 1 mean something only beside the features that they were trained on."""

from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from coreflab.corpus import Corpus, Document, Mention, MentionInContext, chain_numbers, load_corpus
from coreflab.corpus.tokens import tokenise
from coreflab.errors import CoreflabError
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.unseen.task import whole_part
from coreflab.features.contextual import mention_features
from coreflab.resolve import resolve
from coreflab.resolve.files import WEIGHTS
from coreflab.resolve.format1 import detector
from coreflab.resolve.format1.blocks import topic_blocks
from coreflab.resolve.format1.encoder import LAST
from coreflab.resolve.format1.passages import passages
from coreflab.resolve.loading import choose_resolver

PINNED = Path(__file__).parents[1] / "fixtures" / "0.1.0" / "resolver_features.npz"


@pytest.fixture(scope="module")
def fast():
    return choose_resolver("version1-fast")


@pytest.fixture(scope="module")
def stories():
    """Two look-alike stories of the sample, with their chains."""
    return Corpus("stories", load_corpus("sample").documents[:10])


def outputs(resolver):
    """What `PINNED` holds. It was written by running this function on release 0.1.0."""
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


def test_every_feature_and_every_chain_is_as_it_was_released(fast):
    now, then = outputs(fast), np.load(PINNED)
    for kind in ("event", "entity"):
        np.testing.assert_allclose(now[kind], then[kind], atol=4e-3, rtol=2e-3)
    # Each feature is far from zero somewhere, so none can be dropped unnoticed.
    assert np.abs(np.vstack([then["event"], then["entity"]])).max(axis=0).min() > 0.05
    for name in ("marked", "marked_starts", "plain", "plain_starts"):
        assert now[name].tolist() == then[name].tolist()


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_weights_that_are_not_finite_are_refused(tmp_path, value):
    with safe_open(WEIGHTS / "version1-fast.safetensors", "pt") as file:
        metadata, tensors = file.metadata(), load_file(WEIGHTS / "version1-fast.safetensors")
    tensors["scorer.event.layers.0.bias"][3] = value
    save_file(tensors, tmp_path / "model", metadata=metadata)
    with pytest.raises(CoreflabError, match=r"scorer.event.layers.0.bias.*not finite"):
        choose_resolver(tmp_path / "model")


def test_a_words_vector_is_that_of_a_mention_of_it(fast):
    document = tokenise(Document("d", "the storming  of the town, 🌪 twice"))
    (passage,) = passages(document)
    (states,) = fast.encoder.words([passage.for_encoder()])
    words = [MentionInContext(document, Mention((word,))) for word in document.tokens]
    expected = mention_features(words, fast.settings.encoder)
    np.testing.assert_allclose(states[:, LAST], expected, atol=5e-3)


@given(st.lists(st.sampled_from(["storm", "Hit.", "\n\n", "a " * 70]), min_size=1), st.data())
def test_passages_hold_each_word_once_and_each_mention_whole(words, data):
    text = " ".join(["First", *words])
    tokens = tokenise(Document("d", text)).tokens
    ends = st.lists(st.sampled_from(tokens), min_size=2, max_size=2).map(sorted)
    mentions = tuple(Mention(((a[0], b[1]),)) for a, b in data.draw(st.lists(ends, max_size=3)))
    found = list(passages(document := tokenise(Document("d", text, mentions))))
    assert tuple(word for passage in found for word in passage.words) == document.tokens
    assert sorted(n for passage in found for n in passage.mentions) == list(range(len(mentions)))
    for passage in found:
        assert passage.mentions or len(passage.words) <= 128
        for mention in (mentions[number] for number in passage.mentions):
            assert passage.span[0] <= mention.start and mention.end <= passage.span[1]


def test_the_taggers_path_is_the_best_of_all_paths():
    rng = np.random.default_rng(0)
    logits, steps = rng.normal(size=(4, 5)), rng.normal(size=(5, 5))

    def score(path):
        return sum(logits[range(4), path] + steps[(0, *path[:-1]), path])

    assert tuple(detector._best_tags(logits, steps)) == max(product(range(5), repeat=4), key=score)


def test_blocks_of_a_large_topic_find_most_of_what_all_pairs_do(fast, stories):
    documents = whole_part(stories).documents_to_resolve()
    table, topics = fast.read(documents), np.zeros(len(documents), np.int64)
    blocks = list(topic_blocks(table, topics, limit=100))
    assert max(map(len, blocks)) <= 50 < table.size / 2
    thresholds = fast.thresholds(table.mentions)
    exact, near = (fast.score(table, topics, limit=n).chains(thresholds) for n in (2000, 100))
    assert score_labels(exact, near).conll_f1 > 0.7
    first_round = {row: n for n, rows in reversed(list(enumerate(blocks))) for row in rows}
    pairs = combinations(range(table.size), 2)
    assert any(near[i] == near[j] and first_round[i] != first_round[j] for i, j in pairs)


@pytest.mark.filterwarnings("ignore:.* given chain")
@pytest.mark.parametrize("mode", ["keep", "across", "merge"])
def test_given_chains_stay_whole_and_merge_only_where_they_may(fast, stories, mode):
    def local(d):
        return replace(d, mentions=tuple(replace(m, chain=f"{d.id} {m.chain}") for m in d.mentions))

    source = Corpus("c", (*map(local, stories.documents), Document("plain", "A ferry sank.")))
    found = resolve(source, model=fast, given=mode).corpus.mentions()
    pairs = zip(source.mentions(), found, strict=False)
    moves = {(old.mention.chain, new.mention.chain) for old, new in pairs}
    before, after = map(set, zip(*moves, strict=True))
    assert len(moves) == len(before) and (after == before) == (mode == "keep")


@pytest.mark.parametrize("pipeline", ["exact_gae", "confident_gae"])
def test_a_file_may_name_a_pipeline_with_an_autoencoder(fast, stories, monkeypatch, pipeline):
    monkeypatch.setattr(fast.settings, "pipeline", pipeline)
    monkeypatch.setattr(fast.settings, "thresholds", {"event": 0.8, "entity": 0.8})
    key = chain_numbers(stories.mentions())
    found = chain_numbers(resolve(stories, model=fast, given="ignore").corpus.mentions())
    assert score_labels(key, found).conll_f1 > score_labels(key, range(len(key))).conll_f1 + 0.2
