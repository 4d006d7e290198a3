"""What belongs on a timeline, and with which date. The articles are invented and model-labelled."""

from dataclasses import replace

import pytest

from coreflab.cli.resolve import _timeline
from coreflab.corpus import Corpus
from coreflab.corpus.documents import Decision
from coreflab.overview import summarise
from coreflab.overview.tables import make_tables
from marked_articles import article

WEDNESDAY = "2019-11-13"
LEAD = "A ferry {sank} off Skerrow on Monday. "
SANK = ("news", "2019-11-11", "sank")


def report(name, marked, date=WEDNESDAY, **fields):
    return article(name, marked, date=date, topic="t", **fields)


def timeline(*articles):
    (story,) = summarise(Corpus("c", articles)).stories
    return [(role, str(e.period.first), e.trigger.text) for e, role in story.timeline.items()]


def events(*articles):
    return make_tables(Corpus("c", articles)).events


@pytest.mark.parametrize(
    "marked",
    [
        "Divers {searched} the bay.",
        "The owner could be {charged} on Friday.",
        "If the wind {dropped} on Tuesday, nobody saw it.",
        "The captain was not {arrested} on Tuesday.",
        "The mayor {said} on Tuesday that she was sad.",
        '"They {robbed} us on Sunday," a passenger wrote.',
        "It had been due to {dock} on Tuesday.",
        "The line does not plan to {sell} its ships on Friday.",
        "\n{Updated} 12 November 2019",
        "Its owner hopes for an {election} next year.",
        "The {cost} of Monday's {rescue} is unknown.",
        "Nobody was blamed for Friday's {fire}.",
        "No ships {sailed} on Tuesday.",
        "Nobody was {arrested} on Tuesday.",
        "The captain denies that he {dozed} on Sunday.",
        "The line has {run} ferries since March.",
    ],
)
def test_what_is_undated_supposed_denied_or_only_said_is_left_out(marked):
    assert timeline(report("a", LEAD + marked)) == [SANK]


def test_a_dated_event_is_news_background_or_planned():
    marked = (
        "It was {built} in 1974. Police {held} its owner on Tuesday. He will {plead} on Friday."
    )
    assert timeline(report("a", LEAD + marked)) == [
        ("background", "1974-01-01", "built"),
        SANK,
        ("news", "2019-11-12", "held"),
        ("planned", "2019-11-15", "plead"),
    ]
    assert events(report("a", LEAD + marked)).main.tolist() == [False, True, True, True]


def test_what_every_article_repeats_does_not_crowd_out_the_news():
    articles = []
    for n in range(3):
        background = " ".join(f"The firm {{made|old{k}}} part {k}{n}." for k in range(20))
        marked = f"Ana {{won}} race {n}. {background}"
        articles.append(report(str(n), marked, f"2019-11-1{n}", title="A race"))
    assert timeline(*articles) == [("news", f"2019-11-1{n}", "won") for n in range(3)]


@pytest.mark.parametrize(
    ("marked", "title", "word"),
    [
        ("Police {said} that a ferry {sank}.", "Ferry lost", "sank"),
        ("The mayor {warned} of floods.", "Floods feared", "warned"),
        ("[Two {accused} *men] {fled}.", "Men at large", "fled"),
        ("[A *man {named} Bo] {fled}.", "Man at large", "fled"),
        ("The line {said} it would {cut} jobs.", "Jobs to go", "said"),
        ("Roe, who {founded} the line, {resigned}.", "Ferry boss quits", "resigned"),
        ("{Subscribe} now and {save}! A ferry {sank} off Skerrow.", "Skerrow ferry lost", "sank"),
        ("{Reported} by Ana Roe\nA ferry {sank} off Skerrow.", None, "sank"),
    ],
)
def test_the_news_is_the_main_event_of_the_lead(marked, title, word):
    assert timeline(report("a", marked, title=title)) == [("news", WEDNESDAY, word)]


@pytest.mark.parametrize(
    ("marked", "word"),
    [
        ("Six {died} when a ferry {sank} on Monday.", "died"),
        ("In a notice {issued} on Monday, the line {cancelled} all sailings.", "cancelled"),
        ("The line {said} on Monday that it will {close}.", "said"),
    ],
)
def test_the_news_has_the_date_of_its_sentence(marked, word):
    assert timeline(report("a", marked)) == [("news", "2019-11-11", word)]


def test_a_noun_with_a_date_is_a_row_if_no_verb_tells_that_day():
    marked = LEAD + "It was hurt by last Friday's {fire}."
    assert timeline(report("a", marked)) == [("news", "2019-11-08", "fire"), SANK]


def test_a_noun_with_a_day_does_not_give_way_to_another_event_of_its_month():
    marked = LEAD + "It was hurt by last Friday's {fire}. Repairs {began} in November."
    assert ("news", "2019-11-08", "fire") in timeline(report("a", marked))


