"""Stage 2 on text that articles share: notices, wire leads and whole copies."""

import json
import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from coreflab.arrays import renumbered
from coreflab.clustering import topics
from coreflab.clustering.blocks import UNKNOWN
from coreflab.corpus import Corpus, Document, load_corpus, read_corpus
from coreflab.corpus.tokens import tokenise
from coreflab.resolve import resolve
from coreflab.resolve.model import ResolverSettings
from coreflab.resolve.stories import grouping as group
from coreflab.resolve.stories.copies import hashed_runs, overlaps, shingles_of
from coreflab.resolve.stories.grouping import (
    Grouping,
    find_originals,
    group_stories,
    outline_articles,
)

# Model-labelled from the articles' titles. Rows are counted from 1.
WIKINEWS_KEY = Path(__file__).parents[1] / "fixtures" / "stories" / "wikinews_2019.stories.json"

PAYWALL = (
    "This article is for subscribers only. To go on reading, please sign in to your account or "
    "take out a subscription today. Subscribers get unlimited access to every story on our website "
    "and in our app, the daily digital edition, our newsletters, puzzles and podcasts. You can "
    "cancel at any time. Write to our customer service team for help with your account."
)
NOTICES = {
    "long": PAYWALL,
    "short": "Log in to read more.",
    "named": "Copyright 2031 The Harlow Gazette, of Dunmore Media. Get our Friday briefing.",
}
TEASERS = [
    "Ferry crews in Oslo went on strike on Sunday over pay.",
    "A jury in Leeds convicted the banker Tom Ferrow of fraud.",
    "An earthquake struck the island of Skerrow and killed five people.",
]
REPORT = (
    "The river Wend burst its banks in Harlow, and hundreds of families left their homes. "
    "Firefighters rowed through the old market to reach a care home. Mayor Ana Ruiz opened two "
    "schools as shelters and asked the army for pumps. The railway to Dunmore is closed, because "
    "a bridge has lost one of its piers. Farmers downstream moved their cattle to higher ground. "
    "Insurers expect claims of several million pounds. A barrier was promised nine years ago but "
    "never built. Forecasters say that more rain will fall on the hills before the water drops."
)


def articles(texts, **fields):
    return [Document(str(number), text, **fields) for number, text in enumerate(texts)]


def outlined(documents):
    return outline_articles([tokenise(document, headlines=True) for document in documents], "en")


def stories(documents, given=None):
    return grouped(outlined(documents), given)


def grouped(outlines, given=None):
    return renumbered(group_stories(outlines, find_originals(outlines), Grouping(), given)).tolist()


def under(notice, documents, place="end"):
    layout = "{notice}\n\n{text}" if place == "top" else "{text} {notice}"
    texts = (layout.format(notice=notice, text=document.text) for document in documents)
    return [
        Document(document.id, text, title=document.title, date=document.date)
        for document, text in zip(documents, texts, strict=True)
    ]


def quake_reports(count):
    rng = random.Random(0)
    choices = "Pia Sven Mira Ruth Lena", "Novak Marsh Brandt Okoye", "harbour market bridge church"
    reports = []
    for number in range(count):
        first, last, place = (rng.choice(words.split()) for words in choices)
        harm, tremors = rng.choice(["closed", "flooded", "burned"]), rng.randrange(100, 999)
        text = (
            f"An earthquake struck the island of Skerrow on Tuesday, killing {number + 2} people. "
            f"{first} {last} said the {place} {harm} after {tremors} tremors."
        )
        reports.append(Document(str(number), text, title=f"Skerrow quake {number}"))
    return reports


def pairs_in(sets):
    return {pair for members in sets for pair in combinations(sorted(members), 2)}


def linked(labels):
    return pairs_in(np.flatnonzero(np.array(labels) == label).tolist() for label in set(labels))


@pytest.fixture(scope="module")
def wikinews(real_data):
    return read_corpus(real_data("wikinews/wikinews_2019.csv")).documents


@pytest.fixture(scope="module")
def wikinews_outlines(wikinews):
    return outlined(wikinews)


def precision_and_recall(labels):
    key = json.loads(WIKINEWS_KEY.read_text())
    links, related = pairs_in(key["stories"]), pairs_in(key["related"])
    found = {(one + 1, other + 1) for one, other in linked(labels)} - (related - links)
    return len(links & found) / len(found), len(links & found) / len(links)


