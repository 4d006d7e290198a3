import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

from coreflab.corpus import Corpus, Document, Mention, load_corpus
from coreflab.corpus.documents import KINDS
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.unseen.scoring import Judge, score_unseen
from coreflab.evaluation.unseen.task import split_unseen
from coreflab.features.embeddings.families import embed_mentions
from coreflab.features.roles import EMPTY
from coreflab.models.joint import (
    JointModel,
    Schedule,
    joint_inputs,
    pair_scores,
    resolve,
    train_joint,
)
from coreflab.models.joint.inference import choose_thresholds, pairs_across
from coreflab.models.joint.inputs import start_chains
from coreflab.models.joint.training import training_pairs
from coreflab.models.weights import load_weights, save_weights

ORACLE = Path(__file__).parents[2] / "benchmarks" / "joint_direct.py"
direct = SimpleNamespace(**runpy.run_path(str(ORACLE)))

QUICK = Schedule(
    epochs=2, learning_rate=0.003, batch_size=512, thresholds=(0.2, 0.35, 0.5, 0.65, 0.8)
)


@pytest.fixture(scope="module")
def split():
    return split_unseen(load_corpus("sample"), topics="gold")


def inputs_of(mentions, topics=None, *, contextual=6, static=4, **options):
    """Each string has its own random vectors, and each contextual one some noise."""
    vectors = embed_mentions(mentions, contextual=None, static=None)
    rngs = (np.random.default_rng(list(string.lower().encode())) for string in vectors.strings)
    drawn = np.array([rng.normal(size=contextual + static) for rng in rngs])
    drawn[:, :contextual] += np.random.default_rng(0).normal(0, 0.1, (len(drawn), contextual))
    vectors = replace(vectors, contextual=drawn[:, :contextual], static=drawn[:, contextual:])
    topics = np.zeros(len(mentions), np.int64) if topics is None else topics
    return joint_inputs(mentions, topics, vectors.standardised(slice(None)), **options)


@pytest.fixture(scope="module")
def few(split):
    """The mentions of three documents about one story."""
    chosen = [d for d in split.dev.documents if d.topic == split.dev.documents[0].topic][:3]
    return Corpus("few", tuple(chosen)).mentions()


def train(split, *, schedule=QUICK, judge=None, seed=0, **options):
    model = JointModel(6, 16, width=16, cosine=True, seed=seed, **options)
    parts = split.train, split.dev
    inputs, dev = (inputs_of(part.mentions, part.topics, static=16) for part in parts)
    judge = judge or Judge(split.dev, "conll")
    history = train_joint(model, inputs, split.train.key, dev, judge, schedule=schedule, seed=seed)
    return model, history


@pytest.fixture(scope="module")
def trained(split):
    return train(split, schedule=replace(QUICK, epochs=6, averaging=0.5, link_weighting=0.5))


@pytest.mark.parametrize(
    ("widths", "characters", "inputs", "parameters"),
    [
        ((1024, 300), True, 8522, 54_481_147),
        ((0, 0), True, 950, 678_301),
        ((0, 0), False, 200, 30_301),
    ],
)
def test_sizes_at_the_papers_dimensions(widths, characters, inputs, parameters):
    with torch.device("meta"):
        model = JointModel(*widths, characters=characters)
    for kind in KINDS:
        assert (model[kind].first.in_features, model[kind].scorer_parameters) == (
            inputs,
            parameters,
        )


@pytest.mark.parametrize("cosine", [False, True])
@pytest.mark.parametrize(
    ("contextual", "static", "characters"),
    [(6, 4, True), (0, 0, True), (6, 0, False), (0, 0, False)],
)
def test_scores_and_gradients_equal_the_direct_form(few, contextual, static, characters, cosine):
    inputs = inputs_of(few, contextual=contextual, static=static)
    model = JointModel(contextual, static, characters=characters, width=8, cosine=cosine)
    rng = np.random.default_rng(0)
    chains = {kind: rng.integers(5, size=len(inputs[kind])) for kind in KINDS}
    for kind in KINDS:
        pairs = rng.integers(len(inputs[kind]), size=(40, 2))
        ours = model[kind](inputs[kind], model.roles(inputs, chains, kind), pairs)
        theirs = direct.DirectScorer(model, inputs, chains, kind).logits(pairs.tolist())
        torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
        gradients = [
            torch.autograd.grad(logits.sum(), list(model.parameters()), allow_unused=True)
            for logits in (ours, theirs)
        ]
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
        for (name, _), gradient in zip(model.named_parameters(), gradients[0], strict=True):
            assert (gradient is not None and bool(gradient.any())) == name.startswith(kind), name


