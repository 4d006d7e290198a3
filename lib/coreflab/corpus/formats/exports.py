"""Downloads from Nexis and Factiva: many articles in one file, each with labelled fields.

They are read from the file's text, so a layout is the same in plain text, HTML, Word and PDF. An
article has a head with its title, source and date, a body, and a foot. The labelled fields of head
and foot go to `meta`. The cover page and the search summary are no articles.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from coreflab.corpus.io.dates import DAY
from coreflab.corpus.io.markup import joined_paragraphs, tidy_lines
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.records import Record

_lines = partial(re.compile, flags=re.MULTILINE)

# A date may follow a weekday. A magazine has only a month or two.
_MONTHS = r"(?!Copyright)[^\W\d]+(?:[/-][^\W\d]+)?,? [0-9]{4}$"
_DATE = rf"(?:[^\W\d]+,? )??(?P<date>{DAY}|{_MONTHS})"
_WORD_COUNT = r"[0-9][0-9., ]* (?i:words?|wörter|mots|woorden|palabras|parole|palavras)$"
_COPYRIGHT = r"(?i:©|\(c\)|copyright|rights reserved)"
_LANGUAGE = "English|German|Deutsch|French|Français|Dutch|Nederlands"
_NO_SENTENCE = r".{1,100}(?<![.!?])$"
_REST_OF_PARAGRAPH = r".*(?:\n.+)*"
_PAGE_NUMBER = _lines(r"^Page \d+ of \d+(?: ©.* Factiva.*)?\n")
_COVER = _lines(r"(?s:\A.*)^(?:Search Type:.*|(?:Narrowed by\n+.+|Content Type .*)\n+.+)\n")
_ONLY_A_COVER = _lines(r"^Job Number: \d+\n+Documents? \(\d+\)$")

# Nexis's labels in English, German and French. A text may well start with `LONDON:` or `ANCHOR:`.
_LENGTH = "LENGTH|LÄNGE|LONGUEUR"
_IN_HEAD = (
    f"{_LENGTH}|BYLINE|AUTOR|AUTEUR|SECTION|RUBRIK|RUBRIQUE|DATELINE|ORIGINE-DEPECHE|HIGHLIGHT"
    "|ENCART|HEADLINE"
)
_IN_FOOT = (
    "LOAD-DATE|DATE-CHARGEMENT|GRAPHIC|GRAFIK|GRAPHIQUE|CORRECTION-DATE|PUBLICATION-TYPE"
    f"|DOCUMENT-TYPE|JOURNAL-CODE|UPDATE(?=: {DAY}$)|(?:LANGUAGE|SPRACHE|LANGUE)(?=: [A-Z]{{3}})"
)
# These may as well open a paragraph of the text, so they count only next to the others.
_INSIDE_HEAD = "SOURCE|SERIES|SHOW|GUESTS|ANCHORS|NAME"
_INDEX = r"SUBJECT|GEOGRAPHIC|PERSON|[A-Z-]+(?=: [^a-z\n]* \([0-9]+%\))"  # as in `FLOODS (90%)`
_BEFORE_FOOT = rf"(?:(?:URL|TYPE|NOTES|{_INDEX}): {_REST_OF_PARAGRAPH}\n\n){{,12}}"
_MORE_FIELDS = rf"(?:\n\n(?:{_IN_HEAD}):{_REST_OF_PARAGRAPH}|\n(?:{_IN_HEAD}):.*)*(?:\n+BODY:)?"
_BODY = "Body|Text|Texte|Corps"
_FACTIVA_ID = _lines(r"^(?:AN\s+)?Do[ck]umento? (?P<id>(?=\w*[0-9]{6})\w{20,26})$")
_EUROPRESSE_ID = re.compile(r"news·[0-9]{8}·\S+")
_HEAD_CODES = "SE|CLM|HD|BY|CR|WC|PD|ET|SN|SC|NGC|GC|ED|PG|VOL|LA|CY|LP"
_FOOT_CODES = "RF|CT|ART|CO|IN|NS|RE|IPD|IPC|PUB"
_COLUMNS = {"HD": "title", "PD": "date", "SN": "source", "BY": "byline", "SE": "section"}


@dataclass(frozen=True)
class ExportLayout:
    """Where a database's download parts its articles, and an article its head, body and foot.

    A file is in the layout if it has a `boundary` and a `mark`. A boundary ends an article, unless
    it `opens` one. The head ends with the first of `head_ends` that is found. `heading` reads its
    unlabelled lines. `lone_label` finds a label whose value is on the next line.
    """

    boundary: re.Pattern[str]
    mark: re.Pattern[str]
    head_ends: tuple[re.Pattern[str], ...]
    heading: Callable[[str], Record]
    head_label: re.Pattern[str] | None = None
    foot_start: re.Pattern[str] | None = None
    foot_label: re.Pattern[str] | None = None
    lone_label: re.Pattern[str] | None = None
    not_in_body: re.Pattern[str] | None = None
    opens: bool = False
    is_wrapped: bool = False


def _groups(pattern: str, text: str) -> Record:
    found = _lines(pattern).search(text)
    return found.groupdict() if found else {"title": text}


def _lexisnexis_heading(text: str) -> Record:
    """The source, the date with the edition on the lines below it, and the title."""
    pattern = rf"^(?:(?P<source>.+)\n+)?{_DATE}.*(?P<edition>(?:\n.+)*(?=\n\n))?(?P<title>(?s:.*))"
    return _groups(pattern, text)


def _nexis_uni_heading(text: str) -> Record:
    """The title, source and date. After a cover, only a `;` or a bare break goes on in a title."""
    title = r"\A(?:.+\n+){1,3}|(?:.+;\n+)*.+\n+|(?:.+\n){2}\n"
    return _groups(rf"^(?P<title>{title})(?P<source>.+)\n+{_DATE}", _COVER.sub("", text).lstrip())


def _factiva_heading(text: str) -> Record:
    """A section and a byline may stand around the title, and nothing says which line is which."""
    source = r"(?:[0-9]+:[0-9]+.*\n+)?(?P<source>.+)"  # after the time of day, if there is one
    fields = _groups(rf"(?P<above>(?s:\A.*?))^{_WORD_COUNT}\n+{_DATE}.*\n+{source}", text)
    above = fields.pop("above", "")
    if lines := [line for line in above.split("\n") if line][-4:]:  # not the contents page
        beside_count = above.rpartition("\n\n")[2].split("\n")

        def likeness(line: str) -> tuple[bool, ...]:
            return line.startswith("HD "), not line.startswith("By "), line not in beside_count

        title = max(lines, key=lambda line: (likeness(line), len(line.split())))
        lines.remove(title)
        fields |= {"title": title.removeprefix("HD "), "credits": "; ".join(lines)}
    return fields


LAYOUTS = {
    "LexisNexis": ExportLayout(
        boundary=_lines(
            r"^(?:FOCUS - )?(?:\d+ of \d+ DOCUMENTS?|Do[ck]ument \d+ (?:of|von|de|van) \d+)$"
        ),
        mark=_lines(rf"^(?:{_IN_HEAD}|{_IN_FOOT}): "),
        head_ends=(
            _lines("^BODY:$"),
            _lines(rf"^(?:{_LENGTH}): {_WORD_COUNT}{_MORE_FIELDS}"),
            _lines(rf"^(?:{_IN_HEAD}): .*{_MORE_FIELDS}"),
            _lines(rf"^{_DATE}{_REST_OF_PARAGRAPH}\n\n{_REST_OF_PARAGRAPH}"),
        ),
        heading=_lexisnexis_heading,
        head_label=_lines(rf"^({_IN_HEAD}|{_INSIDE_HEAD}|BODY):"),
        foot_start=_lines(rf"^{_BEFORE_FOOT}(?:{_IN_FOOT}): |^Copyright \d{{4}}.*(?:\n+.+)?\Z"),
        foot_label=_lines(r"^([A-ZÄÖÜ][A-ZÄÖÜ-]+(?=: )|Copyright):?"),
        opens=True,
        is_wrapped=True,
    ),
    "Nexis Uni": ExportLayout(
        boundary=_lines(r"^(?:End of Document|Ende des Dokuments|Fin du document)$"),
        mark=_lines(rf"^(?:Length|Länge|Longueur): {_WORD_COUNT}|^Load-Date: "),
        head_ends=(_lines(rf"^(?:{_BODY})$"), _lines(r"(?=^Load-Date: |\Z)")),
        heading=_nexis_uni_heading,
        head_label=_lines(
            rf"^(Copyright(?= \d)|(?i:{_IN_HEAD}|Guests|Anchors)(?=: )|(?:{_BODY})\Z):?"
        ),
        foot_start=_lines(r"^(?:Graphic$|Classification\n+[\w-]+: |(?:Load|Correction)-Date: )"),
        foot_label=_lines(r"^((?:Graphic|Classification)$|[A-Z][\w-]+(?=: )):?"),
    ),
    "Factiva with field codes": ExportLayout(
        boundary=_FACTIVA_ID,
        mark=_lines(rf"^PD\s+{_DATE}"),
        head_ends=(_lines(r"^(?:LP|TD)\b"), _lines(r"\Z")),
        heading=lambda text: {},
        head_label=_lines(rf"^({_HEAD_CODES})(?: HD)?(?= |$)"),
        # Papers open with `IN THE` and `PUB landlords`, so a code counts only in its usual place.
        foot_start=_lines(
            r"^(?:(?:RF|CT|ART) .*\n+){,3}(?:(?:CO|IN|NS|RE) [\w-]+ : |IP[CD] |PUB .*\Z)"
        ),
        foot_label=_lines(rf"^({_FOOT_CODES}) "),
        lone_label=_lines(rf"^({_HEAD_CODES}|TD|{_FOOT_CODES})\n+"),
        not_in_body=_lines(r"\nTD "),
    ),
    "Factiva": ExportLayout(
        boundary=_FACTIVA_ID,
        mark=_lines(rf"^{_WORD_COUNT}\n+{_DATE}"),
        head_ends=(
            _lines(
                rf"^{_WORD_COUNT}(?:\n+.+){{2,3}}?(?:\n+{_NO_SENTENCE}){{,7}}?\n+.*{_COPYRIGHT}.*"
            ),
            _lines(rf"^{_WORD_COUNT}(?:\n+.+){{2,7}}?\n+(?:{_LANGUAGE})$(?:\n.+)?"),
            _lines(rf"^{_WORD_COUNT}(?:\n+.+){{2}}"),
        ),
        heading=_factiva_heading,
    ),
}


def _fields(text: str, label: re.Pattern[str] | None) -> tuple[str, Record]:
    """What stands before the first label, and the value after each."""
    unlabelled, *parts = label.split(text) if label else [text]
    fields: Record = {}
    for name, value in zip(parts[::2], parts[1::2], strict=True):
        name = _COLUMNS.get(name, name.lower())
        fields[name] = f"{fields.get(name, '')} {value}"
    return unlabelled.strip(), fields


def _article(text: str, layout: ExportLayout) -> Record:
    if layout.lone_label:
        text = layout.lone_label.sub(r"\1 ", text)
    head_ends = (pattern.search(text) for pattern in layout.head_ends)
    end = next((found.end() for found in head_ends if found), 0)
    head, rest = text[:end], text[end:]
    foot_start = layout.foot_start and layout.foot_start.search(rest)
    start = foot_start.start() if foot_start else len(rest)
    body, foot = rest[:start], rest[start:]
    if layout.not_in_body:
        body = layout.not_in_body.sub("\n\n", body, count=1)
    heading, head_fields = _fields(head, layout.head_label)
    fields = _fields(foot, layout.foot_label)[1] | layout.heading(heading) | head_fields
    fields = {name: " ".join(value.split()) for name, value in fields.items() if value}
    body = joined_paragraphs(body.split("\n\n")) if layout.is_wrapped else tidy_lines(body)
    return fields | {"text": body}


def articles(text: str) -> list[Record] | None:
    """The articles of a download; None if the text is in none of the layouts."""
    text = _PAGE_NUMBER.sub("", tidy_lines(text))
    fitting = [each for each in LAYOUTS.values() if each.boundary.search(text)]
    layout = next((each for each in fitting if each.mark.search(text)), None)
    if layout is None:
        _refuse_several(text)
        return [] if _ONLY_A_COVER.search(text) else None
    boundaries = list(layout.boundary.finditer(text))
    starts = [0, *(boundary.end() for boundary in boundaries)]
    ends = [*(boundary.start() for boundary in boundaries), len(text)]
    found = []
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        piece = text[start:end].strip()
        may_be_cover = number == (0 if layout.opens else len(boundaries))  # or the summary
        if layout.mark.search(piece) or (piece and not may_be_cover):
            _refuse_several(piece)
            stated = boundaries[number].groupdict() if number < len(boundaries) else {}
            found.append(stated | _article(piece, layout))
    return found


def _refuse_several(text: str) -> None:
    """Whatever is taken for one article must not have twice what each article has once."""
    once = [_lines(r"^(?:LOAD-DATE|Load-Date): "), _FACTIVA_ID, LAYOUTS["Factiva"].mark]
    if len(_lines(f"^{_DATE}").findall(text)) > 1:  # prose, too, may list "Document 1 of 2"
        once += [layout.boundary for layout in LAYOUTS.values()]
    if len(set(_EUROPRESSE_ID.findall(text))) > 1:
        raise Malformed("the file holds several articles from Europresse. Convert it to a table")
    if any(len(pattern.findall(text)) > 1 for pattern in once):
        raise Malformed(
            "the file holds several articles from Nexis or Factiva, in a layout that is not "
            "known. Download them again as Word, HTML or text, with the site set to English"
        )
