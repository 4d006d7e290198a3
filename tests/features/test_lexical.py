import pytest
from hypothesis import given
from hypothesis import strategies as st

from coreflab.corpus.documents import Document, Mention, MentionInContext
from coreflab.errors import CoreflabError
from coreflab.features.lexical import content_spans, head_lemmas, head_span, narrow_to_heads


def whole(text, **fields):
    return MentionInContext(Document("d", text), Mention(((0, len(text)),), **fields))


@pytest.mark.parametrize(
    ("language", "text", "lemma"),
    [
        ("en", "checked into", "check"),
        ("en", "Gunned Down", "gun"),
        ("en", "the harbour's", "harbour"),
        ("en", "two storms .", "storm"),
        ("en", "out", "out"),
        ("en", "?", "?"),
        ("nl", "de verkiezingen", "verkiezing"),
        ("nl", "stortte neer", "storten"),
        ("de", "die Häuser", "haus"),
    ],
)
def test_head_lemma(language, text, lemma):
    assert head_lemmas([whole(text)], language=language) == [lemma]


def test_the_corpus_head_wins():
    assert head_lemmas([whole("mayors of towns", head=(0, 6))]) == ["mayor"]


def test_a_gap_in_a_mention_holds_no_head():
    item = MentionInContext(Document("d", "took the town over"), Mention(((0, 4), (14, 18))))
    assert [head.text for head in narrow_to_heads([item])] == ["took"]


def test_the_document_tokens_are_respected():
    document = Document("d", "in New York", tokens=((0, 2), (3, 11)))
    assert head_span(MentionInContext(document, Mention(((0, 11),)))) == (3, 11)


def test_content_words_lose_articles_and_prepositions():
    item = whole("the mayor of a town")
    assert [item.text[start:end] for start, end in content_spans(item)] == ["mayor", "town"]


@given(st.text(min_size=1, max_size=20))
def test_any_mention_has_a_head_inside_it(text):
    start, end = head_span(whole(text))
    assert 0 <= start < end <= len(text)
    assert len(head_lemmas([whole(text)])) == 1


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(CoreflabError, match=r"'dutch'.*nl"):
        head_lemmas([], language="dutch")


def test_a_language_without_a_lemmatiser_takes_words_as_they_stand():
    assert head_lemmas([whole("Velike Poplave")], language="xx") == ["poplave"]
