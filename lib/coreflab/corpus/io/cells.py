"""What a table's cell means, once a person has typed it and a spreadsheet has saved it."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.sheets import NO_VALUE

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. In much
# of Europe it splits lines at semicolons, so a cell may start after any of those too.
_BEFORE_A_FORMULA = re.compile(r"""^(?='*[=+\-@])|(?<=;)(?=['"]*[=+\-@])""")
_GUARD = re.compile(f"(?:{_BEFORE_A_FORMULA.pattern})'")
# Not three zeros after a short number: in much of Europe 1.000 is a thousand, and not 1.
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]0{1,2}|(?!-?[1-9][0-9]{0,2}\.000$)(-?[0-9]+)\.0+")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]{2,3}")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u201e\u2013\u2014", '\'\'"""--')
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_MISSING = ("", "NA", "NaN", "nan")  # as R and Python write no number; as an id, NA is an id
CELL_ERRORS = frozenset({"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", NO_VALUE})
NO_CHAIN = frozenset({"-", "--", "\u2013", "\u2014", "_", "?", "-1"})
SINGLETON = frozenset({"singleton", "Singleton"})


def tidy(text: str) -> str:
    """One spelling for cells that look alike: accents composed, and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def one_line(text: str) -> str:
    """The text with a space for each control character, which spreadsheets cannot hold."""
    return _CONTROL.sub(" ", text).strip()


def plain(text: str) -> str:
    """For comparing: autocorrect curls the quotes of a cell that is retyped. Offsets stay."""
    return text.translate(_TYPOGRAPHY)


def cell_label(cell: str, column: str) -> str | None:
    label = tidy(cell).strip("\u200b\ufeff")
    if _ROUNDED.fullmatch(label):
        value = Decimal(label.replace(",", "."))
        if value.as_tuple().exponent in range(-15, 1) and value < 10**15:
            label = f"{value:f}"  # every digit is there, as in 1.2E+01
    if _ROUNDED.fullmatch(label) or label in CELL_ERRORS:
        raise Malformed(
            f"the {column} {quote(label)} is a spreadsheet's error or rounding, so the real one "
            "is lost. Format the column as text, and enter its values again."
        )
    number = _WHOLE_NUMBER.fullmatch(label)
    return (number[1] or number[2]) if number else label or None


def cell_numbers(cell: str, column: str) -> list[int]:
    """Whole numbers; `|` comes between those of a discontinuous mention's parts."""
    if cell.strip() in _MISSING:
        return []
    parts = [cell_label(part, column) or "" for part in cell.split("|")]
    if not all(re.fullmatch(r"[0-9]{1,12}", part) for part in parts):
        raise Malformed(f"{column} must be a whole number from 0 up, not {quote(cell)}.")
    return [int(part) for part in parts]


def distinct_cells(
    labels: Iterable[str], problems: Problems, reserved: Iterable[str] = ()
) -> dict[str, str]:
    """A cell for each label, such that no two are read back as one, as `12` and `12.0` would be."""
    cells: dict[str, str] = {}
    taken: set[str | None] = {None, *reserved}
    for label in dict.fromkeys(labels):
        cell = label
        while (
            _ROUNDED.fullmatch(tidy(cell))
            or tidy(cell) in CELL_ERRORS
            or cell_label(cell, "") in taken
        ):
            cell += "~"
        problems.note(quote(label), "Ids given a final ~, to keep them apart", cell != label)
        cells[label] = cell
        taken.add(cell_label(cell, ""))
    return cells


def guard(cell: str) -> str:
    """The cell as it must be written, so that no spreadsheet runs it."""
    return _BEFORE_A_FORMULA.sub("'", cell)


def unguard(cell: str) -> str:
    return _GUARD.sub("", cell)
