from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from itertools import combinations, count

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.torch import load_file
from scipy.spatial.distance import squareform
from scipy.special import logit
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import kneighbors_graph
from transformers import AutoModel, AutoTokenizer

from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.models.mention_pair import CrossEncoder, NearestPairs, train_cross_encoder
from coreflab.models.mention_pair.examples import Examples
from coreflab.models.mention_pair.inputs import Sides
from coreflab.models.mention_pair.model import CrossEncoderScorer
from coreflab.models.weights import load_weights, save_weights, trainable_parameters
from tiny_encoders import MINI_LM, WIDTH, WINDOW, WORDS, mention, save_encoder

PACKAGE = "coreflab.models.mention_pair"
RATES = {"full": 0.005, "adapter": 0.03, "lora": 0.01}

SPANS = ["storm", "storm", "storm hit", "fire", "the fire", "vote", "deal", "took over"]
MENTIONS = [mention(f"the «{span}» {word}") for span, word in zip(SPANS, WORDS, strict=False)]
PAIRS = np.array(list(combinations(range(len(SPANS)), 2)))
LABELS = (PAIRS < 5).all(1)
LINKS, NON_LINKS = PAIRS[LABELS], PAIRS[~LABELS]


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    families = ["bert", "distilbert", "roberta", "xlm-roberta", "electra", "gpt2"]
    return {f: save_encoder(f, tmp_path_factory.mktemp(f), layers=2) for f in families}


@pytest.fixture(scope="module")
def bert(encoders):
    return encoders["bert"]


def train(model, mentions=MENTIONS, links=LINKS, **options):
    options = {"learning_rate": 0.01, "batch_size": 8, "min_updates": 9} | options
    return train_cross_encoder(model, mentions, links, NON_LINKS, **options)


def same_weights(one, other):
    one, other = one.state_dict(), other.state_dict()
    return one.keys() == other.keys() and all(torch.equal(one[k], other[k]) for k in one)


def interrupt(model, *, after, **options):
    """Press Ctrl-C in the forward pass that follows `after` updates."""
    passes = count()

    def hook(module, _):
        if module.training and next(passes) == after:
            raise KeyboardInterrupt

    model.register_forward_pre_hook(hook)
    with pytest.raises(KeyboardInterrupt):
        train(model, checkpoint_seconds=0, **options)


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "xlm-roberta", "electra"])
def test_batched_logits_equal_stock_transformers_on_each_pair(encoders, family):
    model = CrossEncoder(encoders[family])
    tokenizer = AutoTokenizer.from_pretrained(encoders[family])
    stock = AutoModel.from_pretrained(encoders[family])
    wanted = []
    for pair in PAIRS:
        texts = sorted(
            (f" {SPANS[number]}" for number in pair),
            key=lambda text: tokenizer.encode(text, add_special_tokens=False),
        )
        inputs = tokenizer(*texts, return_tensors="pt")
        no, yes = model.classifier.cpu()(stock(**inputs)[0][0, 0]).softmax(0).tolist()
        wanted.append(np.log(yes / no))
    assert_allclose(CrossEncoder(encoders[family]).scorer(MENTIONS).pairs(PAIRS), wanted, atol=1e-5)


def test_scores_are_symmetric_and_each_call_scores_each_distinct_input_once(bert):
    model, sizes = CrossEncoder(bert), []
    model.register_forward_hook(lambda module, arguments, logits: sizes.append(len(logits)))
    scorer = model.scorer(MENTIONS)
    logits = scorer.pairs(PAIRS)
    assert_array_equal(scorer.pairs(PAIRS[:, ::-1]), logits)
    assert sum(sizes) == 2 * len({frozenset((SPANS[a], SPANS[b])) for a, b in PAIRS})
    assert_array_equal(scorer.block(np.arange(len(SPANS)))[tuple(PAIRS.T)], logits)
    assert_allclose(model.scorer(MENTIONS[::-1]).pairs(len(SPANS) - 1 - PAIRS), logits)
    assert scorer.pairs(PAIRS[:0]).shape == (0,)


