"""The links that `--suggest` asks about: those whose answer changes a timeline or a name."""

import numpy as np
import pytest

from coreflab.clustering.blocks import BlockScores
from coreflab.clustering.partition import Partition
from coreflab.corpus import Corpus, write_corpus
from coreflab.corpus.documents import Decision
from coreflab.overview import summarise
from coreflab.resolve import Resolution
from coreflab.resolve.review.corrections import obey
from coreflab.resolve.review.questions import open_questions
from coreflab.resolve.review.suggestions import PairScores
from marked_articles import article
from resolved import rows_of, write_rows

NEWS = Corpus(
    "c",
    (
        article(
            "a",
            "[The Harbour Court|court|organisation] {ruled|ruling} on Monday that [the firm] had"
            " {cheated}. [It|court|organisation] {fined} [the owners] in 2012.",
            date="2019-05-01",
            topic="t",
        ),
        article(
            "b",
            "[Judges] {decided} the case on Monday, [the Harbour Court|court|organisation] {said}."
            " [The Tax Tribunal|court|organisation] and [Norvale Bank||organisation] {agreed}.",
            date="2019-05-01",
            topic="t",
        ),
    ),
)


def questions(corpus, decisions=(), score=0.3):
    """What is asked if every pair of one kind has that score, and chains merge from 0.5."""
    mentions = corpus.mentions()
    rows = np.arange(len(mentions))
    kinds = [rows[[m.mention.kind == kind for m in mentions]] for kind in ("event", "entity")]
    scores = BlockScores.of(len(rows), [(own, np.full((len(own),) * 2, score)) for own in kinds])
    scored = PairScores(scores, np.full(len(rows), 0.5), rows, rows)
    return open_questions(summarise(corpus), [(scored, mentions)], decisions)


def wordings(found):
    return [{item.text.lower() for item in (each.left, each.right)} for each in found]


def test_it_asks_of_two_rows_of_one_day_and_then_of_a_name_in_anothers_chain():
    found = questions(NEWS)
    # Nor of rows of different years, of events that are on no timeline, or of descriptions.
    assert wordings(found) == [{"ruled", "decided"}, {"the harbour court", "the tax tribunal"}]
    assert [suggestion.linked for suggestion in found] == [False, True]
    assert {"the harbour court", "norvale bank"} in wordings(questions(NEWS, score=0.8))


def test_an_answer_is_not_asked_for_again():
    answers = [Decision(s.left.place, s.right.place, s.linked) for s in questions(NEWS)]
    assert len(answers) == 2 and questions(NEWS, answers) == []


def test_a_lead_that_is_filed_under_another_days_news_is_asked_about():
    days = {"2019-05-01": "Staff {struck|strike}.", "2019-05-03": "Crews {walked out|strike}."}
    corpus = Corpus("c", tuple(article(day, text, date=day) for day, text in days.items()))
    assert wordings(questions(corpus)) == [{"struck", "walked out"}]


def test_fifty_are_written_unless_another_number_is_asked_for(tmp_path):
    names = (f"[Ann L{'e' * n}|one|person] met" for n in range(2, 70))
    result = Resolution(Corpus("c", (article("a", f"So {' '.join(names)} them."),)))
    for rows, expected in ((None, 50), (60, 60), (3, 3)):
        result.write_suggestions(tmp_path / f"{rows}.csv", rows=rows)
        assert len(rows_of(tmp_path / f"{rows}.csv")) == expected


def test_parting_two_names_takes_their_other_mentions_along():
    names = ["Ann Lee", "Bo Lund", "she", "Ann Lee", "Mayor Bo Lund"]
    marked = "So " + " met ".join(f"[{name}|one|person]" for name in names)
    mentions = Corpus("c", (article("a", marked),)).mentions()
    partition = Partition(len(mentions))
    obey({Decision(mentions[0].place, mentions[1].place, False): "row 2"}, mentions, partition)
    assert partition.chains().tolist() == [0, 1, 2, 0, 1]


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
def test_the_answers_change_the_timeline_and_the_names(run):
    def shown():
        events = [row["trigger"] for row in rows_of("out/events.csv") if row["role"] == "news"]
        names = {row["name"] for row in rows_of("out/entities.csv")}
        return len(events), "Tax Tribunal" in names

    write_corpus(NEWS, "all.jsonl")
    run("all.jsonl --tables out --suggest check.csv")
    assert shown() == (2, False)
    answers = {"event": "same", "entity": "different"}
    rows = [row | {"decision": answers[row["kind"]]} for row in rows_of("check.csv")]
    write_rows("check.csv", rows)
    run("all.jsonl --corrections check.csv -o all.jsonl --tables out --suggest check.csv")
    assert shown() == (1, True)
