"""A mention of time gets the right period or none. The sentences are invented."""

import re
from datetime import date, timedelta

import pytest

from coreflab.corpus import Document, Mention
from coreflab.corpus.documents import MentionInContext
from coreflab.features.dates import Period, article_date, is_calendar_word, read_date

WEDNESDAY = "2019-06-12"


def read(marked, written=WEDNESDAY, language=None):
    """The period of the words in brackets, as a day, a month, a year or `first/last`."""
    start, end = marked.index("["), marked.index("]") - 1
    text = re.sub(r"[][]", "", marked)
    document = Document("a", text, date=written, language=language)
    period = read_date(MentionInContext(document, Mention(((start, end),), type="time")))
    if period is None:
        return None
    first = period.first
    names = {
        Period.of(first.year): f"{first:%Y}",
        Period.of(first.year, first.month): f"{first:%Y-%m}",
        Period.of_day(first): str(first),
    }
    return names.get(period, f"{first}/{period.last}")


def cases(table):
    """Rows of `sentence | period`, where `-` is no period."""
    rows = [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]
    return [(*row[:-1], None if row[-1] == "-" else row[-1]) for row in rows]


NUMBERS = """
    It sank at [1830 GMT on Tuesday].                          | 2019-06-11
    It sank at [1830 GMT] on Tuesday.                          | -
    It sank at [1830] GMT on Tuesday.                          | -
    It sank at [1830] on Tuesday.                              | -
    It sank on [Tuesday] at 1830 GMT.                          | 2019-06-11
    It sank on [Tuesday, 1830 GMT].                            | 2019-06-11
    It sank [2015 (1915 GMT)].                                 | -
    It sank [2000 hours local time on Monday].                 | 2019-06-10
    It sank on [June 5, 1830 GMT].                             | 2019-06-05
    It sank at [10 a.m. on June 5].                            | 2019-06-05
    It sank at [10:30 June 5].                                 | 2019-06-05
    It sank on [June 5 at 10 pm].                              | 2019-06-05
    It sank at [22:19 GMT, 12 March 2013].                     | 2013-03-12
    It sank in [1830].                                         | 1830
    It sank in [mid-2018].                                     | 2018
    It sank in [the 1990s].                                    | -
    It took [2000 years].                                      | -
    It cost $[1999].                                           | -
    It carried about [2000] of them.                           | -
    Flight [1549] landed.                                      | -
    In [March] 12 people died.                                 | 2019-03
    In [March], 12 died.                                       | 2019-03
    On [June 5], 2000 people marched.                          | -
    It sank on [5 June 2015 UTC].                              | -
    On [June 5] and 12 other days, it rained.                  | -
    It sank on [June 5], 2017.                                 | 2017-06-05
    It sank on [the 5th of May].                               | 2019-05-05
    It sank on [Oct. 21, 2011].                                | 2011-10-21
    It sank on [2018-03-04].                                   | 2018-03-04
    It sank on [25/03/2018].                                   | 2018-03-25
    It sank on [03/04/2018].                                   | -
    It sank on [31 June 2018].                                 | -
    It sank in [February 2016].                                | 2016-02
"""
RANGES = """
    It ran [from Monday to Friday].                            | -
    It ran from [Monday] to Friday.                            | -
    It ran on [5-7 June].                                      | -
    It ran on [June 5-7].                                      | -
    It ran on [June 5 and 6].                                  | -
    It ran between 5 and [7 June].                             | -
    It ran in [2018-19].                                       | -
    It ran in [2018/2019].                                     | -
    It ran between [2010] and 2015.                            | -
    It ran from [March] to May 2017.                           | -
    Its price rose in [2018] to 30 euros.                      | 2018
    It sank on [Monday] and 12 died.                           | 2019-06-10
"""
MODIFIERS = """
    It sank in [March last year].                              | 2018-03
    It sank in [March] last year.                              | 2018-03
    It sank in March [last year].                              | 2018-03
    It sank on [5 March of last year].                         | 2018-03-05
    It sank [last year in March].                              | 2018-03
    It opens in [March next year].                             | 2020-03
    It sank [last Wednesday].                                  | 2019-06-05
    It sank last [Wednesday].                                  | 2019-06-05
    It sank [last Friday].                                     | 2019-06-07
    It sank [last Tuesday].                                    | -
    It sank on [Tuesday last week].                            | 2019-06-04
    It opens [next Wednesday].                                 | 2019-06-19
    It opens [next Monday].                                    | 2019-06-17
    It opens [next Friday].                                    | -
    It opens [this coming Friday].                             | 2019-06-14
    It opens on [Friday next week].                            | 2019-06-21
    It sank [last June].                                       | 2018-06
    It sank [last November].                                   | 2018-11
    It sank [last March].                                      | -
    It sank [the day before yesterday].                        | 2019-06-10
    It sank the day before [yesterday].                        | 2019-06-10
    It opens [the day after tomorrow].                         | 2019-06-14
    It sank on [FRİDAY].                                       | 2019-06-07
    She said on Monday, "It sank [this morning]."              | -
    "It is gone," she said [this morning].                     | 2019-06-12
    It sank [last night].                                      | 2019-06-11
    It sank [early this morning].                              | 2019-06-12
    It sank [late on Tuesday night].                           | 2019-06-11
    It sank [three days ago].                                  | 2019-06-09
    It sank [about ten days ago].                              | -
    It sank [twenty-two days ago].                             | -
    It sank [two years ago].                                   | -
    It sank [last week].                                       | 2019-06-03/2019-06-09
    It sank [last month].                                      | 2019-05
    It sank [earlier this year].                               | 2019
    Prices rose over [the last year].                          | -
    It sank in [the last week of May].                         | -
    It sank [a year ago today].                                | -
    It sank two days before [Monday].                          | -
    It opens [a week from Friday].                             | -
    It opens [a week on Friday].                               | -
    It sank on [Monday two weeks ago].                         | -
    It sank [the following Monday].                            | -
    It sank [the previous Monday].                             | -
    It sank on [the first Monday in May].                      | -
    It sank in [May of that year].                             | -
    It sailed [every Monday].                                  | -
    It sailed on [Mondays].                                    | -
    It sank on [Good Friday].                                  | -
    She told the [Sunday] Times.                               | -
    It sank on [Monday, June 3].                               | 2019-06-03
    It sank on [Monday], June 3.                               | 2019-06-03
    It sank on [Monday, June 4].                               | -
    He fled in 1998 and was caught in [February].              | -
    It sank on [Monday], the day before it was sold.           | 2019-06-10
"""
TENSES = """
    They voted on [Friday].                                    | 2019-06-07
    They will vote on [Friday].                                | 2019-06-14
    They'll vote on [Friday].                                  | 2019-06-14
    They are scheduled to vote on [Friday].                    | 2019-06-14
    The vote is set for [Monday].                              | 2019-06-17
    He is due in court on [Monday].                            | 2019-06-17
    He will be sentenced on [Monday].                          | 2019-06-17
    He is to be sentenced on [Monday].                         | 2019-06-17
    They plan to vote on [Monday].                             | 2019-06-17
    They agreed to meet on [Friday].                           | 2019-06-14
    They agreed to meet on [Monday].                           | -
    They were due to vote on [Monday].                         | -
    It was closed due to fog on [Monday].                      | 2019-06-10
    It fell more than expected on [Monday].                    | 2019-06-10
    They voted on [Wednesday].                                 | 2019-06-12
    They will vote on [Wednesday].                             | 2019-06-12
    On [Friday], they will vote.                               | 2019-06-14
    On [Friday], she said that they will vote.                 | 2019-06-07
    She said on [Friday] that they will vote.                  | 2019-06-07
    She said they will vote on [Friday].                       | 2019-06-14
    She said they would vote on [Friday].                      | 2019-06-14
    She said the trial begins on [Friday].                     | 2019-06-14
    She said the council decides on [Friday].                  | -
    She announced that the council decides on [Friday].        | -
    She told reporters the council decides on [Friday].        | -
    He was held, and on [Friday] he will be tried.             | 2019-06-14
    The man who was held on [Friday] will be tried.            | 2019-06-07
    On [Friday], the man who was held will be tried.           | -
    They will try the man arrested on [Friday].                | 2019-06-07
    They will vote on the proposed law on [Friday].            | 2019-06-14
    She will visit injured workers on [Friday].                | -
    They will look into [Monday]'s crash.                      | -
    They will look into [Monday's crash].                      | -
    They will look into the crash that killed six on [Monday]. | 2019-06-10
    He was hurt in [Monday]'s crash.                           | 2019-06-10
    He was ruled out of [Friday]'s match.                      | -
    They rallied ahead of [Friday]'s vote.                     | 2019-06-14
    It has been shut since [Friday].                           | 2019-06-07
    It was postponed until [Friday].                           | 2019-06-14
    Peru on [Friday] banned it, and it will leave.             | 2019-06-07
    On [Friday], injured workers will march.                   | -
    She ordered him held until his next hearing on [July 5].   | 2019-07-05
    She ordered him held until the hearing on [July 5].        | -
    By [Saturday], she said, it was over.                      | -
    She wanted an answer by [Friday].                          | -
    They found that a bomber had sunk it in [September].       | -
    They have been on strike since early [January].            | 2019-01
    The vote on [Friday]                                       | -
    It sank in [November].                                     | 2018-11
    It will open in [March].                                   | 2020-03
    It will open in [June].                                    | 2019-06
    They sold all seats for the [June 20] final.               | 2019-06-20
    It sank on [June 13].                                      | -
    It is a busy port in [December].                           | -
"""
DUTCH = """
    De raad stemde [vrijdag] over het plan.                    | 2019-06-07
    De raad stemt [vrijdag] over het plan.                     | 2019-06-14
    De raad zal [maandag] stemmen.                             | 2019-06-17
    [Vrijdag] zal de raad stemmen.                             | 2019-06-14
    [Vrijdag] zonk de veerboot.                                | 2019-06-07
    De veerboot is [vrijdagavond] gezonken.                    | 2019-06-07
    De raad heeft het plan [vrijdag] verworpen.                | 2019-06-07
    De man wordt [vrijdag] voorgeleid.                         | 2019-06-14
    De stemming staat gepland voor [maandag].                  | 2019-06-17
    De stemming is [vrijdag].                                  | -
    De stemming is [vrijdag] in Bergen.                        | -
    Hij zei dat de raad [vrijdag] zal stemmen.                 | 2019-06-14
    De boot zonk [dinsdag om 18.30 uur].                       | 2019-06-11
    De boot zonk om [1830 uur].                                | -
    De boot zonk [om 10 uur op 5 juni].                        | 2019-06-05
    De boot zonk in [maart vorig jaar].                        | 2018-03
    De boot zonk [afgelopen woensdag].                         | 2019-06-05
    De boot zonk [vorige week dinsdag].                        | 2019-06-04
    De boot zonk [eergisteren].                                | 2019-06-10
    De boot zonk [gisteravond].                                | 2019-06-11
    De boot zonk [vanmorgen].                                  | 2019-06-12
    De boot zonk in [de morgen].                               | -
    De boot zonk [maandag morgen].                             | 2019-06-10
    De boot vaart [overmorgen].                                | 2019-06-14
    De boot vaart [aanstaande vrijdag].                        | 2019-06-14
    De boot zonk [drie dagen geleden].                         | 2019-06-09
    De boot zonk in de nacht van [zondag] op maandag.          | -
    De boot voer van [5 tot 7 juni].                           | -
    De boot vaart [elke maandag].                              | -
    De boot zonk op [3 mei 2017].                              | 2017-05-03
    De boot zonk [on Monday].                                  | -
"""
OTHER_DAYS = """
    Fares rise starting [Wednesday].                | 2024-10-29                | 2024-10-30
    It announced new fares [starting Wednesday].    | 2024-10-29                | 2024-10-30
    Starting [Wednesday], fares will rise.          | 2024-10-29                | 2024-10-30
    It is anticipated to begin in [January].        | 2019-12-21                | 2020-01
    It sank on [Dec. 30].                           | 2020-01-08                | 2019-12-30
    The [Dec. 30] sinking                           | 2020-01-08                | 2019-12-30
    It sank [last month].                           | 2020-01-31                | 2019-12
    It sank [last week].                            | 2019-06-16                | -
    It sank on [February 29].                       | 2020-03-02                | 2020-02-29
    It sank on [Wednesday] in Sydney.               | 2019-06-11T22:30:00+00:00 | 2019-06-12
    It sank on [Wednesday] in Sydney.               | 2019-06-11T22:30Z         | 2019-06-12
    It sank on [June 12] in Sydney.                 | 2019-06-11T22:30Z         | 2019-06-12
    It sank on [Wednesday] in Sydney.               | 2019-06-12T08:30:00+10:00 | 2019-06-12
    It sank on [Tuesday] in Boston.                 | 2019-06-11T22:30Z         | 2019-06-11
    It sank on [Tuesday] in Boston.                 | 2019-06-12T02:00Z         | 2019-06-11
    It sank on [Wednesday] in Sydney.               | 2019-06-11T18:30:00-04:00 | -
    It sank on [Wednesday] in Auckland.             | 2019-06-11T16:00Z         | -
    It will sail on [Tuesday].                      | 2019-06-12T02:00Z         | -
    It will sail on [Wednesday].                    | 2019-06-11T22:30Z         | 2019-06-12
    It sank [yesterday].                            | 2019-06-11T22:30Z         | -
    It sank [yesterday].                            | 2019-06-11T12:00Z         | 2019-06-10
    It sank [yesterday].                            | 2019-06-11T22:30:00-04:00 | 2019-06-10
    It sank [yesterday].                            | 2019-06-11T22:30:00       | 2019-06-10
"""