@pytest.mark.parametrize("place", ["top", "end"])
@pytest.mark.parametrize("notice", NOTICES)
def test_a_notice_makes_neither_a_story_nor_copies(notice, place):
    documents = under(NOTICES[notice], articles(TEASERS), place)
    assert stories(documents) == find_originals(outlined(documents)).tolist() == [0, 1, 2]


def test_two_articles_are_enough_to_show_a_long_notice():
    assert stories(under(PAYWALL, articles(TEASERS[:2]))) == [0, 1]


def test_a_notice_is_found_after_a_teaser_that_breaks_off():
    teasers = articles(text.rpartition(" ")[0] + "…" for text in TEASERS)
    assert stories(under("Readers with an account see more.", teasers)) == [0, 1, 2]


def test_articles_that_are_only_a_notice_are_grouped_by_their_titles():
    titles = [*TEASERS, "Oslo ferry crews strike over pay"]
    documents = [Document(title, PAYWALL, title=title) for title in titles]
    assert stories(documents) == [0, 1, 2, 0]


def test_a_notice_is_found_though_each_article_has_copies():
    documents = under(PAYWALL, articles(TEASERS * 20))
    assert stories(documents) == find_originals(outlined(documents)).tolist() == [0, 1, 2] * 20


def test_one_notice_does_not_vouch_for_another():
    offers = ["Subscribers get a free account for a friend.", "Give a subscription to subscribers."]
    texts = [*TEASERS, "Ivan Petrov won the chess title with a queen sacrifice."]
    texts += ["A rocket carried four satellites into orbit.", "Wolves have returned to Jutland."]
    offered = articles(f"{text} {offers[number % 2]}" for number, text in enumerate(texts))
    assert stories(under(PAYWALL, offered)) == list(range(6))


@pytest.mark.parametrize(("notice", "place"), [("long", "top"), ("short", "top"), ("named", "end")])
def test_real_articles_give_the_same_stories_under_a_notice(wikinews, notice, place):
    documents = wikinews[60:120]
    assert stories(under(NOTICES[notice], documents, place)) == stories(documents)


@pytest.mark.parametrize(
    "lead",
    [
        "An earthquake struck the island of Skerrow on Tuesday and killed five people.",
        f"{REPORT} Roads to Askby, Norrick and Tolvey are under water.",
    ],
    ids=["lead", "whole report"],
)
def test_reports_that_share_only_their_wire_text_are_one_story(lead):
    details = [
        "Boats were sent from the mainland at dawn.",
        "All schools will stay shut for a week.",
        "Engineers are checking an old dam for cracks.",
    ]
    reports = articles([*(f"{lead} {detail}" for detail in details), TEASERS[0]])
    assert stories(reports) == stories(under(PAYWALL, reports)) == [0, 0, 0, 1]


def test_a_lead_that_the_articles_go_on_about_is_kept():
    lead = "A strong earthquake has wrecked the harbour and the hospital of a remote island."
    details = [
        "Divers searched the harbour for boats that sank.",
        "Patients of the hospital were flown out by helicopter.",
        "Geologists had not expected an earthquake so far north.",
    ]
    assert stories(articles(f"{lead} {detail}" for detail in details)) == [0, 0, 0]


def test_a_quotation_in_reports_of_one_event_is_kept():
    quotation = '"We will not rest until every last person has been brought home."'
    reports = [
        "Rescuers dug for trapped miners in Askby after a tunnel fell in.",
        "A tunnel collapse has trapped nine miners near Askby.",
        "Families of the miners trapped in Askby waited by the tunnel.",
    ]
    outlines = outlined(articles(f"{report} {quotation}" for report in reports))
    [term] = hashed_runs(["brought home"], 1)
    assert all(term in outline.lead for outline in outlines)


@pytest.mark.parametrize("count", [3, 50, 150, 200, 600])
def test_reports_of_one_event_are_one_story_however_many(count):
    assert stories(quake_reports(count) + articles(TEASERS[:2])) == [0] * count + [1, 2]


def test_a_story_may_outgrow_the_parts_of_a_large_collection(monkeypatch):
    for module in (topics, group):
        monkeypatch.setattr(module, "ALL_PAIRS_DOCUMENTS", 120)
    documents = quake_reports(300) + articles(TEASERS[:2])
    assert stories(documents) == [0] * 300 + [1, 2]
    first, second, *_ = stories(documents, np.array([0, 1] + [UNKNOWN] * 300))
    assert first != second