def read(model, item):
    [side] = model.format.sides([item]).pieces
    return model.format.tokenizer.decode(side).split()


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_a_sentence_has_each_part_of_its_span_marked(encoders, family):
    model = CrossEncoder(encoders[family], context="sentence")
    words = read(model, mention("the «took» town «over the» vote"))
    assert " ".join(words) == "the { took } town { over the } vote"


@pytest.mark.parametrize(("before", "after"), [(0, 90), (45, 45), (90, 0)])
def test_a_long_sentence_is_cut_around_its_span_with_a_warning(bert, before, after):
    model = CrossEncoder(bert, context="sentence")
    item = mention("town " * before + "«fire»" + " vote" * after)
    with pytest.warns(CoreflabWarning, match="1 mention.*sentence cut to 22"):
        words = read(model, item)
        logits = model.scorer([item]).pairs(np.array([[0, 0]]))
    assert len(words) == (WINDOW - 3) // 2
    assert "{ fire }" in " ".join(words)
    assert min(words.count("town"), 9) == min(before, 9)
    assert min(words.count("vote"), 9) == min(after, 9)
    assert np.isfinite(logits).all()


@pytest.mark.parametrize("family", ["bert", "roberta"])
@pytest.mark.filterwarnings("ignore:.*sentence cut")
def test_the_mentions_readout_adds_the_cosine_of_the_marked_pieces(encoders, family):
    mentions = [*MENTIONS[2:5], mention("town " * 45 + "«fire»" + " vote" * 45)]
    pairs = np.array(list(combinations(range(4), 2)))
    plain, model = (
        CrossEncoder(encoders[family], context="sentence", readout=readout)
        for readout in ("cls", "mentions")
    )
    stock, sides = AutoModel.from_pretrained(encoders[family]), model.format.sides(mentions)
    opening, closing = model.format.opening, model.format.closing
    cosines = []
    for inputs in sides.inputs(pairs):
        tensors = model.format.tensors(sides, inputs[None])
        ids, states = tensors["input_ids"][0].tolist(), stock(**tensors)[0][0]
        starts = [n for n in range(len(ids)) if ids[n : n + len(opening)] == opening]
        ends = [n for n in range(len(ids)) if ids[n - len(closing) : n] == closing]
        one, other = (states[a:b].mean(0) for a, b in zip(starts, ends, strict=True))
        cosines.append(torch.cosine_similarity(one, other, dim=0).item())
    added = model.scorer(mentions).pairs(pairs) - plain.scorer(mentions).pairs(pairs)
    assert_allclose(added, 10 * np.array(cosines) - 5, atol=1e-4)


@pytest.mark.parametrize(("size", "neighbours"), [(30, 3), (4, 5), (2, 1)])
def test_the_candidates_are_each_mentions_nearest_by_cosine(bert, size, neighbours):
    vectors = np.random.default_rng(size).normal(size=(size, 6))
    model = NearestPairs(CrossEncoder(bert), lambda _: vectors, neighbours=neighbours)
    graph = kneighbors_graph(vectors, min(neighbours, size - 1), metric="cosine").toarray()
    assert_array_equal(model.candidates([None] * size), np.argwhere(np.triu(graph + graph.T)))


def test_an_unread_pair_has_the_probability_of_its_likeliest_path(bert, monkeypatch):
    read = {(0, 1): 0.9, (0, 2): 0.1, (1, 2): 0.8, (2, 3): 0.5, (4, 5): 0.7}
    model = NearestPairs(CrossEncoder(bert), vectors=None)
    monkeypatch.setattr(model, "candidates", lambda _: np.array(list(read)))
    monkeypatch.setattr(CrossEncoderScorer, "pairs", lambda *_: logit(list(read.values())))
    wanted = read | {(0, 3): 0.9 * 0.8 * 0.5, (1, 3): 0.8 * 0.5}
    pairs = combinations(range(6), 2)
    scores = model.scores(MENTIONS[:6])
    assert_allclose(scores, squareform([wanted.get(pair, 0) for pair in pairs]) + np.eye(6))


