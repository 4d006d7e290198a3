import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from coreflab.clustering.topics import kmeans_topics, predict_topics
from coreflab.corpus import load_corpus
from coreflab.corpus.documents import Document
from coreflab.errors import CoreflabError

TEXTS = {
    "en": [
        "A ferry ran aground off Skarvik on Monday, and the coast guard rescued its passengers.",
        "The Halden bakery chain has bought its rival Brodhus for nine million, it said.",
        "The coast guard said that all passengers of the ferry aground near Skarvik are safe.",
        "Brodhus is sold: the bakery chain Halden pays nine million for the company.",
    ],
    "nl": [
        "Een veerboot is maandag bij Skarvik gestrand en de kustwacht heeft de passagiers gered.",
        "De bakkerij Halden heeft voor negen miljoen de concurrent Brodhus gekocht.",
        "Volgens de kustwacht zijn de passagiers van de veerboot bij Skarvik in veiligheid.",
        "Brodhus is verkocht: het is voor negen miljoen naar de bakkerij Halden gegaan.",
    ],
}


def documents(texts):
    return [Document(f"d{number}", text) for number, text in enumerate(texts)]


@pytest.mark.parametrize("language", ["en", "nl"])
def test_a_handful_of_documents(language):
    ferry, sale, ferry_again, sale_again = documents(TEXTS[language])

    def topics(*chosen):
        return predict_topics(chosen, language=language).tolist()

    assert topics(ferry, sale, ferry_again, sale_again) == [0, 1, 0, 1]
    assert topics(ferry, ferry_again) == [0, 0]
    assert topics(ferry, sale) == [0, 1]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], []),
        (["storm"], [0]),
        (["", "the", "!"], [0, 1, 2]),
        (["storm", "", "storm"], [0, 1, 0]),
    ],
)
def test_odd_corpora(texts, expected):
    assert predict_topics(documents(texts)).tolist() == expected


@given(st.lists(st.text("ab c.", max_size=30), max_size=8))
def test_topics_are_numbered_by_first_appearance(texts):
    topics = predict_topics(documents(texts)).tolist()
    assert len(topics) == len(texts)
    assert list(dict.fromkeys(topics)) == list(range(len(set(topics))))


def test_kmeans_finds_as_many_topics_as_it_is_told():
    assert kmeans_topics(documents(TEXTS["en"] * 2), count=2).tolist() == [0, 1] * 4


@pytest.mark.parametrize(("count", "message"), [(5, "between 1 and 4"), (2, "average link")])
def test_kmeans_explains_a_corpus_too_small_for_it(count, message):
    with pytest.raises(CoreflabError, match=message):
        kmeans_topics(documents(TEXTS["en"]), count=count)


def test_the_default_recovers_the_subtopics_of_ecbplus_dev(real_data):
    real_data("ecbplus")
    dev = [document for document in load_corpus("ecbplus").documents if document.split == "dev"]
    assert adjusted_rand_score([document.topic for document in dev], predict_topics(dev)) > 0.9