def test_chains_equal_the_direct_form(few, trained):
    model, inputs, thresholds = trained[0], inputs_of(few, static=16), [0.6, 0.6, 0.3, 0.3]
    expected = direct.resolve_topic(model, inputs, thresholds)
    response = resolve(model, inputs, thresholds)
    for kind, mentions in inputs.items():
        assert 1 < len(set(expected[kind])) < len(set(mentions.start))
        assert adjusted_rand_score(expected[kind], response[mentions.rows]) == 1


@pytest.mark.parametrize("joint", [True, False])
def test_merging_two_entity_chains_changes_an_event_pairs_score(few, joint):
    inputs, model = inputs_of(few), JointModel(6, 4, width=32, joint=joint)
    before = start_chains(inputs)
    agents = inputs["event"].fillers[:, 0]
    pair = np.flatnonzero(agents != EMPTY)[[0, -1]]
    one, other = before["entity"][agents[pair]]
    assert one != other
    after = before | {"entity": np.where(before["entity"] == other, one, before["entity"])}
    first, second = (
        model.event(inputs["event"], model.roles(inputs, chains, "event"), pair[None]).item()
        for chains in (before, after)
    )
    assert (abs(first - second) > 1e-4) == joint


def test_two_events_of_one_sentence_can_be_kept_apart(few):
    inputs, alone = inputs_of(few), np.arange(len(few))
    models = (JointModel(6, 4, width=8, link_in_sentence=allowed) for allowed in (True, False))
    (pairs, free), (_, apart) = (pair_scores(model, inputs, alone, "event") for model in models)
    places = [(item.document.id, item.sentence) for item in few]
    together = np.array([places[i] == places[j] for i, j in pairs])
    assert together.any() and free.all() and np.array_equal(apart, free * ~together)


def test_the_lstm_reads_each_string_once_in_a_batch(few):
    inputs, model, read = inputs_of(few), JointModel(6, 4, width=8), []
    model.entity.characters.lstm.register_forward_hook(lambda _, x, __: read.append(len(x[0])))
    roles, entities = model.roles(inputs, start_chains(inputs), "entity"), inputs["entity"]
    model.entity(entities, roles, pairs_across(np.arange(len(entities))))
    assert sum(read) == len(set(entities.strings))


def test_chains_stay_inside_topics_and_kinds_in_any_order(split, trained):
    (model, history), part = trained, split.test
    inputs = inputs_of(part.mentions, part.topics, static=16, contextual=6)
    everything = resolve(model, inputs, [0] * 4)
    places = {(item.mention.kind, t) for item, t in zip(part.mentions, part.topics, strict=True)}
    assert len(set(everything)) == len(places)

    response = resolve(model, inputs, history.thresholds)
    pairs, scores = pair_scores(model, inputs, response, "event")
    assert np.isin(pairs, part.of_kind("event")).all() and len(pairs) == len(scores)
    assert (part.topics[pairs[:, 0]] == part.topics[pairs[:, 1]]).all()
    roles, pair = model.roles(inputs, start_chains(inputs), "event"), np.array([[0, 9], [9, 0]])
    torch.testing.assert_close(*model.event(inputs["event"], roles, pair, both_orders=True))


def test_training_beats_the_untrained_model_on_new_topics(split, trained):
    (model, history), part = trained, split.test
    inputs = inputs_of(part.mentions, part.topics, static=16)
    untrained = JointModel(6, 16, width=16, cosine=True)
    after, before = (
        score_unseen(part, resolve(m, inputs, history.thresholds)) for m in (model, untrained)
    )
    assert history.losses[-1] < history.losses[0]
    for metric in ("conll_f1", "entity_conll_f1"):
        assert after[metric] > before[metric] + 0.05


def test_saved_weights_give_the_same_chains(few, trained, tmp_path):
    (model, history), inputs = trained, inputs_of(few, static=16)
    save_weights(model, tmp_path / "weights.safetensors")
    loaded = JointModel(6, 16, width=16, cosine=True, seed=1)
    load_weights(loaded, tmp_path / "weights.safetensors")
    np.testing.assert_array_equal(
        *(resolve(m, inputs, history.thresholds) for m in (model, loaded))
    )