def test_a_mention_that_is_alone_has_no_candidate(bert):
    model = NearestPairs(CrossEncoder(bert), lambda _: np.ones((1, 3)))
    assert model.candidates(MENTIONS[:1]).shape == (0, 2)
    assert model.scores(MENTIONS[:1]).shape == (1, 1)


@pytest.mark.parametrize("context", ["span", "sentence"])
def test_a_span_without_pieces_is_reported(bert, context):
    with pytest.warns(CoreflabWarning, match="no character that the tokenizer keeps"):
        assert read(CrossEncoder(bert, context=context), mention("the «\u200b» fire"))


pair_lists = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=60)


@given(pair_lists, pair_lists, st.integers(1, 9))
def test_an_epoch_has_every_pair_exactly_once(links, non_links, size):
    sides = Sides([(7,), (8, 9), (9,)], np.array([0, 0, 1, 2, 2]), [(0, 1), (0, 2), (0, 1)])
    examples = Examples.from_pairs(sides, links, non_links)
    seen = Counter()
    for batch in examples.batches(size, np.random.default_rng(0)):
        assert 0 < len(batch) <= size
        for n in batch:
            seen[*examples.inputs[n], examples.labels[n]] += 1
    labelled = [(pair, 1) for pair in links] + [(pair, 0) for pair in non_links]
    assert seen == Counter((*sorted(sides.of_mention[list(p)]), label) for p, label in labelled)


def test_batches_have_one_length_and_both_labels_and_come_in_no_order():
    lengths = np.tile([2, 3], 640)
    examples = Examples(np.zeros((1280, 2)), np.repeat([1, 0], 640), lengths)
    batches = examples.batches(64, np.random.default_rng(0))
    assert all(len(set(lengths[batch])) == 1 for batch in batches)
    assert all(0.25 < examples.labels[batch].mean() < 0.75 for batch in batches)
    assert np.count_nonzero(np.diff([lengths[batch[0]] for batch in batches])) > 3


@pytest.mark.parametrize("variant", RATES)
def test_a_variant_learns_and_its_trained_tensors_alone_bring_it_back(bert, variant, tmp_path):
    model = CrossEncoder(bert, variant=variant)
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    training = train(model, min_updates=80, batch_size=32, learning_rate=RATES[variant])
    logits = model.scorer(MENTIONS).pairs(PAIRS)
    assert np.mean(training.losses[-5:]) < 0.7 * np.mean(training.losses[:5])
    assert roc_auc_score(LABELS, logits) > 0.9

    save_weights(model, tmp_path / "weights.safetensors")
    saved = load_file(tmp_path / "weights.safetensors")
    changed = {name for name, now in model.state_dict().items() if (now != before[name]).any()}
    assert changed == set(saved)
    sizes = {"adapter": 2 * (5 * WIDTH + 2), "lora": 2 * 2 * 2 * 24 * WIDTH}
    size = sizes.get(variant, sum(t.numel() for t in model.transformer.parameters()))
    assert trainable_parameters(model) == size + 2 * WIDTH + 2
    fresh = CrossEncoder(bert, variant=variant, seed=1)
    load_weights(fresh, tmp_path / "weights.safetensors")
    assert_array_equal(fresh.scorer(MENTIONS).pairs(PAIRS), logits)


def test_one_seed_gives_one_result_whatever_the_chains_and_unused_validation(bert):
    models = [CrossEncoder(bert) for _ in range(3)]
    labelled = [replace(m, mention=replace(m.mention, chain="c")) for m in MENTIONS]
    state = torch.get_rng_state()
    train(models[0])
    assert torch.equal(torch.get_rng_state(), state)
    torch.rand(1)
    train(models[1], labelled, validation=(NON_LINKS, LINKS))
    train(models[2], seed=1)
    assert same_weights(models[0], models[1])
    assert not same_weights(models[0], models[2])


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_training_the_seen_rows_equals_training_the_whole_table(encoders, family, monkeypatch):
    quick, plain = CrossEncoder(encoders[family]), CrossEncoder(encoders[family])
    train(quick, learning_rate=1e-3)
    monkeypatch.setattr(f"{PACKAGE}.training.only_seen_rows", lambda *_: nullcontext())
    train(plain, learning_rate=1e-3)
    tables = [model.transformer.get_input_embeddings().weight for model in (quick, plain)]
    torch.testing.assert_close(*tables)
    assert_allclose(*(model.scorer(MENTIONS).pairs(PAIRS) for model in (quick, plain)), atol=1e-4)


