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
from coreflab.corpus.relabelling import with_chains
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
    resolver_chains,
    train_joint,
    training,
)
from coreflab.models.joint.inference import choose_thresholds, pairs_across
from coreflab.models.joint.inputs import start_chains
from coreflab.models.joint.training import training_pairs
from coreflab.models.weights import load_weights, save_weights
from coreflab.reports.embedding_paper.published import ACROSS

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


def train(split, *, schedule=QUICK, judge=None, seed=0, saving=None, **options):
    model = JointModel(6, 16, width=16, cosine=True, seed=seed, **options)
    parts = split.train, split.dev
    inputs, dev = (inputs_of(part.mentions, part.topics, static=16) for part in parts)
    judge = judge or Judge(split.dev, "conll")
    history = train_joint(
        model, inputs, split.train.key, dev, judge, schedule=schedule, seed=seed, **saving or {}
    )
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


def test_the_reports_sizes_are_those_of_the_networks():
    for published in ACROSS.values():
        widths = 1024 if published.contextual else 0, 300 if published.static else 0
        with torch.device("meta"):
            model = JointModel(*widths, characters=published.characters)
        assert model.event.scorer_parameters == published.size


@pytest.mark.parametrize("batch", [8, 40], ids=["small batch", "large batch"])
@pytest.mark.parametrize(
    ("contextual", "static", "options"),
    [
        (6, 4, {}),
        (6, 4, {"cosine": True}),
        (6, 4, {"cosine": True, "disjoint": True}),
        (0, 0, {}),
        (6, 0, {"characters": False, "cosine": True}),
        (0, 0, {"characters": False}),
    ],
)
def test_scores_and_gradients_equal_the_direct_form(few, contextual, static, options, batch):
    inputs = inputs_of(few, contextual=contextual, static=static)
    model = JointModel(contextual, static, width=8, **options)
    rng = np.random.default_rng(0)
    chains = {kind: rng.integers(5, size=len(inputs[kind])) for kind in KINDS}
    for kind in KINDS:
        pairs = rng.integers(len(inputs[kind]), size=(batch, 2))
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


def test_the_disjoint_model_is_blind_to_the_roles(few):
    inputs = inputs_of(few)
    no_roles = {k: replace(m, fillers=np.full_like(m.fillers, EMPTY)) for k, m in inputs.items()}
    for options, is_blind in (({"disjoint": True}, True), ({"joint": False}, False)):
        model = JointModel(6, 4, width=8, **options)
        scores = [
            pair_scores(model, i, np.arange(len(few)), "event")[1] for i in (inputs, no_roles)
        ]
        assert np.array_equal(*scores) == is_blind and model.passes == ("entity", "event")
    assert JointModel(6, 4, width=8, disjoint=True).event.first.in_features == 3 * (6 + 4 + 50)
    with pytest.raises(CoreflabError, match="has no input"):
        JointModel(0, 0, characters=False, disjoint=True)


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


@pytest.mark.parametrize(
    ("second_epoch", "final"),
    [([0.6, 0.7], [0.6, 0.7]), ([0.1, 0.2], [0.4, 0.5]), ([0.1, 0.7], [0.8, 0.9])],
    ids=["both improve", "neither improves", "one improves"],
)
def test_dev_is_resolved_again_only_for_scorers_of_different_epochs(split, second_epoch, final):
    script = iter([0.4, 0.5, *second_epoch, 0.8, 0.9])  # entities, and then events
    schedule = replace(QUICK, epochs=2, thresholds=(0.5,), negatives_per_mention=1)
    options = {"schedule": schedule, "disjoint": True, "characters": False}
    _, history = train(split, judge=lambda *_: next(script), **options)
    assert [history.final_dev_scores[kind] for kind in ("entity", "event")] == final


