import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file
from transformers import AutoModel, AutoTokenizer

from coreflab.corpus.documents import Document, Mention, MentionInContext
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.features.contextual import mention_features
from coreflab.features.encoders import locate_encoder
from coreflab.features.pieces import PieceEncoder, split_into_pieces
from tiny_encoders import MINI_LM, WIDTH, WINDOW, WORDS, mention, save_encoder

FAMILIES = ["bert", "distilbert", "roberta", "xlm-roberta", "gpt2"]


@pytest.fixture(scope="module", params=FAMILIES)
def encoder(request, tmp_path_factory):
    return save_encoder(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="module")
def reader(encoder):
    return PieceEncoder(locate_encoder(encoder))


@pytest.fixture
def bert(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path / "home"))
    return save_encoder("bert", tmp_path / "bert")


def alone(encoder, text):
    """transformers' own encoding of one text, and its (positions, layers, width) states."""
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    if "GPT2" in type(tokenizer).__name__:
        tokenizer = AutoTokenizer.from_pretrained(encoder, add_bos_token=True)
    inputs = tokenizer(text, return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(encoder)(**inputs, output_hidden_states=True)
    return inputs, torch.stack(states.hidden_states, dim=2)[0].numpy()


def expected(encoder, item):
    inputs, states = alone(encoder, item.sentence)
    characters = (c for span in item.mention.spans for c in range(*span) if item.sentence[c] != " ")
    return states[sorted({inputs.char_to_token(c) for c in characters}), -4:].mean(0)


def test_batched_spans_equal_each_sentence_encoded_alone(encoder):
    marked = [
        "«storm» hit",
        "the «storming» of the town",
        "the storm«ing» of the town",
        "A firm «took» the town «over».",
        "the fire «hit the town», the vote",
    ]
    mentions = [mention(text) for text in marked]
    wanted = np.stack([expected(encoder, item) for item in mentions])
    last4 = mention_features(mentions, encoder, layers="last4")
    assert last4.dtype == np.float32
    assert_allclose(last4, wanted.reshape(len(mentions), 4 * WIDTH), atol=1e-5)
    assert_array_equal(mention_features(mentions, encoder), last4[:, -WIDTH:])


@given(
    words=st.lists(st.sampled_from(WORDS) | st.text("abéZ9", min_size=1), min_size=1),
    gap=st.sampled_from([" ", "  ", "\n", " 🌪 ", " \u200b "]),
    data=st.data(),
)
def test_the_pieces_of_a_word_spell_it(reader, words, gap, data):
    chosen = data.draw(st.integers(0, len(words) - 1))
    start = sum(len(word + gap) for word in words[:chosen])
    [pieces] = split_into_pieces(reader.tokenizer, [gap.join(words)])
    inside = pieces.covering([(start, start + len(words[chosen]))])
    assert reader.tokenizer.decode([pieces.ids[n] for n in inside]).strip() == words[chosen]


def test_the_names_of_special_pieces_stay_text(bert):
    tokenizer = locate_encoder(bert).load_tokenizer()
    [pieces] = split_into_pieces(tokenizer, ["the [SEP] vote"])
    assert tokenizer.sep_token_id not in pieces.ids


@pytest.mark.parametrize("extra", [0, 1, 30, 101])
def test_each_piece_of_a_long_text_has_its_vector_from_a_window_around_it(reader, extra):
    words = np.random.default_rng(0).choice(WORDS, reader.room + extra)
    [(_, pieces, vectors)] = reader.encode([" " + " ".join(words)])
    assert len(pieces.ids) == len(vectors) == len(words)
    seen = np.zeros(len(words), dtype=bool)
    for start in range(extra + 1):
        text = " " + " ".join(words[start : start + reader.room])
        ids = reader.tokenizer(text)["input_ids"]
        if len(ids) == reader.room:  # GPT-2's tokenizer leaves out the start piece
            ids = [reader.tokenizer.bos_token_id, *ids]
        with torch.no_grad():
            states = reader.model(torch.tensor([ids]))[0][0].numpy()
        assert len(states) == WINDOW
        inside = slice(start, start + reader.room)
        same = np.isclose(states[1:][: reader.room], vectors[inside, 0], atol=1e-5).all(1)
        margin = reader.room // 4
        same[: margin if start else 0] = False
        same[reader.room - (margin if start < extra else 0) :] = False
        seen[inside] |= same
    assert seen.all()


def test_mentions_far_beyond_the_window_differ_by_their_words(encoder):
    filler = "the town " * 100
    vectors = mention_features([mention(f"{filler}«{w}»") for w in ("fire", "vote")], encoder)
    assert np.linalg.norm(vectors[0] - vectors[1]) > 0.1


def test_a_mention_is_encoded_in_its_own_sentence(bert):
    document = Document("d", "the vote. the storm hit.", sentences=((0, 9), (10, 24)))
    inside = MentionInContext(document, Mention(((14, 19),)))
    wanted = expected(bert, mention("the «storm» hit."))[-1]
    assert_allclose(mention_features([inside], bert)[0], wanted, atol=1e-5)


def test_a_span_without_pieces_takes_its_neighbours_and_warns_every_time(bert):
    marked = ["the «\u200b» storm", "«the \u200b storm»", "«\u200b»", "hit «\u200b»"]
    for _ in range(2):
        with pytest.warns(CoreflabWarning, match=r"nothing of 3 mention.*u200b.* of d1"):
            vectors = mention_features([mention(text) for text in marked], bert)
        assert_array_equal(vectors[0], vectors[1])
        assert (np.linalg.norm(vectors, axis=1) > 1).all()


def test_each_sentence_is_encoded_once_for_both_layers_in_any_order(bert, monkeypatch):
    encoded, run = [], PieceEncoder._run
    monkeypatch.setattr(
        PieceEncoder, "_run", lambda self, batch, n: encoded.extend(batch) or run(self, batch, n)
    )
    mentions = [mention(text) for text in ("«the» storm", "the «storm»", "«fire»", "«fire»")]
    first = mention_features(mentions, bert)
    again = mention_features(mentions[::-1], bert, layers="last4")
    assert len(encoded) == 2
    assert_array_equal(again[::-1, -WIDTH:], first)


def test_other_text_other_spans_or_other_weights_miss_the_cache(bert):
    marked = ["the «storm» hit", "the «storm» hid", "«the storm» hit"]
    vectors = [mention_features([mention(text)], bert) for text in marked]
    save_encoder("bert", bert, seed=1)
    vectors.append(mention_features([mention(marked[0])], bert))
    assert len(np.unique(np.concatenate(vectors), axis=0)) == 4


def test_a_cache_hit_imports_neither_torch_nor_transformers(bert):
    script = f"""
import sys
from coreflab.corpus.documents import Document, Mention, MentionInContext
from coreflab.features.contextual import mention_features
mentions = [MentionInContext(Document("other", "the storm"), Mention(((4, 9),)))]
for layers in ("last", "sentence"):
    print(mention_features(mentions, {bert!r}, layers=layers).sum())
print({{"torch", "transformers", "sentence_transformers"}} & set(sys.modules))
"""
    mentions = [mention("the «storm»")]
    sums = [str(mention_features(mentions, bert, layers=x).sum()) for x in ("last", "sentence")]
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == [*sums, "set()"]


def test_requests_that_cannot_be_met(tmp_path):
    shallow, mentions = save_encoder("bert", tmp_path, layers=3), [mention("«fire»")]
    with pytest.raises(CoreflabError, match=r"needs four layers.* has 3"):
        mention_features(mentions, shallow, layers="last4")
    with pytest.raises(CoreflabError, match="choose from last, last4, sentence"):
        mention_features(mentions, shallow, layers="first")
    with pytest.raises(CoreflabError, match="no mentions"):
        mention_features([], shallow)


def configure(encoder, **modules):
    """Lay out sentence-transformers' files for the modules that follow the transformer."""
    listed = [{"path": "", "type": "sentence_transformers.models.Transformer"}]
    for number, (kind, config) in enumerate(modules.items(), start=1):
        folder = Path(encoder, f"{number}_{kind}")
        folder.mkdir()
        (folder / "config.json").write_text(json.dumps(config))
        listed.append({"path": folder.name, "type": f"sentence_transformers.models.{kind}"})
    Path(encoder, "modules.json").write_text(json.dumps(listed))


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        (None, lambda x: x.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
        ({"pooling_mode": "weightedmean"}, lambda x: np.array([1, 2, 3, 4]) @ x / 10),
        (
            {"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_max_tokens": True},
            lambda x: np.concatenate([x.max(0), x.sum(0) / 2]),
        ),
    ],
)
def test_sentences_are_pooled_as_configured(bert, pooling, pool):
    if pooling:
        configure(bert, Pooling={"word_embedding_dimension": WIDTH, **pooling})
    mentions = [mention("the «storm»"), mention("the «fire» hit the town"), mention("«the» storm")]
    vectors = mention_features(mentions, bert, layers="sentence")
    assert_allclose(vectors[0], pool(alone(bert, "the storm")[1][:, -1]), atol=1e-5)
    assert_array_equal(vectors[0], vectors[2])


