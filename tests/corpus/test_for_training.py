"""What a model must not learn from GVC's training part."""

from coreflab.corpus import Corpus, Document, Mention
from coreflab.corpus.published import for_training

LIKE_A_TEST_ARTICLE = "19283479bce9a9b60a6b11bec7fbf572"


def corpus(name):
    mentions = Mention(((0, 4),), "event", "1207"), Mention(((5, 9),), "event", "Singleton_3")
    return Corpus(
        name, tuple(Document(i, "shot dead", mentions) for i in (LIKE_A_TEST_ARTICLE, "b"))
    )


def test_gvc_loses_its_copies_of_test_articles_and_the_labels_of_its_catch_all_chain():
    (kept,) = for_training(corpus("gvc_train")).documents
    assert kept.id == "b" and [mention.chain for mention in kept.mentions] == ["1207", None]


def test_another_corpus_keeps_its_labels_but_no_copy_of_those_articles():
    assert for_training(corpus("mine")).documents == corpus("mine").documents[1:]