@pytest.mark.parametrize(("marked", "period"), cases(NUMBERS))
def test_clock_times_and_amounts_are_neither_years_nor_days(marked, period):
    assert read(marked) == period


@pytest.mark.parametrize(("marked", "period"), cases(RANGES))
def test_a_range_is_no_date(marked, period):
    assert read(marked) == period


@pytest.mark.parametrize(("marked", "period"), cases(MODIFIERS))
def test_the_words_around_a_date_count_whatever_was_marked(marked, period):
    assert read(marked) == period


@pytest.mark.parametrize(("marked", "period"), cases(TENSES))
def test_the_tense_of_its_clause_places_a_date(marked, period):
    assert read(marked) == period


@pytest.mark.parametrize(("marked", "period"), cases(DUTCH))
def test_dutch_is_read_as_dutch(marked, period):
    assert read(marked, language="nl") == period


@pytest.mark.parametrize(("marked", "written", "period"), cases(OTHER_DAYS))
def test_the_turn_of_a_year_and_the_zone_of_a_timestamp(marked, written, period):
    assert read(marked, written) == period


def test_a_date_line_or_the_language_tells_the_writers_day():
    late = "2019-06-11T23:30Z"
    assert read("June 12, 2019\nIt sank [yesterday].", late) == "2019-06-11"
    assert read("De boot zonk [gisteren].", late, "nl") == "2019-06-11"


