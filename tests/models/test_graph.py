from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch.nn.functional import binary_cross_entropy_with_logits
from torch_geometric.nn import GAE, GCNConv

from coreflab.corpus import Corpus, load_corpus
from coreflab.errors import CoreflabError
from coreflab.evaluation.masked.splits import split_links
from coreflab.evaluation.masked.task import masked_task
from coreflab.features.contextual import mention_features
from coreflab.models import baselines
from coreflab.models.graph import (
    EarlyStopping,
    Graph,
    GraphAutoencoder,
    VariationalGraphAutoencoder,
    losses,
    random_gcn,
    train_autoencoder,
)
from coreflab.models.scorers import InnerProduct, PairScorer
from coreflab.models.weights import load_weights, save_weights, trainable_parameters
from coreflab.parameters.masked import SMALL_ENCODER

SIZE = 120
MODELS = pytest.mark.parametrize("model", [GraphAutoencoder, VariationalGraphAutoencoder])
SPLIT = split_links(np.arange(SIZE) // 5, np.arange(SIZE) // 40, train_fraction=0.6)
FEATURES = np.random.default_rng(0).standard_normal((SIZE, 24), np.float32)


def graph_of(features=FEATURES, links=SPLIT.train.links):
    return Graph.build(links, SIZE, features, device="cpu")


def trained(model, graph, seed=0, **options):
    autoencoder = model(graph.width, seed=seed)
    train_autoencoder(autoencoder, graph, seed=seed, **{"epochs": 15, **options})
    return torch.cat([weight.detach().flatten() for weight in autoencoder.parameters()])


@pytest.mark.parametrize(
    ("width", "gae", "vgae"),
    [(768, 51_200, 53_248), (3072, 198_656, 200_704), (12_872, 825_856, 827_904)],
)
def test_parameter_counts_are_the_papers(width, gae, vgae):
    assert trainable_parameters(GraphAutoencoder(width)) == gae
    assert trainable_parameters(VariationalGraphAutoencoder(width)) == vgae


@MODELS
@pytest.mark.parametrize("features", [FEATURES, None], ids=["features", "featureless"])
def test_outputs_and_gradients_equal_stock_gcnconv(model, features):
    graph = graph_of(features)
    assert features is None or len(graph.propagated) < SIZE, "the graph should have twins"
    encoder = model(graph.width).encoder
    tuned = [encoder.first, *encoder.heads]
    stock = [GCNConv(layer.in_channels, layer.out_channels, bias=False) for layer in tuned]
    for ours, theirs in zip(tuned, stock, strict=True):
        theirs.load_state_dict(ours.state_dict())

    x = torch.eye(SIZE) if features is None else torch.from_numpy(features)
    edges = torch.cat([graph.links, graph.links.flip(0)], dim=1)
    hidden = stock[0](x, edges).relu()
    expected = torch.cat([head(hidden, edges) for head in stock[1:]], dim=1)
    found = torch.cat(encoder(graph), dim=1)
    torch.testing.assert_close(found, expected)

    upstream = torch.randn(found.shape, generator=torch.Generator().manual_seed(0))
    found.backward(upstream)
    expected.backward(upstream)
    for ours, theirs in zip(tuned, stock, strict=True):
        torch.testing.assert_close(ours.lin.weight.grad, theirs.lin.weight.grad)


def assert_same_loss(ours, theirs):
    z = 0.4 * torch.randn(SIZE, 8, generator=torch.Generator().manual_seed(0))
    z.requires_grad_()
    torch.testing.assert_close(ours(z), theirs(z))
    gradients = (torch.autograd.grad(3 * loss(z), z)[0] for loss in (ours, theirs))
    torch.testing.assert_close(*gradients)


def test_the_sampled_loss_is_pygs():
    links, some = graph_of().links, torch.tensor(SPLIT.train.random_non_links[:130].T)
    non_links = torch.cat([some, some[:, :9], some[:, 5:20].flip(0)], dim=1)  # draws may repeat
    assert_same_loss(
        lambda z: losses.sampled_loss(z, links, non_links),
        lambda z: GAE(torch.nn.Identity()).recon_loss(z, links, non_links),
    )


def test_pairs_are_sorted_alike_beyond_the_range_of_short_numbers():
    pairs = torch.tensor([[70_000, 3, 4_464], [1, 69_999, 2]])  # 70,000 is 4,464 in 16 bits
    z = torch.randn(70_001, 2, generator=torch.Generator().manual_seed(0))
    found = losses.SortedPairs(pairs, len(z)).logits(z)
    torch.testing.assert_close(found, losses.logits(z, pairs)[[1, 2, 0]])


def test_the_all_pairs_loss_is_the_dense_weighted_cross_entropy(monkeypatch):
    monkeypatch.setattr(losses, "BLOCK_ELEMENTS", 7 * SIZE)
    links, adjacency = graph_of().links, torch.zeros(SIZE, SIZE)
    adjacency[links[0], links[1]] = adjacency[links[1], links[0]] = 1
    zeros = SIZE**2 - adjacency.sum()

    def dense(z):
        target, weight = adjacency + torch.eye(SIZE), zeros / adjacency.sum()
        loss = binary_cross_entropy_with_logits(z @ z.T, target, pos_weight=weight)
        return loss * SIZE**2 / (2 * zeros)

    assert_same_loss(lambda z: losses.all_pairs_loss(z, links), dense)


def test_a_confidently_wrong_pair_keeps_its_gradient():
    z = torch.tensor([[20.0], [20.0], [-20.0]], requires_grad=True)
    losses.sampled_loss(z, torch.tensor([[0], [2]]), torch.tensor([[0], [1]])).backward()
    assert z.grad.flatten().tolist() == [40, 20, -20]


def test_the_variational_penalty_is_the_kl_divergence_per_cell():
    graph, model = graph_of(), VariationalGraphAutoencoder(24)
    mean, log_std = model.encoder(graph)
    z, penalty = model.sample(graph, torch.Generator().manual_seed(0))
    normal = torch.distributions.Normal
    divergence = torch.distributions.kl_divergence(normal(mean, log_std.exp()), normal(0, 1))
    torch.testing.assert_close(penalty, divergence.sum() / SIZE**2)
    assert ((z - mean) / log_std.exp()).std().item() == pytest.approx(1, abs=0.05)
    assert np.array_equal(model.embed(graph), mean.detach().numpy())


def test_negatives_avoid_known_links_and_are_blind_to_held_out_ones():
    sampler, generator = losses.NegativeSampler(graph_of().links, SIZE), torch.Generator()
    drawn = torch.cat([sampler.draw(generator.manual_seed(n)) for n in range(200)], dim=1)
    pairs = {tuple(sorted(pair)) for pair in drawn.T.tolist()}
    assert all(i != j for i, j in pairs)
    assert not pairs & set(map(tuple, SPLIT.train.links.tolist()))
    assert pairs & set(map(tuple, SPLIT.test.links.tolist()))


def test_a_dense_graph_still_gets_all_its_negatives():
    links = torch.combinations(torch.arange(6)).T[:, 1:]
    drawn = losses.NegativeSampler(links, 6).draw(torch.Generator().manual_seed(0))
    assert drawn.sort(dim=0).values.T.tolist() == [[0, 1]] * 14
    with pytest.raises(CoreflabError, match="no non-link is left"):
        losses.NegativeSampler(torch.combinations(torch.arange(6)).T, 6)


@MODELS
def test_one_seed_gives_one_result_whatever_the_global_state(model):
    torch.manual_seed(1)
    first, state = trained(model, graph_of()), torch.get_rng_state()
    assert torch.equal(state, torch.manual_seed(1).get_state())
    torch.manual_seed(2)
    assert torch.equal(first, trained(model, graph_of()))
    assert not torch.equal(first, trained(model, graph_of(), seed=1))


@MODELS
def test_weights_stay_identical_when_held_out_labels_change(model):
    corpus = load_corpus("sample")
    links = masked_task(corpus, train_fraction=0.15).split.train.links

    def weights(corpus, links):
        mentions = corpus.mentions("event")
        features = mention_features(mentions, SMALL_ENCODER)
        return trained(model, Graph.build(links, len(mentions), features, device="cpu"))

    def one_chain(document):
        mentions = tuple(replace(mention, chain="all") for mention in document.mentions)
        return replace(document, mentions=mentions, topic=None)

    relabelled = Corpus("sample", tuple(map(one_chain, corpus.documents)))
    assert torch.equal(weights(corpus, links), weights(relabelled, links))
    assert not torch.equal(weights(corpus, links), weights(corpus, links[1:]))


@MODELS
@pytest.mark.parametrize(
    "options",
    [{}, {"loss": "all_pairs"}, {"non_links": SPLIT.train.topic_non_links}],
    ids=["sampled", "all", "stored"],
)
def test_training_finds_held_out_links_and_survives_saving(model, options, tmp_path):
    graph, autoencoder = graph_of(None), model(SIZE)
    curve = train_autoencoder(autoencoder, graph, epochs=60, learning_rate=0.01, **options)
    assert len(curve) == 60 and curve[-1] < 0.8 * curve[0]
    scores = InnerProduct(autoencoder.embed(graph)).pairs(SPLIT.test.pairs())
    assert roc_auc_score(np.repeat([1, 0], len(SPLIT.test.links)), scores) > 0.8

    save_weights(autoencoder, tmp_path / "weights.safetensors")
    load_weights(other := model(SIZE, seed=9), tmp_path / "weights.safetensors")
    assert np.array_equal(other.embed(graph), autoencoder.embed(graph))
    with pytest.raises(CoreflabError, match="do not fit"):
        load_weights(model(SIZE + 1), tmp_path / "weights.safetensors")


def test_a_loss_that_is_not_finite_is_a_clear_error():
    with pytest.raises(CoreflabError, match="The loss is nan in epoch 1"):
        trained(GraphAutoencoder, graph_of(np.where(FEATURES > 3, np.nan, FEATURES)))


@pytest.mark.parametrize(("loss", "size"), [("sampled", 200_000), ("all_pairs", 6000)])
def test_no_tensor_is_quadratic_in_the_nodes(loss, size):
    links = np.stack([np.arange(0, size, 2), np.arange(1, size, 2)], axis=1)
    with torch.profiler.profile(profile_memory=True) as profile:
        trained(GraphAutoencoder, Graph.build(links, size, device="cpu"), epochs=1, loss=loss)
    largest = max(event.self_cpu_memory_usage for event in profile.events())
    assert 0 < largest <= max(4 * 64 * size, 4 * losses.BLOCK_ELEMENTS) * 2


def test_controls_by_hand():
    pairs, links = np.array([[0, 2], [0, 3], [3, 4]]), np.array([[0, 1], [1, 2]])
    topics = np.array([0, 0, 0, 0, 1])
    assert baselines.closure(links, 5).pairs(pairs).tolist() == [1, 0, 0]
    assert baselines.same_topic(topics).pairs(pairs).tolist() == [1, 1, 0]
    assert baselines.lemma(list("abcaa"), topics).pairs(pairs).tolist() == [0, 1, 0]
    shifted = 100 + np.array([[1.0, 0], [0, 1], [2, 0], [-3, 0], [0, -1]])
    assert baselines.cosine(shifted).pairs(pairs) == pytest.approx([1, -1, 0])


def test_propagated_is_two_stock_convolutions_without_weights():
    layer, links = GCNConv(24, 24, bias=False), graph_of().links
    torch.nn.init.eye_(layer.lin.weight)
    edges, x = torch.cat([links, links.flip(0)], dim=1), torch.tensor(FEATURES - FEATURES.mean(0))
    z = torch.nn.functional.normalize(layer(layer(x, edges), edges)).detach()
    scorer = baselines.propagated(FEATURES, SPLIT.train.links)
    assert scorer.block(np.arange(SIZE)) == pytest.approx((z @ z.T).numpy(), abs=1e-5)
    members = np.array([7, 3, 50])
    by_pairs = PairScorer.block(scorer, members)
    assert by_pairs + np.eye(3) == pytest.approx(scorer.block(members), abs=1e-5)


def test_lookup_knows_pairs_of_lemmas_in_either_order_and_nothing_else():
    lemmas = ["kill", "slay", "slay", "kill", "say", "say"]
    scorer = baselines.lookup(lemmas, np.array([[0, 1], [4, 5]]))
    assert scorer.pairs(np.array([[2, 3], [0, 3], [4, 5], [1, 4]])).tolist() == [1, 0, 1, 0]


def test_pooled_is_the_cosine_of_the_means_of_known_chains():
    features = FEATURES[:5] - FEATURES[:5].mean(axis=0)
    mean, alone = features[:3].mean(axis=0), features[3]
    expected = mean @ alone / np.linalg.norm(mean) / np.linalg.norm(alone)
    scorer = baselines.pooled(FEATURES[:5], np.array([[0, 1], [1, 2]]))
    assert scorer.pairs(np.array([[0, 2], [1, 3]])) == pytest.approx([1, expected], abs=1e-6)


def test_random_gcn_is_the_gae_before_its_first_update():
    autoencoder = GraphAutoencoder(24, seed=3)
    train_autoencoder(autoencoder, graph_of(), epochs=1, learning_rate=0)
    pairs = SPLIT.test.pairs()
    expected = InnerProduct(autoencoder.embed(graph_of()), cosine=True).pairs(pairs)
    same, other = (random_gcn(FEATURES, SPLIT.train.links, seed=seed) for seed in (3, 4))
    assert same.pairs(pairs) == pytest.approx(expected, abs=1e-5)
    assert other.pairs(pairs) != pytest.approx(expected, abs=1e-2)


@MODELS
@pytest.mark.parametrize(("epochs", "last", "best"), [(200, 40, 20), (15, 15, 15)])
def test_early_stopping_gives_the_weights_of_the_best_check(model, epochs, last, best):
    scores, heard = iter([0.1, 0.5, 0.5, 0.2, 0.9]), []
    stopping = EarlyStopping(lambda z: next(scores), patience=20)
    weights = trained(model, graph_of(), epochs=epochs, stopping=stopping, on_loss=heard.append)
    assert (len(heard), stopping.best_epoch) == (last, best)
    assert torch.equal(weights, trained(model, graph_of(), epochs=best))
    assert heard == train_autoencoder(model(24), graph_of(), epochs=last)


@pytest.mark.parametrize("negatives", ["resampled", "stored", "all_pairs"])
def test_training_with_held_out_mentions_is_training_without_them(negatives):
    split = split_links(np.arange(SIZE) // 5, np.arange(SIZE) // 40, holdout="mentions")
    known = np.setdiff1d(np.arange(SIZE), split.held_out)
    links, non_links = split.train.links, split.train.topic_non_links

    def options(non_links):
        choices = {"stored": {"non_links": non_links}, "all_pairs": {"loss": "all_pairs"}}
        return choices.get(negatives, {})

    smaller = Graph.build(np.searchsorted(known, links), len(known), FEATURES[known], device="cpu")
    expected = trained(GraphAutoencoder, smaller, **options(np.searchsorted(known, non_links)))
    whole = graph_of(links=links)
    found = trained(GraphAutoencoder, whole, held_out=split.held_out, **options(non_links))
    assert torch.allclose(found, expected, atol=1e-5)
    with pytest.raises(CoreflabError, match="has a held-out mention"):
        trained(GraphAutoencoder, graph_of(), held_out=split.held_out)
