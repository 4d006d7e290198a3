"""How English and Dutch word a date. Each field is a list of words or a regular expression."""

import re
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True, eq=False)
class Wording:
    """In the expressions, which ignore case and white space, `_` stands for a space."""

    weekdays: dict[str, int]  # from 0
    months: dict[str, int]
    short_months: dict[str, int]  # these count only beside a number
    numbers: dict[str, int]
    relative_days: dict[str, int]  # an expression, and how many days ahead it is
    steps: dict[str, int]  # the same for the word before "week" or "Friday"
    coming: str  # like "next", but always the very next
    units: dict[str, str]
    ago: str  # what follows the number in "three days ago"
    part_of_day: str  # after a weekday
    between_parts: str  # of one date: "Friday, June 14", "in March of last year"
    between_dates: str  # of a range or a list
    clock: str  # the zone or unit after a clock time
    not_after: str  # before a date, this makes it a name, a habit or the start of a sum
    not_before: str  # the same after it
    no_year_after: str  # before four digits, this makes them a clock time or an amount
    no_year_before: str  # the same after them
    hours_from_utc: range  # where most of the language's news is written


@cache
def compiled(expression: str) -> re.Pattern[str]:
    return re.compile(expression.replace("_", r"\s+"), re.IGNORECASE | re.VERBOSE)


def _numbered(words: str, *, start: int = 1) -> dict[str, int]:
    return {word: n for n, word in enumerate(words.split(), start)}


_ZONES = r"gmt|utc|z|[ecmp][sd]?t|bst|ces?t|ist|jst|msk|hkt|a[ecw][sd]t|nz[sd]t"

WORDINGS = {
    "en": Wording(
        weekdays=_numbered("monday tuesday wednesday thursday friday saturday sunday", start=0),
        months=_numbered(
            "january february march april may june july august september october november december"
        ),
        short_months=_numbered("jan feb mar apr may jun jul aug sep oct nov dec") | {"sept": 9},
        numbers=_numbered("one two three four five six seven eight nine ten"),
        relative_days={
            "(?:the_)?day_before_yesterday": -2,
            "(?:the_)?day_after_tomorrow": 2,
            "yesterday|last_night": -1,
            "today|tonight|this_(?:morning|afternoon|evening)": 0,
            "tomorrow": 1,
        },
        steps={"last|this_past": -1, "next": 1, "this": 0},
        coming="(?:this_|the_)?coming",
        units={"week": "week", "month": "month", "year": "year"},
        ago="days?_ago",
        part_of_day="morning|afternoon|evening|night",
        between_parts=r"[\s,(\[]|of\b|in\b|the\b|morning|afternoon|evening|night|earl\w+|later?",
        between_dates="to|and|or|through|thru|until|till|into",
        clock=rf"[ap]\.?\s?m\b\.?|(?:{_ZONES}|h|hrs|hours|o'clock|local|\w+_time)\b",
        not_after=r"""(?:day|night|week|weekend|fortnight|month|year|decade)s?
                _(?:before|after|from|since|prior_to|ahead_of|until|ago|earlier|later|ending)(?:_on)?
            |(?:eve|anniversary|week|weekend)_of|every|each|any|following(?<=the\ following)
            |(?:a|one|two)_weeks?_on|(?:about|around|some|over|than|nearly|almost)(?=_\w+_days_ago)
            |previous|preceding|same|a(?=\s+\w+day\b(?!\s+(?!in\b|of\b)\w))
            |(?:fiscal|financial)(?:_year)?|(?:the|its|his|her|their)(?:_very)?(?=\s+(?:last|next)\b)
            |(?-i:Black|Good|Bloody|Easter|Palm|Ash|Super|Cyber|USA|Russia|India|Theresa|Mrs?|Ms)""",
        not_before=r"""(?:before(?=_last)|after(?=_next))|week\b|fortnight
            |(?:a|\w+)_(?:week|month|year)s?_(?:ago|earlier)
            |(?:of_)?(?:that|the_(?:same|following|previous|next))_(?:week|month|year)
            |(?:each|every)_(?:week|month|year)|(?<=11\ )(?:terror\w*_)?attacks
            |(?-i:Times|Telegraph|Mirror|Herald|Express|Show|Day)""",
        no_year_after="at|about|around|some|over|than|nearly|almost|least|flight|route|room|no",
        no_year_before=r"""people|men|women|children|troops|staff|others|(?:kilo)?met(?:re|er)s
            |km|m|kg|miles|feet|ft|acres|hectares|tons|tonnes|dollars|euros|pounds|years|days""",
        hours_from_utc=range(-8, 12),
    ),
    "nl": Wording(
        weekdays=_numbered("maandag dinsdag woensdag donderdag vrijdag zaterdag zondag", start=0),
        months=_numbered(
            """januari februari maart april mei juni juli augustus september oktober november
            december"""
        ),
        short_months=_numbered("jan feb mrt apr mei jun jul aug sep okt nov dec") | {"sept": 9},
        numbers=_numbered("een twee drie vier vijf zes zeven acht negen tien"),
        relative_days={
            "eergisteren": -2,
            "overmorgen": 2,
            "gister(?:en)?(?:ochtend|morgen|middag|avond)?": -1,
            "van(?:daag|ochtend|morgen|middag|avond)": 0,
            r"(?<!de\ )(?<!die\ )morgen(?:ochtend|middag|avond)?": 1,
        },
        steps={"vorige?|afgelopen|verleden": -1, "volgende?": 1, "deze|dit": 0},
        coming="komende?|aanstaande",
        units={"week": "week", "maand": "month", "jaar": "year"},
        ago="dag(?:en)?_geleden",
        part_of_day="ochtend|morgen|middag|avond|nacht",
        between_parts=r"[\s,(\[]|van\b|in\b|op\b",
        between_dates="tot(?:_en_met)?|t/m|en|of|op",
        clock=rf"(?:{_ZONES}|uur|u|\w+_tijd)\b",
        not_after=r"""(?:dag|dagen|week|weken|maand|maanden|jaar|jaren)_(?:voor|na|sinds|geleden)
            |(?:ongeveer|ruim|bijna|dan|zo'n)(?=_\w+_dagen_geleden)|elke|iedere|die|dezelfde|(?:de|het)(?=\s+(?:afgelopen|volgend|komend|vorig))
            |(?-i:Goede|Zwarte|Witte)""",
        not_before=r"""over_\w+_(?:week|weken)|\w+_(?:week|weken|maanden|jaar)_(?:geleden|eerder)
            |daar(?:na|voor|op)|(?:van_)?(?:dat|hetzelfde)_jaar""",
        no_year_after="om|ongeveer|ruim|bijna|dan|circa|minstens|vlucht|zo'n",
        no_year_before="mensen|man|doden|(?:kilo)?meter|km|kilo|ton|euro|dollar|jaar|dagen",
        hours_from_utc=range(1, 3),
    ),
}


def weekday(text: str, *, language: str = "en") -> int | None:
    """The weekday that a mention names, from 0 for Monday. It is known without a date."""
    names = WORDINGS[language].weekdays if language in WORDINGS else {}
    words = re.findall(r"[\w-]+", text.lower())
    return next((names[word] for word in words if word in names), None)


def is_calendar_word(word: str, language: str) -> bool:
    """Whether a word is the name of a month or of a weekday."""
    if (wording := WORDINGS.get(language)) is None:
        return False
    short = wording.short_months if language == "en" else {}  # in Dutch, Jan is a man
    return word.lower().rstrip(".") in (*wording.months, *short, *wording.weekdays)
