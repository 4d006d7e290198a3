"""chain_gae: its parts against plain arithmetic, and the whole on the bundled sample."""

import tracemalloc
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy.sparse import csr_array
from scipy.stats import chisquare
from sklearn.metrics import roc_auc_score

from coreflab.clustering.chains import components
from coreflab.corpus import Document, Mention, MentionInContext, load_corpus
from coreflab.errors import CoreflabError
from coreflab.evaluation.masked import evaluate, masked_task
from coreflab.evaluation.masked.splits import split_links
from coreflab.models import baselines
from coreflab.models.chain_gae import ChainAutoencoder, Nodes, train_chain_autoencoder
from coreflab.models.chain_gae import model as model_module
from coreflab.models.chain_gae.encoding import discriminant_axes
from coreflab.models.chain_gae.masking import draw_masks
from coreflab.models.chain_gae.training import source_loss
from coreflab.models.chain_gae.vectors import Vectors
from coreflab.models.weights import load_weights, save_weights
from coreflab.parameters import ChainGaeParameters
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store
from tiny_encoders import save_encoder

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "12_chain_gae.ipynb"
QUICK = {"epochs": 3, "folds": 4}


def noisy_features(chains, noise=1.5, width=24):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(chains.max() + 1, width))
    return (centres[chains] + noise * rng.normal(size=(len(chains), width))).astype(np.float32)


def one_word_mentions(words):
    """A document for each word."""
    mentions = [Mention(((0, len(word)),)) for word in words]
    return [
        MentionInContext(Document(str(n), word, (mention,)), mention)
        for n, (word, mention) in enumerate(zip(words, mentions, strict=True))
    ]


def sample(**options):
    task = masked_task(load_corpus("sample"), **options)
    features = noisy_features(task.split.chains)
    return task, features, Nodes.build(task.mentions, features, task.split.topics)


def trained(nodes, train, *, seed=0, model_options=None, **options):
    model = ChainAutoencoder(nodes, seed=seed, **model_options or {})
    losses = train_chain_autoencoder(
        model, train.links, train.topic_non_links, seed=seed, **QUICK | options
    )
    return model, losses