def test_each_scorer_keeps_its_own_best_epoch(split):
    schedule = replace(QUICK, epochs=9, patience=2, thresholds=(0.5,))
    options = {"schedule": schedule, "joint": False, "characters": False}
    # Entities, then events, in each epoch; the last two are for choosing the final thresholds.
    script = iter([0.9, 0.1, 0.5, 0.8, 0.5, 0.7, 0.5, 0.8, 0, 0])
    model, history = train(split, judge=lambda *_: next(script), **options)
    assert history.best_epochs == {"entity": 1, "event": 2} and len(history.losses) == 4
    for kind, epochs in history.best_epochs.items():
        rising = iter(range(99))
        options["schedule"] = replace(schedule, epochs=epochs)
        stopped, _ = train(split, judge=lambda *_: next(rising), **options)  # noqa: B023
        torch.testing.assert_close(model[kind].state_dict(), stopped[kind].state_dict())


def test_the_seed_alone_decides_a_run(split):
    options = {"schedule": replace(QUICK, epochs=1), "characters": False}
    first, again, other = (train(split, seed=seed, **options)[1].losses for seed in (0, 0, 1))
    assert first == again != other


def test_dev_scores_are_those_of_resolving_with_the_chosen_thresholds(split, trained):
    (model, history), dev = trained, inputs_of(split.dev.mentions, split.dev.topics, static=16)
    metrics = score_unseen(split.dev, resolve(model, dev, history.thresholds))
    assert history.final_dev_scores == {
        "event": metrics["conll_f1"],
        "entity": metrics["entity_conll_f1"],
    }
    assert choose_thresholds(model, dev, lambda *_: 1, (0.9, 0.1, 0.5))[0] == [0.5] * 4


def test_thinning_keeps_every_link_between_current_chains():
    gold, current = np.repeat([0, 1, 2, 3], 5), np.array([0, *range(19)])
    schedule = Schedule(negatives_per_mention=2)
    pairs, linked, weights = training_pairs(current, gold, schedule, np.random.default_rng(0))
    assert (linked.sum(), (~linked).sum(), len(np.unique(np.sort(pairs), axis=0))) == (39, 40, 79)
    assert (linked == (gold[pairs[:, 0]] == gold[pairs[:, 1]])).all() and (weights == 1).all()


@pytest.mark.parametrize(
    ("entity_start", "expected"),
    [("string_match", [0, 0, 1, 2, 3, 4, 5, 6]), ("gold", [0, 0, 0, 0, 1, 1, 1, 1])],
)
def test_entities_start_as_chains_inside_a_document(entity_start, expected):
    def document(name, text):
        spans = (0, 9), (10, 17), (18, 20), (21, 23)
        return Document(name, text, tuple(Mention((span,), chain="c") for span in spans))

    documents = document("a", "The mayor a Mayor he he"), document("b", "The mayor a baker he he")
    inputs = inputs_of(Corpus("c", documents).mentions(), entity_start=entity_start)
    assert inputs["entity"].start.tolist() == expected


def test_inference_reads_no_label(few, trained):
    blind = [replace(item, mention=replace(item.mention, chain=None)) for item in few]
    model, history = trained
    responses = (resolve(model, inputs_of(m, static=16), history.thresholds) for m in (few, blind))
    np.testing.assert_array_equal(*responses)


@pytest.mark.parametrize(("kind", "missing"), [("event", "no entities"), ("entity", "no events")])
def test_a_corpus_of_one_kind_trains(kind, missing):
    documents = tuple(
        replace(d, mentions=tuple(m for m in d.mentions if m.kind == kind))
        for d in load_corpus("sample").documents
    )
    split = split_unseen(Corpus("half", documents))
    with pytest.warns(CoreflabWarning, match=missing):
        model, history = train(split)
    response = resolve(model, inputs_of(split.test.mentions, static=16), history.thresholds)
    assert 1 < len(set(response)) < len(response)
    assert list(history.best_epochs) == list(history.final_dev_scores) == [kind]


def test_a_diverging_run_says_so(split):
    with pytest.raises(CoreflabError, match="lower learning_rate"):
        train(split, schedule=replace(QUICK, learning_rate=1e30))