def test_a_stray_month_dates_only_its_own_mention():
    first = report("a", "Veltrix {recalled|it} its vans. The {recall|it} is its largest.")
    second = report("b", "Veltrix {apologised}. It had {recalled|it} buses in July.", "2019-11-14")
    rows = events(first, second).query("trigger == 'recalled'")
    assert rows[["date_precision", "mentions", "article_ids"]].to_numpy().tolist() == [
        ["month", 1, "b"],
        ["day", 2, "a"],
    ]


def test_two_dates_are_two_rows_although_the_resolver_linked_them():
    marked = "The House {impeached|it} Roe on Tuesday. It {impeached|it} Bo in 1998."
    assert timeline(report("a", marked)) == [
        ("background", "1998-01-01", "impeached"),
        ("news", "2019-11-12", "impeached"),
    ]
    assert sorted(events(report("a", marked)).event_id) == ["it", "it~2"]


def test_the_row_shows_the_sentence_that_gave_the_date_and_the_first_report():
    first = report("a", "A ferry {sank|it}.", "2019-11-12", title="First")
    second = report("b", "Divers {came}. The ferry {went down|it} on Monday.", title="Second")
    (row,) = events(first, second).query("event_id == 'it'").itertuples()
    assert (row.sentence, row.title) == ("The ferry went down on Monday.", "Second")
    assert (str(row.date.date()), str(row.first_reported.date())) == ("2019-11-11", "2019-11-12")


def test_a_plan_gives_way_to_the_report_that_it_happened():
    plan = report("a", "The council will {vote|it} on Friday.")
    assert timeline(plan) == [("planned", "2019-11-15", "vote")]
    done = report("b", "The council {voted|it} on Friday.", "2019-11-16")
    assert timeline(plan, done) == [("news", "2019-11-15", "voted")]


@pytest.mark.parametrize("when", [" on Friday", ""])
def test_the_news_that_it_happened_is_not_filed_under_its_plan(when):
    plan = report("a", f"The council will {{vote|it}}{when}.")
    marked = "Members {voted|it} to close the school."
    rows = timeline(plan, report("b", marked, "2019-11-18"))
    assert rows == [*timeline(plan), ("news", "2019-11-18", "voted")]
    planned_day = rows[0][1]
    same_day = report("b", marked, planned_day)
    assert timeline(plan, same_day) == [("news", planned_day, "voted")]
    assert events(plan, same_day).date_source.tolist() == ["article"]


def test_like_events_of_one_day_are_two_rows_if_their_names_differ():
    marked = "A bomb {{killed}} six people in [{}||place] on Monday."
    lima, cusco = (report(town, marked.format(town)) for town in ("Lima", "Cusco"))
    assert len(timeline(lima, cusco)) == 2


@pytest.mark.parametrize(
    "marked", ["A second ferry {sank} off Skerrow on Monday.", "Nets burned in Monday's {fire}."]
)
def test_events_that_a_person_has_parted_keep_their_rows(marked):
    both = report("a", LEAD + marked)
    first, second = (item.place for item in Corpus("c", (both,)).mentions())
    assert len(timeline(both)) == 1
    assert len(timeline(replace(both, decisions=(Decision(first, second, is_same=False),)))) == 2


@pytest.mark.parametrize("when", ["yesterday", "on Monday", "in fog"])
def test_a_late_reprint_is_the_same_report(when):
    marked = f"A ferry {{sank|it}} off Skerrow {when}. Nobody was hurt."
    original, reprint = report("a", marked), report("b", marked, "2019-11-25")
    assert timeline(original, reprint) == timeline(original)
    assert events(original, reprint)[["articles", "reports"]].to_numpy().tolist() == [[2, 1]]


def test_two_reports_that_the_resolver_did_not_link_are_one_row():
    other = report("b", "The Skerrow ferry {capsized} on Monday. It was old.")
    assert timeline(report("a", LEAD), other) == [SANK]


def test_the_terminal_shows_a_timeline_without_its_background():
    marked = "Ana {quit}. It {opened} in 1974. It {shut} in October. Bo will {come} on Friday."
    (story,) = summarise(Corpus("c", (report("a", marked, title="Ana quits"),))).stories
    assert _timeline(story) == [
        "Ana quits (t, 1 article(s))",
        "  2019-10     It **shut** in October",
        "  2019-11-13~ Ana **quit**",
        "  2019-11-15  Planned: Bo will **come** on Friday",
    ]


def test_a_lead_whose_subject_has_a_clause_gives_one_row():
    marked = "The families who {fled} the fire {returned} to their homes on Friday."
    events = make_tables(Corpus("c", (article("a", marked, date="2025-09-13"),))).events
    assert events.query("main")["trigger"].tolist() == ["returned"]