@pytest.mark.parametrize(
    ("epochs", "min_updates", "updates", "last_epoch"), [(1, 0, 4, 1), (2, 5, 8, 2), (1, 9, 9, 3)]
)
def test_whole_epochs_or_the_least_number_of_updates(
    bert, epochs, min_updates, updates, last_epoch
):
    training = train(CrossEncoder(bert), epochs=epochs, min_updates=min_updates)
    assert (training.updates, training.best_epoch) == (updates, last_epoch)


def test_a_budget_of_updates_overrides_epochs_and_the_least_number(bert):
    assert train(CrossEncoder(bert), epochs=5, max_updates=3).updates == 3
    assert train(CrossEncoder(bert), max_updates=50).updates == 9


def test_early_stopping_keeps_the_best_epoch(bert):
    model = CrossEncoder(bert, context="sentence")
    training = train(model, epochs=30, patience=2, validation=(NON_LINKS, LINKS))
    scores = training.validation_ap
    assert training.best_epoch == np.argmax(scores) + 1 == len(scores) - 2 < 28
    kept = average_precision_score(~LABELS, model.scorer(MENTIONS).pairs(PAIRS))
    assert kept == pytest.approx(max(scores))
    assert kept > scores[-1]


@pytest.mark.parametrize("variant", RATES)
@pytest.mark.parametrize("stopping", [{}, {"patience": 5, "validation": (NON_LINKS, LINKS)}])
def test_an_interrupted_run_continues_to_the_same_bits(bert, variant, stopping, tmp_path):
    whole, resumed = (CrossEncoder(bert, variant=variant) for _ in range(2))
    wanted = train(whole, **stopping)
    for after in (4, 1):  # at the end of an epoch, then inside one
        interrupt(
            CrossEncoder(bert, variant=variant), after=after, checkpoints=tmp_path, **stopping
        )
    passes, heard = [], []
    resumed.register_forward_pre_hook(lambda module, _: passes.append(module.training))
    training = train(resumed, checkpoints=tmp_path, on_loss=heard.append, **stopping)
    assert heard == wanted.losses
    assert sum(passes) == 9 - 5
    assert same_weights(whole, resumed)
    assert min(training.earlier_seconds, training.earlier_cpu_seconds) > 0
    assert replace(training, earlier_seconds=0, earlier_cpu_seconds=0) == wanted

    again = CrossEncoder(bert, variant=variant)  # as after an interruption during scoring
    again.register_forward_pre_hook(lambda *_: pytest.fail("a finished training went on"))
    train(again, checkpoints=tmp_path, **stopping).discard_checkpoint()
    assert same_weights(whole, again)
    assert list(tmp_path.iterdir()) == []


def test_no_run_continues_from_the_checkpoint_of_another(bert, tmp_path):
    interrupt(CrossEncoder(bert), after=2, checkpoints=tmp_path)
    others = [
        train(CrossEncoder(bert), checkpoints=tmp_path, **options)
        for options in ({"seed": 1}, {"learning_rate": 0.02}, {"links": LINKS[1:]})
    ] + [
        train(CrossEncoder(bert, **options), checkpoints=tmp_path)
        for options in ({"seed": 1}, {"variant": "lora"}, {"context": "sentence"})
    ]
    others.append(train(CrossEncoder(bert, readout="mentions"), checkpoints=tmp_path))
    assert [training.earlier_seconds for training in others] == [0] * 7
    assert train(CrossEncoder(bert), checkpoints=tmp_path).earlier_seconds > 0


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-10], lambda data: data[:-4] + bytes([data[-4] ^ 1]) + data[-3:]],
    ids=["truncated", "one bit of one number"],
)
def test_a_damaged_checkpoint_starts_again_with_a_warning(bert, damage, tmp_path):
    interrupt(CrossEncoder(bert), after=2, checkpoints=tmp_path)
    [path] = tmp_path.rglob("*.safetensors")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(CoreflabWarning, match="damaged"):
        assert train(CrossEncoder(bert), checkpoints=tmp_path) == train(CrossEncoder(bert))


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_mixed_precision_tracks_full_precision_and_resumes(bert, precision, tmp_path, monkeypatch):
    """The GPU's code path, forced onto whatever device there is."""
    full = train(CrossEncoder(bert), learning_rate=1e-3)
    monkeypatch.setattr(f"{PACKAGE}.model.reduced_precision", lambda device: precision)
    mixed = train(CrossEncoder(bert), learning_rate=1e-3)
    assert mixed.losses != full.losses
    assert_allclose(mixed.losses, full.losses, atol=0.1)
    interrupt(CrossEncoder(bert), after=4, learning_rate=1e-3, checkpoints=tmp_path)
    assert (
        train(CrossEncoder(bert), learning_rate=1e-3, checkpoints=tmp_path).losses == mixed.losses
    )


