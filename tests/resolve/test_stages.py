"""The stages that need no encoder."""

import re

import numpy as np
import pytest
from scipy.sparse import csr_array

from coreflab.clustering.blocks import UNKNOWN
from coreflab.clustering.partition import Partition
from coreflab.corpus import Corpus, Document, Mention
from coreflab.corpus.documents import MentionInContext
from coreflab.corpus.tokens import tokenise
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.reliability import reliability
from coreflab.resolve.link.confidence import EVIDENCE_COLUMNS, calibrate, correctness
from coreflab.resolve.link.constraints import namesakes, nested_pairs
from coreflab.resolve.names import link_names
from coreflab.resolve.stories.grouping import Grouping, Outline, find_originals, group_stories


def joined(*chains, apart=()):
    """Whether stage 4 joins the first two chains. Each is written "type: name; name"."""
    mentions, numbers = [], []
    for number, chain in enumerate(chains):
        entity_type, names = chain.split(": ")
        for name in names.split("; "):
            text = f"They saw {name} there."
            kind = "event" if entity_type == "event" else "entity"
            mention = Mention(((9, 9 + len(name)),), kind, type=entity_type)
            document = tokenise(Document(str(len(mentions)), text, (mention,)))
            mentions.append(MentionInContext(document, mention))
            numbers.append(number)
    constraints = csr_array(np.isin(numbers, apart)[:, None].astype(float))
    linked = link_names(mentions, np.array(numbers), constraints, language="en")
    return linked[numbers.index(0)] == linked[numbers.index(1)]


@pytest.mark.parametrize(
    ("chains", "expected"),
    [
        (["person: Helen Marsh; Marsh; she", "person: Mayor Helen Marsh"], True),
        (["person: José Núñez", "person: Jose Nunez"], True),
        (["person: Helen Marsh; Marsh", "person: Marsh"], False),
        (["person: Marsh", "person: Marsh"], False),
        (["person: Helen Marsh", "person: Peter Marsh"], False),
        (["person: Helen J. Marsh", "person: Helen Marsh"], True),
        (["person: Tom W. Reyes", "person: Tom H. W. Reyes"], False),
        (["person: Port Ellery", "place: Port Ellery"], False),
        (["organisation: Veldt Steel Ltd", "organisation: Veldt Steel"], True),
        (["organisation: the Supreme Court", "organisation: the Supreme Court"], False),
        (["organisation: World Tide Office; WTO", "organisation: WTO"], True),
        (["organisation: World Tide Office", "organisation: WTO"], False),
        (["place: Wet Tea Oasis; WTO", "place: WTO", "place: World Tide Office; WTO"], False),
        (["organisation: Veldt Steel", "other: Veldt Steel"], True),
        (["other: Gold Cup", "other: Gold Cup"], False),
        (["event: the 2012 Skerrow Regatta", "event: 2012 Skerrow Regatta"], True),
        (["event: 2012 Skerrow Regatta", "event: 2013 Skerrow Regatta"], False),
        (["event: Skerrow Regatta", "event: Skerrow Regatta"], False),
        (["event: 2012 regatta", "event: 2012 regatta"], False),
        (["time: Easter", "time: Easter"], False),
    ],
)
def test_which_names_link_across_stories(chains, expected):
    assert joined(*chains) == expected


@pytest.mark.parametrize(
    ("names", "stories", "apart"),
    [
        (["Helen Marsh", "Peter Marsh"], [0, 0], True),
        (["Helen Marsh", "Peter Marsh"], [0, 1], False),
        (["Helen Marsh", "H. Marsh"], [0, 0], False),
        (["Helen Marsh", "Marsh"], [0, 0], False),
        (["Helen Marsh", "Peter Reyes"], [0, 0], False),
    ],
)
def test_which_namesakes_of_one_story_are_kept_apart(names, stories, apart):
    mentions = []
    for name in names:
        mention = Mention(((9, 9 + len(name)),), type="person")
        document = tokenise(Document(name, f"They saw {name} there.", (mention,)))
        mentions.append(MentionInContext(document, mention))
    constraints = namesakes(mentions, np.arange(2), np.array(stories), "en")
    assert Partition.under(constraints).join(0, 1) != apart


@pytest.mark.parametrize(
    ("outer", "head", "inner", "apart"),
    [
        ("the city's mayor", "mayor", "the city's", True),
        ("the city's mayor", "city", "the city's", True),
        ("the mayor of Harlow", "mayor", "Harlow", True),
        ("her deputy", "deputy", "her", True),
        ("a man who lost his job", "man", "his", False),
        ("Helen Marsh, who won", "Marsh", "Helen Marsh", False),
    ],
)
def test_which_nested_phrases_are_two_entities(outer, head, inner, apart):
    def span(words):
        return outer.index(words), outer.index(words) + len(words)

    mentions = Mention((span(inner),)), Mention((span(outer),), head=span(head))
    found = Corpus("c", (Document("a", outer, mentions),)).mentions()
    assert list(nested_pairs(found, "en")) == [(1, 0)] * apart