@pytest.mark.parametrize("most_trimmed", [0, 8])
def test_a_thousand_copies_count_once_and_take_linear_work(most_trimmed):
    rng, words = random.Random(0), REPORT.split()
    texts = [
        " ".join(words[rng.randint(0, most_trimmed) : len(words) - rng.randint(0, most_trimmed)])
        for _ in range(1000)
    ]
    originals = find_originals(outlined(articles([*texts, *TEASERS])))
    assert originals.tolist() == [0] * 1000 + [1000, 1001, 1002]
    assert sum(1 for _ in overlaps([shingles_of(text) for text in texts])) < 5 * len(texts)


@pytest.mark.parametrize("title", [None, "Item"])
def test_copies_may_each_end_in_a_line_of_their_own(title):
    lines = ["Printed on page four of our weekend edition.", "Photographs were sent by a reader."]
    copies = articles((f"{REPORT} {line}" for line in lines), title=title)
    assert find_originals(outlined(copies)).tolist() == [0, 0]


def test_a_notice_need_not_sell_anything():
    notice = (
        PAYWALL.replace("ubscri", "upport").replace("newsletters", "maps").replace("sign", "go")
    )
    documents = [Document(text, text, title=text[:20]) for text in TEASERS]
    assert stories(under(notice, documents)) == [0, 1, 2]


def test_the_order_of_the_articles_does_not_matter():
    documents = under(PAYWALL, quake_reports(20) + articles([*TEASERS[:2], REPORT, REPORT[:-30]]))
    expected = stories(documents)
    assert expected == [0] * 20 + [1, 2, 3, 3]
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(len(documents))
        found = np.array(stories([documents[number] for number in order]))
        assert renumbered(found[np.argsort(order)]).tolist() == expected


def test_an_added_article_does_not_join_a_story_for_its_notice(small_resolver):
    follow_up = "The strike of ferry crews in Oslo over pay went on."
    first, *later = under(PAYWALL, articles([*TEASERS, follow_up]))
    earlier = resolve(Corpus("old", (first,)), model=small_resolver, cache=False).corpus
    grown = resolve(Corpus("new", tuple(later)), model=small_resolver, add_to=earlier, cache=False)
    assert renumbered([d.topic for d in grown.corpus.documents]).tolist() == [0, 1, 2, 0]


def test_the_stories_of_wikinews(wikinews_outlines):
    assert min(precision_and_recall(grouped(wikinews_outlines))) >= 0.85


def test_the_stories_of_wikinews_ten_at_a_time(wikinews_outlines):
    labels = []
    for end in range(10, len(wikinews_outlines) + 10, 10):
        so_far = wikinews_outlines[:end]
        labels = grouped(so_far, np.array(labels + [UNKNOWN] * (len(so_far) - len(labels))))
    precision, recall = precision_and_recall(labels)
    assert precision >= 0.78 and recall >= 0.85


def test_one_more_article_leaves_the_stories_of_the_others_nearly_alone(wikinews_outlines):
    results = {size: grouped(wikinews_outlines[:size]) for size in range(90, 111)}
    for size in range(90, 110):
        assert len(linked(results[size]) ^ linked(results[size + 1][:size])) <= 3


def test_settings_that_earlier_releases_stored_give_todays_grouping():
    stored = {"threshold": 0.18, "names": 0.3, "dates": 0.3, "days": 7.0, "half_life": 730.0}
    model = {"encoder": "any", "depth": 1, "language": "en", "kinds": ["event"]}
    for grouping in (stored, stored | {"largest_gain": 2.5}):
        assert ResolverSettings(**model, grouping=grouping).grouping == Grouping()
    own = ResolverSettings(**model, grouping=stored | {"threshold": 0.3})
    assert own.grouping == Grouping(threshold=0.3)


def test_articles_without_words_stand_alone():
    assert stories(articles(["", "?", "The"])) == [0, 1, 2]


def test_the_stories_of_ecb_dev(real_data):
    dev = [d for d in load_corpus(real_data("ecbplus")).documents if d.split == "dev"]
    links = linked([document.topic for document in dev])
    found = linked(stories(dev))
    assert len(links & found) / len(found) >= 0.9 and len(links & found) / len(links) >= 0.96