def test_without_a_day_of_writing_or_a_known_language_little_is_read():
    assert read("It sank on [Monday].", None) is None
    assert read("It sank on [3 May].", None) is None
    assert read("It sank on [3 May 2019].", None) == "2019-05-03"
    assert read("Sie sank am [3. April 2019].", language="de") is None


@pytest.mark.parametrize(
    ("line", "language", "day"),
    [
        ("Wednesday, June 12, 2019", None, date(2019, 6, 12)),
        ("12 maart 2019", "nl", date(2019, 3, 12)),
        ("25/03/2019", None, date(2019, 3, 25)),
        ("03/04/2019", None, None),
        ("Route 66 in 2019", None, None),
    ],
)
def test_a_date_line_is_read_in_the_articles_language(line, language, day):
    assert article_date(Document("a", f"{line}\nText.", language=language)) == day


def test_every_nearby_day_is_read_back_from_its_name():
    """The calendar is the oracle, across the turn of a year and a leap day."""
    for written in (date(2019, 12, 20) + timedelta(n) for n in range(0, 80, 3)):
        for verb, sign in (("sank", -1), ("will sail", 1)):
            for distance in range(7):
                day = written + timedelta(sign * distance)
                assert read(f"It {verb} on [{day:%A}].", str(written)) == str(day)
            for distance in (0, 1, 30, 200, 310):
                day = written + timedelta(sign * distance)
                assert read(f"It {verb} on [{day:%B} {day.day}].", str(written)) == str(day)


def test_jan_is_a_month_only_in_english():
    assert is_calendar_word("Jan.", "en") and not is_calendar_word("Jan", "nl")