def test_projection_and_normalisation_follow_the_pooling(bert):
    dense = {"activation_function": "torch.nn.modules.activation.Tanh"}
    dense |= {"in_features": WIDTH, "out_features": 8}
    pooling = {"embedding_dimension": WIDTH, "pooling_mode": "cls"}
    configure(bert, Pooling=pooling, Dense=dense, Normalize={})
    weight, bias = np.eye(8, WIDTH, dtype=np.float32), np.ones(8, np.float32)
    save_file({"linear.weight": weight, "linear.bias": bias}, f"{bert}/2_Dense/model.safetensors")
    wanted = np.tanh(alone(bert, "fire")[1][0, -1, :8] + 1)
    [vector] = mention_features([mention("«fire»")], bert, layers="sentence")
    assert_allclose(vector, wanted / np.linalg.norm(wanted), atol=1e-5)


def test_a_long_sentence_is_the_mean_of_its_windows_by_length(bert):
    settings = {"max_seq_length": 5, "do_lower_case": True}
    Path(bert, "sentence_bert_config.json").write_text(json.dumps(settings))
    first, second = (alone(bert, text)[1][:, -1].mean(0) for text in ("the storm hit", "town"))
    [vector] = mention_features([mention("The «storm» hit town")], bert, layers="sentence")
    assert_allclose(vector, (3 * first + second) / 4, atol=1e-5)


