"""An entity's name, its other names and its one row."""

from dataclasses import replace

import pytest

from coreflab.corpus import Corpus
from coreflab.corpus.documents import Decision
from coreflab.overview import summarise
from marked_articles import article


def named(*texts, topics="t" * 9):
    articles = (article(f"a{n}", text, topic=topics[n]) for n, text in enumerate(texts))
    return [e for e in summarise(Corpus("c", tuple(articles))).entities if e.is_named]


@pytest.mark.parametrize(
    ("marked", "name"),
    [
        ("[Joe Biden's *son||person]", None),
        ("[*Joe Biden's son||person]", None),
        ("[the *Trump administration||organisation]", None),
        ("[*Two-thirds of senators||person]", None),
        ("[the Florida *Governor||person]", None),
        ("[the mayor of Lima||person]", None),
        ("[US *President Ana King||person]", "Ana King"),
        ("[Mayor Bill de *Blasio||person]", "Bill de Blasio"),
        ("[de *Blasio||person]", "de Blasio"),
        ("[President Bashar *al-Assad||person]", "Bashar al-Assad"),
        ("[Violinist Ana *Roe||person]", "Ana Roe"),
        ("[Senators Ana *Roe||person]", "Ana Roe"),
        ("[Christopher Bo *Roe||person]", "Christopher Bo Roe"),
        ("[Beto *O'Rourke||person]", "Beto O'Rourke"),
        ("[*Man-kei Tam of Amnesty||person]", "Man-kei Tam"),
        ("[the *Bank of England||organisation]", "Bank of England"),
    ],
)
def test_a_name_stands_at_the_head_of_its_mention(marked, name):
    assert [entity.name for entity in named(f"{marked} won.")] == ([name] if name else [])


def test_other_names_are_only_those_that_can_be_the_same_name():
    wordings = ["Bill de Blasio", "de Blasio", "de Blasio", "Donald Trump"]
    (mayor,) = named(" ".join(f"So [{words}|it|person] spoke." for words in wordings))
    assert (mayor.name, mayor.other_names) == ("Bill de Blasio", ["de Blasio"])
    wordings = ["the United Kingdom"] * 2 + ["the UK", "the Queen", "the Western United Kingdom"]
    (country,) = named(" ".join(f"So [{words}|it|place] spoke." for words in wordings))
    assert (country.name, country.other_names) == ("United Kingdom", ["UK"])


def test_a_country_is_no_other_name_of_its_senate_and_is_spelt_either_way():
    texts = (
        "So [the US Senate|it] met, and [the US Senate|it] of [the US|it] voted.",
        "So [the United States Senate] met.",
    )
    (senate,) = named(*texts)
    assert (senate.name, senate.other_names) == ("US Senate", ["United States Senate"])


def test_a_name_has_one_row_in_a_story():
    texts = "So [Ana Roe||person] won.", "So [Ana Roe||person] lost, and [Roe||person] left."
    assert [(e.name, len(e.chain.mentions)) for e in named(*texts)] == [("Ana Roe", 3)]
    assert [e.name for e in named(*texts, topics="tu")] == ["Ana Roe"] * 2


def test_a_surname_of_two_people_and_a_town_of_that_name_stay_apart():
    people = "So [Ana Roe||person] met [Bo Roe||person], and [Roe||person] left [Roe||place]."
    assert sorted(e.name for e in named(people)) == ["Ana Roe", "Bo Roe", "Roe", "Roe"]


@pytest.mark.parametrize(
    ("marked", "rows"),
    [
        ("[Mr *Roe||person] sued [Mrs *Roe||person]", 2),
        ("[Mr *Roe||person] sued [Mrs *Roe||person], [Roe||person] and [Mr. *Roe||person]", 3),
        ("[Bo Roe|bo|person] said that [he|bo|person] sued [Mrs *Roe||person]", 2),
        ("[Ana Roe||person] won, and [Mrs *Roe||person] left", 1),
        ("[George W. Bush||person] met [George H. W. Bush||person]", 2),
        ("[Ana Roe||person] is [Ana B. Roe||person]", 1),
    ],
)
def test_relatives_do_not_share_a_row(marked, rows):
    assert len(named(f"So {marked}.")) == rows


def test_namesakes_that_a_person_has_parted_keep_their_rows():
    both = article("a", "So [Ana Roe||person] sued [Ana Roe||person].")
    first, second = (item.place for item in Corpus("c", (both,)).mentions())
    parted = replace(both, decisions=(Decision(first, second, is_same=False),))
    assert len(summarise(Corpus("c", (both,))).entities) == 1
    assert len(summarise(Corpus("c", (parted,))).entities) == 2
