"""Labels, dates and timelines, on sentences whose right reading is plain."""

from dataclasses import replace

import pytest

from coreflab.corpus import Corpus, Document, load_corpus
from coreflab.overview import summarise
from marked_articles import article


def event(marked, **fields):
    """The event whose chain is `it`."""
    (story,) = summarise(Corpus("one", (article("a", marked, **fields),))).stories
    return next(event for event in story.events if event.chain.id == "it")


@pytest.mark.parametrize(
    ("marked", "label"),
    [
        ("[Police] did not {fire|it} on [us], Bo said.", "Police did not **fire** on us, Bo said"),
        ("On 4 May 2019, a ferry {sank|it} in\tfog.", "A ferry **sank** in fog"),
        ("[Lima|lima] is dry. [It|lima] {flooded|it}.", "It **flooded**"),
        ('"[We|eu] {won|it}," [the EU|eu] said.', '"We **won**," the EU said'),
        ("Ana {won|it} " + "very " * 8 + "easily, " + "so " * 50,
         "Ana **won** " + "very " * 8 + "easily …"),
        ("Ana" + " too" * 90 + " {won|it}.", "…" + " too" * 49 + " **won**"),
    ],
)  # fmt: skip
def test_a_label_is_the_sentence_with_its_trigger_marked(marked, label):
    assert event(marked).label == label


@pytest.mark.parametrize(
    ("marked", "day", "precision", "source"),
    [
        ("[It] {sank|it} on [Monday].", "2020-01-06", "day", "sentence"),
        ("[Yesterday], [it] {sank|it}.", "2020-01-07", "day", "sentence"),
        ("[Yesterday] [Ana] {said} [she] will {go|it}.", "2020-01-08", "day", "article"),
        ("[It] will {sail|it} on [Monday].", "2020-01-13", "day", "sentence"),
        ("[Ana] {announced|it} [it] would {sail} on [Friday].", "2020-01-08", "day", "article"),
        ("[It] {sank|it} at [1830 GMT||time] on [Tuesday].", "2020-01-07", "day", "sentence"),
        ("[It] will {sail|it} [today].", "2020-01-08", "day", "sentence"),
        ("[It] {sank|it} on [December 30].", "2019-12-30", "day", "sentence"),
        ("[It] will {sail|it} in [July||time].", "2020-07-01", "month", "sentence"),
        ("[It] was {built|it} in [1931].", "1931-01-01", "year", "sentence"),
        ("[[Monday]'s {vote|it}] was close.", "2020-01-06", "day", "sentence"),
        ("[Ana] {praised|it} [Monday]'s {vote}.", "2020-01-08", "day", "article"),
        ("[Ana] has {ruled|it} since [2014].", "2020-01-08", "day", "article"),
        ("[It] {sank} on [Monday] after [a pump] {failed|it}.", "2020-01-08", "day", "article"),
        ("It {sank} on Monday, {killing|it} six.", "2020-01-06", "day", "sentence"),
        ("It {sank} on Monday. On the same day, Bo {quit|it}.", "2020-01-06", "day", "sentence"),
        ("Bo was {charged|it} with {robbing} it in May.", "2020-01-08", "day", "article"),
        ("Bo, {shot|it} in the leg, remained in bed on Monday.", "2020-01-08", "day", "article"),
        ("[Ana] {met|it} [Theresa May].", "2020-01-08", "day", "article"),
    ],
)
def test_a_date_comes_from_the_clause_or_else_the_article(marked, day, precision, source):
    found = event(marked, date="2020-01-08T09:30:00")  # a Wednesday
    assert (str(found.period.first), found.date_precision) == (day, precision)
    assert found.date_source == source


def test_a_dutch_article_is_dated_in_dutch():
    marked = "12 maart 2019\n\n[De boot] {zonk|it} [zondag||time]."
    assert str(event(marked, language="nl").period.first) == "2019-03-10"


def test_without_the_articles_date_only_a_full_date_counts():
    assert event("[It] {sank|it} on [Monday].").period is None
    assert str(event("[It] {sank|it} on [3 May 2019].").period.first) == "2019-05-03"
    assert str(event("June 5, 2019\n\n[It] {sank|it} on [Monday].").period.first) == "2019-06-03"


def test_without_topics_shared_events_make_the_stories():
    sample = load_corpus("sample")
    bare = Corpus("bare", tuple(replace(d, topic=None, sentences=()) for d in sample.documents))
    stories = summarise(bare).stories
    assert [len({a.document.id for a in story.articles}) for story in stories] == [5] * 10
    topics = {d.id: d.topic for d in sample.documents}
    assert all(len({topics[a.document.id] for a in story.articles}) == 1 for story in stories)


def test_an_article_without_a_title_is_called_by_its_opening():
    documents = Document("a", "May 3, 2019\n\nA ferry sank. Six died."), Document("blank", " ")
    assert [s.headline for s in summarise(Corpus("c", documents)).stories] == [
        "A ferry sank.",
        "blank",
    ]


def test_a_capital_that_only_opens_a_sentence_makes_no_name():
    marked = "[Thieves] came. [Veltrix] lost [a van] in [June]. It was in [Reading]."
    entities = summarise(Corpus("c", (article("a", marked),))).entities
    assert [entity.name for entity in entities if entity.is_named] == ["Veltrix", "Reading"]