@pytest.mark.parametrize("has_it", [True, False])
def test_a_cpu_uses_bfloat16_only_if_it_is_asked_to_and_has_it(bert, has_it, monkeypatch):
    monkeypatch.setattr(f"{PACKAGE}.model.default_device", lambda: torch.device("cpu"))
    monkeypatch.setattr(f"{PACKAGE}.model.cpu_has_bfloat16", lambda: has_it)
    full, mixed = (CrossEncoder(bert, bfloat16=b).scorer(MENTIONS).pairs(PAIRS) for b in (0, 1))
    assert np.array_equal(full, mixed) != has_it
    assert_allclose(mixed, full, atol=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rate": 1e30}, r"loss is (nan|inf) in update \d.*Lower learning_rate"),
        ({"learning_rate": 0}, "learning_rate is 0"),
        ({"batch_size": 0}, "batch_size is 0"),
        ({"patience": 1}, "validation links"),
        ({"links": LINKS[:0]}, "both links and non-links"),
        ({"links": LINKS.T}, r"\(n, 2\) array"),
        ({"links": LINKS - 1}, "names mention -1"),
        ({"mentions": MENTIONS[:7]}, "names mention 7"),
    ],
)
def test_training_that_cannot_work_is_a_clear_error(bert, options, message):
    with pytest.raises(CoreflabError, match=message):
        train(CrossEncoder(bert), **options)


def test_models_that_cannot_work_are_a_clear_error(encoders, bert):
    with pytest.raises(CoreflabError, match=r"no \[CLS\]"):
        CrossEncoder(encoders["gpt2"])
    with pytest.raises(CoreflabError, match="choose from full, adapter, lora"):
        CrossEncoder(bert, variant="distilled")
    broken = CrossEncoder(bert)
    torch.nn.init.constant_(broken.classifier.bias, torch.nan)
    with pytest.raises(CoreflabError, match="not finite"):
        broken.scorer(MENTIONS).pairs(PAIRS)


def test_a_real_encoder_learns_to_link_words_that_it_was_not_trained_on():
    chains = [
        "fire blaze flames inferno",
        "vote election ballot poll",
        "bought purchased acquired buying",
        "killed murdered slain killing",
        "earthquake quake tremor aftershock",
        "arrested detained arrest apprehended",
        "said told stated says",
        "won victory winning triumph",
    ]
    mentions = [mention(f"«{word}»") for chain in chains for word in chain.split()]
    pairs = np.array(list(combinations(range(len(mentions)), 2)))
    linked, known = pairs[:, 0] // 4 == pairs[:, 1] // 4, (pairs % 4 < 3).all(1)
    model = CrossEncoder(MINI_LM)
    links, non_links = pairs[linked & known].repeat(4, axis=0), pairs[~linked & known][::3]
    train_cross_encoder(
        model, mentions, links, non_links, learning_rate=2e-4, batch_size=16, min_updates=30
    )
    assert roc_auc_score(linked[~known], model.scorer(mentions).pairs(pairs[~known])) > 0.8
