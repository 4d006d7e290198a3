"""The resolver's parts against slow definitions, with a tiny encoder."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from coreflab.corpus import Corpus, Document, Mention, MentionInContext, load_corpus
from coreflab.corpus.tokens import tokenise
from coreflab.errors import CoreflabError
from coreflab.evaluation.unseen.known_links import draw_links, score_known_links
from coreflab.evaluation.unseen.plain_text import score_plain_text
from coreflab.evaluation.unseen.task import split_unseen, whole_part
from coreflab.features.contextual import mention_features
from coreflab.features.encoders import locate_encoder
from coreflab.features.words import TOP, WordEncoder
from coreflab.resolve import detector, training
from coreflab.resolve.model import Resolver
from coreflab.resolve.passages import passages
from tiny_encoders import save_encoder


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_encoder("roberta", tmp_path_factory.mktemp("roberta"))


@pytest.fixture(scope="module")
def split():
    return split_unseen(load_corpus("sample"))


def new(encoder, documents, seed=0):
    words = WordEncoder(locate_encoder(encoder), cache=True)
    return training.new_resolver(words, encoder, documents, language="en", seed=seed)


def test_a_words_vector_is_that_of_a_mention_of_it(encoder):
    document = tokenise(Document("d", "the storming  of the town, 🌪 twice"))
    (passage,) = passages(document)
    (states,) = WordEncoder(locate_encoder(encoder)).words([passage.for_encoder()])
    words = [MentionInContext(document, Mention((word,))) for word in document.tokens]
    assert_allclose(states[:, TOP], mention_features(words, encoder), atol=5e-3)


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


def test_the_taggers_loss_and_best_path_equal_a_sum_over_all_paths():
    torch.manual_seed(0)
    tagger, inputs = detector.Detector(2).eval(), [torch.randn(4, 9), torch.randn(2, 9)]
    tagger.steps.data.normal_(std=0.1)
    tags, total = [torch.tensor([1, 2, 0, 3]), torch.tensor([3, 4])], 0
    with torch.no_grad():
        steps = tagger.transitions
        for words, gold in zip(inputs, tags, strict=True):
            logits = tagger([words])[0]  # alone, so that padding cannot help
            paths = {
                path: sum(logits[range(len(path)), path] + steps[(0, *path[:-1]), path])
                for path in product(range(5), repeat=len(words))
            }
            total += torch.stack([*paths.values()]).logsumexp(0) - paths[tuple(gold.tolist())]
            best = detector._best_tags(logits.numpy(), steps.numpy())
            assert tuple(best) == max(paths, key=paths.get)
        assert tagger.loss(inputs, tags).item() == pytest.approx(total.item() / 6, rel=1e-4)


def test_the_detector_learns_only_from_annotated_ranges(encoder):
    def trained(rest, annotated):
        mentions = (Mention(((4, 9),), "event"),)
        documents = [
            tokenise(Document("d", f"The storm hit. {rest}", mentions, annotated=annotated))
        ]
        resolver = new(encoder, documents)
        training.learn_mentions(resolver, documents, epochs=3, seed=0)
        return resolver.detector.tags.weight

    assert trained("A fire.", ((0, 14),)).equal(trained("The vote.", ((0, 14),)))
    assert not trained("A fire.", None).equal(trained("The vote.", None))
    with pytest.raises(CoreflabError, match="nothing to learn"):
        trained("A fire.", ((15, 22),))


def test_one_seed_gives_one_model_which_its_file_gives_back(encoder, split, tmp_path):
    documents, topics = split.dev.documents_to_resolve(chains=True), split.dev.document_topics

    def scores(resolver):
        return resolver.score(resolver.read(split.dev.documents_to_resolve()), topics).totals.data

    def trained(seed):
        resolver = new(encoder, documents, seed)
        table = resolver.read(documents)
        losses = training.learn_links(resolver, table, documents, topics, epochs=2, seed=seed)
        assert all(curve[1] < curve[0] for curve in losses.values())
        return resolver

    first = trained(0)
    first.save(tmp_path / "model")
    assert np.array_equal(scores(first), scores(trained(0)))
    assert not np.array_equal(scores(first), scores(trained(1)))
    assert_allclose(scores(first), scores(Resolver.load(tmp_path / "model")), atol=2e-3)


def test_the_model_is_handed_no_label(split):
    documents = split.test.documents_to_resolve()
    labels = {(d.topic, d.coarse_topic, m.chain, m.type) for d in documents for m in d.mentions}
    assert labels == {(None,) * 4}


def test_known_links_are_true_nested_and_the_same_for_every_system(split):
    few, more = (draw_links(split.test, share, seed=3) for share in (0.05, 0.5))
    sizes = np.bincount(split.test.key)
    assert len(more) == pytest.approx((sizes * (sizes - 1)).sum() / 4, abs=1)
    assert {*map(tuple, few)} < {*map(tuple, more)} and np.equal(*split.test.key[more].T).all()

    def only_the_given(given):
        return np.where(given < 0, len(given) + np.arange(len(given)), given)

    test, dev = (np.eye(200)[part.key] for part in (split.test, split.dev))
    options = {"dev": split.dev, "dev_features": dev, "language": "en", "seed": 3}
    metrics = score_known_links(only_the_given, split.test, test, fraction=0.15, **options)
    assert metrics["known_15_resolver_conll_f1"] == metrics["known_15_closure_conll_f1"] < 0.8
    assert metrics["known_15_lemma_conll_f1"] > metrics["known_15_closure_conll_f1"]
    assert metrics["known_15_propagated_entity_conll_f1"] == 1  # its features were the answer


def test_plain_text_is_judged_by_exact_span_inside_the_annotated_ranges():
    def corpus(*spans):
        mentions = tuple(Mention((span,), "event", "c") for span in spans)
        return Corpus("c", (Document("d", "aa bb cc. dd", mentions, annotated=((0, 9),)),))

    metrics = score_plain_text(
        whole_part(corpus((0, 2), (3, 5))), corpus((0, 2), (3, 8), (6, 8), (10, 12))
    )
    assert metrics["detector_precision"] == 1 / 3 and metrics["detector_recall"] == 1 / 2
    # MUC is 0; B-cubed has recall 1/4 and precision 1/9; CEAF-e is 2/5.
    assert metrics["plain_conll_f1"] == pytest.approx((2 / 13 + 2 / 5) / 3)


def test_finding_a_mention_that_the_key_leaves_unlabelled_is_no_error():
    def corpus(last):
        mentions = Mention(((0, 2),), "event", "c"), Mention(((3, 5),), "event", last)
        return Corpus("c", (Document("d", "aa bb", mentions),))

    assert score_plain_text(whole_part(corpus(None)), corpus("c"))["detector_precision"] == 1