def test_the_seed_alone_decides_a_run(split):
    options = {"schedule": replace(QUICK, epochs=1), "characters": False}
    first, again, other = (train(split, seed=seed, **options)[1].losses for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(("averaging", "batch_size"), [(0.0, 32), (0.5, 512)])
def test_a_killed_run_goes_on_to_the_very_same_result(averaging, batch_size, tmp_path, monkeypatch):
    split = split_unseen(load_corpus("sample"), topics="gold", topic_limit=2)
    topics = len(set(split.train.topics))
    schedule = replace(QUICK, averaging=averaging, batch_size=batch_size, negatives_per_mention=1)
    options = {"schedule": schedule}
    whole_model, whole = train(split, **options)

    trained_topics, train_topic = [], training._train_topic

    def killed_in_the_second_epoch(*arguments):
        trained_topics.append(train_topic(*arguments))
        if len(trained_topics) == topics + 2:
            raise KeyboardInterrupt
        return trained_topics[-1]

    monkeypatch.setattr(training, "_train_topic", killed_in_the_second_epoch)
    streamed, saving = [], {"checkpoints": tmp_path, "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        train(split, saving=saving, **options)
    model, history = train(split, saving=saving | {"on_loss": streamed.append}, **options)

    assert len(trained_topics) == 2 * topics + 1  # only the interrupted topic was repeated
    torch.testing.assert_close(model.state_dict(), whole_model.state_dict(), rtol=0, atol=0)
    assert history.curves() == whole.curves() and streamed == whole.losses
    untimed = {"epoch_seconds": 0}
    assert history.metrics() | untimed == whole.metrics() | untimed
    assert history.earlier_cpu_seconds > 0 == whole.earlier_cpu_seconds
    history.discard_checkpoint()
    assert not list(tmp_path.iterdir())


def test_no_run_goes_on_from_the_checkpoint_of_another(tmp_path):
    split = split_unseen(load_corpus("sample"), topics="gold", topic_limit=1)
    options = {"characters": False, "saving": {"checkpoints": tmp_path, "checkpoint_seconds": 0}}
    options["schedule"] = replace(QUICK, epochs=1)
    changes = [{}, {"link_in_sentence": False}, {"judge": Judge(split.dev, "bcub")}, {"seed": 1}]
    histories = [train(split, **options | change)[1] for change in [*changes, {}]]
    assert [history.earlier_seconds > 0 for history in histories] == [False] * 4 + [True]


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
    [
        ("string_match", [0, 0, 1, 2, 3, 4, 5, 6]),
        ("gold", [0, 0, 0, 0, 1, 1, 1, 1]),
        (np.array([7, 3, 7, 3, 3, 5, 5, 3]), [0, 1, 0, 1, 2, 3, 3, 2]),
    ],
)
def test_entities_start_as_chains_inside_a_document(entity_start, expected):
    def document(name, text):
        spans = (0, 9), (10, 17), (18, 20), (21, 23)
        return Document(name, text, tuple(Mention((span,), chain="c") for span in spans))

    documents = document("a", "The mayor a Mayor he he"), document("b", "The mayor a baker he he")
    inputs = inputs_of(Corpus("c", documents).mentions(), entity_start=entity_start)
    assert inputs["entity"].start.tolist() == expected


def test_a_start_that_the_model_lacks_is_refused(few):
    with pytest.raises(CoreflabError, match="cannot start entities from 'resolver'"):
        inputs_of(few, entity_start="resolver")


def test_the_resolver_gets_each_document_alone_and_no_label(few):
    asked = []

    def by_first_letter(corpus, *, model, language, link_names, cache):
        assert (model, language) == ("version2", "en") and not link_names
        asked.append(corpus)
        letters = np.array([ord(item.text[0]) for item in corpus.mentions()])
        return SimpleNamespace(corpus=with_chains(corpus.mentions(), letters, name="resolved"))

    chains, cached, _ = (resolver_chains(few, by_first_letter, revision=r) for r in "aab")
    assert len(asked) == 2 and np.array_equal(chains, cached)
    assert len({document.topic for document in asked[0].documents}) == 3
    labels = {(m.mention.kind, m.mention.chain, m.mention.type) for m in asked[0].mentions()}
    assert labels == {("entity", None, None)}
    inputs = inputs_of(few, entity_start=chains)
    expected = [few[row].document.id + few[row].text[0] for row in inputs["entity"].rows]
    assert adjusted_rand_score(expected, inputs["entity"].start) == 1
    assert len(set(expected)) < len(expected)
    assert len(set(inputs["event"].start)) == len(inputs["event"])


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
