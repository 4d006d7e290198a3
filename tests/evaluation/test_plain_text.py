"""Scoring from plain text, and what a model is shown of the part that it resolves."""

import pytest

from coreflab.corpus import Corpus, Document, Mention, load_corpus
from coreflab.evaluation.unseen.plain_text import score_plain_text
from coreflab.evaluation.unseen.task import split_unseen, whole_part


def test_the_model_is_handed_no_label():
    documents = split_unseen(load_corpus("sample")).test.documents_to_resolve()
    labels = {(d.topic, d.coarse_topic, m.chain, m.type) for d in documents for m in d.mentions}
    assert labels == {(None,) * 4}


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


def test_by_heads_a_phrase_with_its_article_is_the_keys_bare_noun():
    def corpus(*spans):
        mentions = tuple(Mention((span,), "entity", "c") for span in spans)
        return Corpus("c", (Document("d", "The mayor left. The mayor won.", mentions),))

    metrics = score_plain_text(whole_part(corpus((4, 9), (20, 25))), corpus((0, 9), (16, 25)))
    assert metrics["plain_entity_conll_f1"] == 0
    assert metrics["plain_entity_conll_f1_heads"] == 1
    assert metrics["plain_entity_conll_f1_no_singletons_heads"] == 1