@pytest.mark.parametrize("modules", [{"LSTM": {}}, {"Pooling": {}}, {"Dense": {}}])
def test_a_sentence_module_is_never_skipped(bert, modules):
    configure(bert, **modules)
    with pytest.raises(CoreflabError, match="cannot apply"):
        mention_features([mention("«fire»")], bert, layers="sentence")


def test_a_real_encoder_finds_the_paraphrase():
    marked = [
        "A «blaze» destroyed the warehouse.",
        "The depot burned down in a «fire».",
        "Parliament held a «vote» on the budget.",
    ]
    mentions = [mention(text) for text in marked]
    sentences = mention_features(mentions, MINI_LM, layers="sentence")
    mean = alone(MINI_LM, mentions[0].sentence)[1][:, -1].mean(0)
    assert_allclose(sentences[0], mean / np.linalg.norm(mean), atol=1e-5)
    for vectors in (sentences, mention_features(mentions, MINI_LM)):
        assert vectors.shape == (3, 384)
        assert vectors[0] @ vectors[1] > 2 * abs(vectors[0] @ vectors[2])


@pytest.mark.parametrize("family", ["bert", "distilbert", "albert", "grouped albert"])
def test_depth_gives_the_lowest_layers(family, tmp_path):
    located = locate_encoder(save_encoder(family, tmp_path))
    [(_, _, whole)] = PieceEncoder(located).encode(["the storm hit"], layers=4)
    [(_, _, lowest)] = PieceEncoder(located, depth=2).encode(["the storm hit"], layers=4)
    assert whole.shape[1] == 4
    assert_allclose(lowest, whole[:, :2], atol=1e-6)