def test_dates_bring_reports_of_one_week_closer_and_part_those_of_other_years():
    same_day, a_month, two_years, unknown = Grouping().date_factors(np.array([0, 30, 730, np.nan]))
    assert unknown >= same_day > 1 > a_month > 0.95 and two_years == pytest.approx(0.5)


def test_names_obey_constraints():
    chains = "person: Helen Marsh", "person: Helen Marsh"
    assert joined(*chains, apart=[0]) and not joined(*chains, apart=[0, 1])


def test_a_partition_never_joins_what_is_kept_apart_and_joins_all_else():
    rng = np.random.default_rng(0)
    for _ in range(50):
        partition, labels = Partition(12), np.arange(12)
        apart = [rng.choice(12, 2, replace=False) for _ in range(3)]
        for reason, pair in enumerate(apart):
            for item in pair:
                partition.keep_apart(int(item), reason)
        for one, other in rng.integers(12, size=(15, 2)).tolist():
            tried = np.where(labels == labels[one], labels[other], labels)
            is_allowed = all(tried[a] != tried[b] for a, b in apart)
            assert partition.join(one, other) == is_allowed
            labels = tried if is_allowed else labels
        chains = partition.chains()
        assert ((chains == chains[:, None]) == (labels == labels[:, None])).all()


def outlines(*texts):
    return [Outline.of(tokenise(Document(str(n), text)), "en") for n, text in enumerate(texts)]


FLOOD = "The river Wend flooded the town of Harlow, and hundreds of families left their homes."
FLOOD_AGAIN = "Hundreds of families in Harlow left home as the Wend flooded its banks overnight."
CHESS = "Ivan Petrov won the chess title in Dunmore after a queen sacrifice in the last game."


def test_given_stories_stay_whole_and_apart_and_take_new_articles():
    found = outlines(FLOOD, FLOOD_AGAIN, CHESS, FLOOD + " More rain is due, and more will leave.")
    each_once = np.arange(4)
    assert group_stories(found, each_once, Grouping()).tolist() in ([0, 0, 1, 0], [1, 1, 0, 1])
    stories = group_stories(found, each_once, Grouping(), np.array([0, 1, 1, UNKNOWN]))
    assert stories[0] == stories[3] != stories[1] == stories[2]


def test_a_few_chance_words_make_no_story_in_a_small_collection():
    def article(number):  # 50 words of its own, and one phrase that another article has too
        own = " ".join(f"w{number}x{word}" for word in range(50))
        return f"{own} said{number // 2} police{number // 2} today{number // 2}"

    found = outlines(FLOOD, FLOOD_AGAIN, *map(article, range(12)))
    stories = group_stories(found, np.arange(len(found)), Grouping())
    assert stories[0] == stories[1] and len(set(stories)) == 13


def test_copies_are_found_whatever_their_case_and_spacing():
    long = f"{FLOOD} {FLOOD_AGAIN}"
    found = outlines(CHESS, long, re.sub(" ", "  ", long.upper()) + " (AP)", FLOOD, "", "")
    assert find_originals(found).tolist() == [0, 1, 1, 3, 4, 5]


def test_correctness_is_b_cubed_precision_without_the_mention_itself():
    rng = np.random.default_rng(0)
    key, chains = rng.integers(5, size=60), rng.integers(6, size=60)
    sizes = np.bincount(chains)[chains]
    with_itself = (correctness(key, chains) * (sizes - 1) + 1) / sizes
    assert with_itself.mean() == pytest.approx(score_labels(key, chains).bcub.precision)
    assert correctness(np.array([0, 0, 1]), np.arange(3)).tolist() == [0, 0, 1]


def test_calibration_recovers_the_rule_that_made_the_labels():
    rng = np.random.default_rng(0)
    columns, weights = rng.normal(size=(8000, EVIDENCE_COLUMNS)), rng.normal(size=EVIDENCE_COLUMNS)
    truth = 1 / (1 + np.exp(-columns @ weights))
    labels = (rng.random(8000) < truth).astype(float)
    fitted = calibrate(columns, labels, ["event"] * 8000)
    assert fitted["event"] == fitted["entity"] == pytest.approx(weights, abs=0.2)
    assert reliability(truth, labels)["calibration_error"] < 0.02
    assert reliability(np.ones(8000), labels)["calibration_error"] == pytest.approx(
        1 - labels.mean()
    )