def same_weights(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


@pytest.fixture(scope="module")
def low_data():
    return sample(train_fraction=0.25)


@pytest.fixture(scope="module")
def model(low_data):
    task, _, nodes = low_data
    return trained(nodes, task.split.train, epochs=10, weight_decay=0.1)[0]


@pytest.mark.parametrize("stored_as", [np.asarray, csr_array])
def test_pooled_products_are_cosines_with_the_groups_means(stored_as):
    rng = np.random.default_rng(0)
    table, groups = rng.random((60, 5), np.float32), np.arange(60) % 7
    pairs = rng.integers(60, size=(3000, 2))
    unit = table / np.linalg.norm(table, axis=1, keepdims=True)
    means = np.array([unit[groups == group].mean(axis=0) for group in groups])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    own = Vectors.unit(stored_as(table))
    left, right = pairs.T
    assert np.allclose(own.products(pairs), (unit @ unit.T)[left, right])
    assert np.allclose(own.products(pairs, own.pooled(groups)), (unit @ means.T)[left, right])


def test_the_first_axis_tells_chains_apart_though_another_varies_more():
    rng = np.random.default_rng(0)
    chains = np.arange(400) // 4
    features = rng.normal(size=(400, 3)) * [5, 0.1, 1]
    features[:, 1] += 4 * rng.normal(size=100)[chains]
    assert np.abs(discriminant_axes(features, chains)[:, 0]).argmax() == 1


def test_the_features_of_a_pair_can_be_counted_by_hand():
    mentions = one_word_mentions(["fired", "fires", "fire", "sacked", "sacked", "fire", "sacked"])
    topics, links = np.array([0, 0, 0, 0, 0, 1, 1]), np.array([[0, 3], [1, 3], [5, 6]])
    nodes = Nodes.build(mentions, noisy_features(np.arange(7)), topics)
    encoding = ChainAutoencoder(nodes).encode(links)
    found = encoding.describe(np.array([[2, 4], [2, 0]]))
    expected = {
        "lemma": [0, 1],
        "lemma_links": np.log1p([2, 0]),
        "lemma_share_in_one_chain": [2 / 6, 2 / 6],
        "lemma_shared_chains": np.log1p([2, 0]),
        "degree_max": np.log1p([0, 1]),
        "pool1_size_max": np.log([1, 3]),
        "pool1_lemma": [0, 2 / 5**0.5],
    }
    for name, values in expected.items():
        assert np.allclose(found[name], values), name


def test_pairs_are_drawn_uniformly_inside_topics():
    topics = np.array([0, 1, 0, 2, 1, 0, 0])
    nodes = Nodes.build(one_word_mentions(["a"] * 7), noisy_features(topics), topics)
    drawn = np.sort(nodes.draw_pairs(7000, np.random.default_rng(0)), axis=1)
    pairs, counts = np.unique(drawn, axis=0, return_counts=True)
    assert pairs.tolist() == [[0, 2], [0, 5], [0, 6], [1, 4], [2, 5], [2, 6], [5, 6]]
    assert chisquare(counts).pvalue > 0.01


@pytest.mark.parametrize("hide", ["links", "mentions"])
def test_a_mask_hides_known_links_that_the_visible_ones_do_not_imply(low_data, hide):
    task, _, nodes = low_data
    links = task.split.train.links
    masks = draw_masks(nodes, links, hide=hide, folds=4, rng=np.random.default_rng(0))
    known = set(map(tuple, links))
    for mask in masks:
        assert len(mask.hidden) and {*map(tuple, mask.hidden), *map(tuple, mask.visible)} <= known
        assert not np.equal(*components(mask.visible, nodes.size)[mask.hidden.T]).any()
    an_end_is_loose = all((~np.isin(m.hidden, m.visible)).any(axis=1).all() for m in masks)
    assert an_end_is_loose == (hide == "mentions")


def test_mentions_are_hidden_where_every_hidden_link_would_be_implied():
    topics = np.zeros(8, np.int64)
    nodes = Nodes.build(one_word_mentions(["a"] * 8), noisy_features(np.arange(8)), topics)
    clique = np.column_stack(np.triu_indices(6, 1))
    masks = draw_masks(nodes, clique, hide="links", folds=5, rng=np.random.default_rng(0))
    assert {tuple(link) for mask in masks for link in mask.hidden} == set(map(tuple, clique))


def test_the_loss_is_lowest_at_the_true_share_of_links_among_drawn_pairs():
    # Links are N(1, 1) and non-links N(-1, 1), so the log of the likelihood ratio is 2x.
    rng = np.random.default_rng(0)
    centres = np.ones((3, 50_000)) * [[1], [-1], [-1]]
    centres[2, :10_000] = 1
    log_ratios = torch.tensor(2 * rng.normal(centres), dtype=torch.float32)
    shares = torch.tensor([0.01, 0.1, 0.15, 0.2, 0.25, 0.5])
    losses = torch.stack([source_loss(log_ratios, prior) for prior in shares.logit()])
    assert shares[losses.argmin()] == 0.2


def test_more_weight_decay_keeps_it_from_learning_22_links_by_heart(monkeypatch):
    task, _, nodes = sample(train_fraction=0.05)
    train, pairs = task.split.train, nodes.draw_pairs(5000, np.random.default_rng(0))

    def auc():
        scorer = trained(nodes, train, epochs=10)[0].scorer(train.links)
        return roc_auc_score(np.equal(*task.split.chains[pairs.T]), scorer.pairs(pairs))

    raised = auc()
    monkeypatch.setattr("coreflab.models.chain_gae.training._MAX_DECAY_FACTOR", 1)
    assert len(train.links) == 22 and raised > auc() > 0.5


@pytest.mark.parametrize("options", [{"train_fraction": 0.25}, {"holdout": "mentions"}])
def test_it_learns_more_than_pooling_alone(options):
    task, features, nodes = sample(tuning=True, **options)
    train, seen = task.split.train, []
    hide = options.get("holdout", "links")
    model, losses = trained(nodes, train, hide=hide, epochs=8, on_loss=seen.append)
    assert seen == losses and len(losses) == 16
    assert losses[7] < losses[0] and losses[15] < losses[8]
    learnt, control = (
        evaluate(scorer, task).metrics["validation_auc_hard"]
        for scorer in (model.scorer(train.links), baselines.pooled(features, train.links))
    )
    assert learnt > control


def test_scores_are_symmetric_probabilities_however_they_are_batched(low_data, model, monkeypatch):
    task, _, nodes = low_data
    scorer = model.scorer(task.split.train.links)
    members = np.arange(0, nodes.size, 3)
    left, right = np.triu_indices(len(members), 1)
    pairs, block = np.column_stack([members[left], members[right]]), scorer.block(members)
    monkeypatch.setattr(model_module, "PAIRS_AT_ONCE", 1000)
    scores = scorer.pairs(pairs[:, ::-1])
    assert np.allclose(block[left, right], scores, atol=1e-5)
    assert scorer.pairs(pairs[:1]) == pytest.approx(scores[:1], abs=1e-5)
    assert scorer.pairs(pairs[:0]).shape == (0,)
    implied = np.equal(*components(task.split.train.links, nodes.size)[pairs.T])
    assert implied.any() and np.array_equal(scores == 1, implied) and scores.min() >= 0
    assert scores[~implied & ~nodes.in_one_topic(pairs)].max() < 0.1


def test_the_second_round_pools_over_more_links_that_are_mostly_right(low_data, model):
    task, _, nodes = low_data
    pairs = np.column_stack(np.triu_indices(nodes.size, 1))
    found = model.encode(task.split.train.links, 1).describe(pairs)
    added = found["pool2_same_chain"] - found["pool1_same_chain"]
    assert added.min() == 0 and added.sum() > 10
    assert np.equal(*task.split.chains[pairs[added == 1].T]).mean() > 0.7


def test_saved_weights_give_the_same_scores(low_data, model, tmp_path):
    task, _, nodes = low_data
    save_weights(model, tmp_path / "weights.safetensors")
    loaded = ChainAutoencoder(nodes, seed=1)
    load_weights(loaded, tmp_path / "weights.safetensors")
    links, pairs = task.split.train.links, task.split.validation.pairs("in_topic")
    assert np.array_equal(loaded.scorer(links).pairs(pairs), model.scorer(links).pairs(pairs))


def test_the_seed_alone_decides_the_weights(low_data):
    task, _, nodes = low_data
    state = torch.get_rng_state()
    first, again, other = (trained(nodes, task.split.train, seed=s)[0] for s in (0, 0, 1))
    assert same_weights(first.state_dict(), again.state_dict())
    assert not same_weights(first.state_dict(), other.state_dict())
    assert torch.equal(state, torch.get_rng_state())


class Untracked:
    """In place of a run, for cells that only measure and stream."""

    def measure(self, phase):
        return nullcontext()

    def stream(self, name):
        return lambda value: None


def notebook_weights(task, features, **values):
    """Run the notebook's own cells for the nodes and for training, on this task."""
    cells = [c.source for c in nbformat.read(NOTEBOOK, 4).cells if c.cell_type == "code"]
    names = {}
    exec(cells[0], names)
    names |= {"task": task, "mentions": task.mentions, "split": task.split, "run": Untracked()}
    names["params"] = ChainGaeParameters(**QUICK | values)
    names["mention_features"] = lambda *_, **__: features
    for phase in ("features", "train"):
        (cell,) = (cell for cell in cells if f'run.measure("{phase}")' in cell)
        exec(cell.replace("plots.loss_curve(losses)", ""), names)
    return names["autoencoder"].state_dict()


@pytest.mark.parametrize("holdout", ["links", "mentions"])
def test_held_out_labels_do_not_change_the_weights(holdout):
    task, features, _ = sample(train_fraction=0.25, holdout=holdout)
    split = task.split
    chains = np.random.default_rng(0).permutation(split.chains)
    other = split_links(chains, split.topics, seed=1)
    relabelled = {
        id(item.mention): replace(item.mention, chain=str(chain))
        for item, chain in zip(task.mentions, chains, strict=True)
    }

    def with_other_chains(item):
        mentions = (relabelled.get(id(m), replace(m, chain=None)) for m in item.document.mentions)
        document = replace(item.document, mentions=tuple(mentions))
        return MentionInContext(document, relabelled[id(item.mention)])

    changed = replace(
        task,
        mentions=[with_other_chains(item) for item in task.mentions],
        split=replace(split, chains=chains, validation=other.validation, test=other.test),
    )
    weights = notebook_weights(task, features, holdout=holdout)
    assert same_weights(weights, notebook_weights(changed, features, holdout=holdout))
    retrained = replace(task, split=replace(split, train=other.train))
    assert not same_weights(weights, notebook_weights(retrained, features, holdout=holdout))


def test_every_parameter_of_the_model_reaches_it(low_data):
    task, features, _ = low_data
    changes = {"latent": 8, "hidden": 8, "projection": False, "pooling_rounds": 0, "folds": 2}
    changes |= {"lexical": False, "hide": "mentions", "drawn_pairs": False, "epochs": 2}
    changes |= {"learning_rate": 0.1, "weight_decay": 0, "seed": 1}
    quickest = {"epochs": 1, "pooling_rounds": 1}
    usual = notebook_weights(task, features, **quickest)
    for name, value in changes.items():
        changed = notebook_weights(task, features, **quickest | {name: value})
        assert not same_weights(usual, changed), name


def test_memory_is_linear_even_in_one_topic_and_one_lemma():
    def peak(size):
        chains, topics = np.arange(size) // 4, np.zeros(size, np.int64)
        mentions, features = one_word_mentions(["fire"] * size), noisy_features(chains)
        train = split_links(chains, topics, train_fraction=0.5).train
        tracemalloc.start()  # it counts numpy's and scipy's arrays, from which all tensors come
        try:
            model, _ = trained(Nodes.build(mentions, features, topics), train, epochs=1, folds=2)
            model.scorer(train.links).pairs(train.pairs())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(100)  # loads the lemmatiser
    assert peak(6000) < 4.5 * peak(1500)


def test_bad_input_is_named(low_data):
    task, features, nodes = low_data
    train, topics = task.split.train, task.split.topics
    with pytest.raises(CoreflabError, match="one row and one number for each mention"):
        Nodes.build(task.mentions, features[1:], topics)
    with pytest.raises(CoreflabError, match="not all finite"):
        Nodes.build(task.mentions, features * np.nan, topics)
    with pytest.raises(CoreflabError, match="No known link lies inside a topic"):
        trained(nodes, replace(train, links=train.links[:0]))
    with pytest.raises(CoreflabError, match="no non-link"):
        trained(nodes, replace(train, topic_non_links=train.links[:0]))
    with pytest.raises(CoreflabError, match="at least 2"):
        trained(nodes, train, folds=1)
    with pytest.raises(CoreflabError, match="Lower learning_rate"):
        trained(nodes, train, learning_rate=1e6)


def test_the_notebook_runs_in_a_sweep(workspace):
    encoder = save_encoder("bert", workspace.root / "tiny")
    Path("study.yaml").write_text(
        f"runs: [{{notebook: 12_chain_gae, encoder: '{encoder}', train_fraction: 0.25, epochs: 5}}]"
    )
    sweep = Sweep.plan(Path("study.yaml"), overrides={}, only={}, reference=False, force=True)
    assert [failure.error for failure in sweep.run()] == []
    store = Store()
    (run,) = store.runs()
    assert (run.params["model"], run.params["protocol"]) == ("chain_gae", "masked")
    assert run.metrics["validation_auc_hard"] > 0.7 and "conll_f1_graph" in run.metrics
    assert len(store.client.get_metric_history(run.run_id, "loss")) == 2 * 5
    weights = load_file(store.artifact(run, "weights.safetensors"))
    assert run.metrics["trainable_parameters"] == sum(map(torch.numel, weights.values()))
