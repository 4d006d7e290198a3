"""Tables that pdflatex compiles and that fit a page, whatever text they hold."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import zip_longest

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as an option of \\
    "*": "{*}",
    "±": r"$\pm$",
    "³": r"\textsuperscript{3}",
}
# What pdflatex has in its default fonts: ASCII, most accented Latin letters, dashes and quotes.
_TYPESET = re.compile(
    "[ -~À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭĹ-ľŁ-ňŌ-ťŨ-űŴ-ž±³†‡…\u2013\u2014\u2018\u2019“”]"
)
_CELL_CHARACTERS = 34  # longer text is wrapped
_NAME_CHARACTERS = 26  # what fits beside fourteen columns of numbers
_LINES = 40  # with their notes, these fill a page

_FLOAT = r"""\begin{table*}[tp]
\centering\footnotesize\setlength{\tabcolsep}{4pt}
\caption{%(caption)s}\label{tab:%(label)s}\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{%(columns)s}
\toprule
%(header)s
\midrule
%(body)s
\bottomrule
\end{tabular}}
\par\smallskip\raggedright\scriptsize %(notes)s
\end{table*}
"""

_GROUPED_FLOAT = r"""%% \usepackage{booktabs,graphicx}
\begin{table*}[t]
\centering\small\setlength{\tabcolsep}{3pt}
\def\sd#1{{\scriptsize$\pm$#1}}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{%(columns)s}
\toprule
%(header)s
\midrule
%(body)s
\bottomrule
\end{tabular}}
\caption{%(caption)s}\label{tab:%(label)s}
\end{table*}
"""


def latex_text(text: str) -> str:
    """A character that pdflatex cannot set is written as its code point, like U+65E5."""
    plain = unicodedata.normalize("NFC", " ".join(text.split()))
    escaped = (_ESCAPES.get(c, c) if _TYPESET.match(c) else f"(U+{ord(c):04X})" for c in plain)
    return re.sub(r"(?<![^ (])-(?=\d)", "$-$", "".join(escaped)).replace("--", "-{}-")


def latex_table(
    lines: list[list[str]], numeric: list[bool], title: str, notes: Sequence[str], label: str
) -> str:
    """A header and its rows as one float, or as several if they are too long for a page."""
    header, *body = lines
    sides = ["r" if is_numeric else "l" for is_numeric in numeric]
    headings = [textwrap.wrap(heading, 9, break_long_words=False) for heading in header]
    floats: list[list[str]] = [[]]
    height = 0
    for line in body:
        cells = [_wrapped(cell) for cell in line]
        row_height = max(map(len, cells))
        if height and height + row_height > _LINES:
            floats.append([])
            height = 0
        floats[-1].append(_row(cells, sides, "t"))
        height += row_height
    label = _label(label)
    caption = latex_text(re.sub(r"^Table \d+: (.)", lambda match: match[1].upper(), title))
    parts = ["% \\usepackage{booktabs,graphicx}\n"]
    for number, rows in enumerate(floats, start=1):
        fields = {
            "caption": caption + ("." if number == 1 else " (continued)."),
            "label": label if number == 1 else f"{label}-{number}",
            "columns": "".join(sides),
            "header": _row(headings, sides, "b"),
            "body": "\n".join(rows),
            "notes": latex_text(" ".join(notes)) if number == len(floats) else "",
        }
        parts.append(_FLOAT % fields)
    return "".join(parts)


def latex_grouped_table(
    groups: Mapping[str, Sequence[str]], body: list[list[str]], caption: str, label: str
) -> str:
    """One float, with a model's name and then `groups` of columns under a heading each.

    A cell like `80.1 ± 0.5*` takes two lines, with the mark after the mean.
    """
    above, rules, below = [""], [], ["Model"]
    for group, headings in groups.items():
        above.append(rf"\multicolumn{{{len(headings)}}}{{c}}{{{latex_text(group)}}}")
        rules += [rf"\cmidrule(lr){{{len(below) + 1}-{len(below) + len(headings)}}}"] * bool(group)
        below += map(latex_text, headings)
    rows = []
    for name, *cells in body:
        means, deviations = [], []
        for cell in cells:
            numbers = cell.rstrip("*†‡")
            mean, _, deviation = numbers.partition(" ± ")
            mark = latex_text(cell.removeprefix(numbers))
            means.append(mean + (rf"\rlap{{{mark}}}" if mark else ""))
            deviations.append(deviation and rf"\sd{{{deviation}}}")
        names = map(latex_text, _wrapped(name, _NAME_CHARACTERS))
        lines = zip_longest(names, filter(any, [means, deviations]))
        rows.append("\n".join(_line([words or "", *(rest or [])]) for words, rest in lines))
    fields = {
        "columns": "l" + "c" * (len(below) - 1),
        "header": "\n".join([_line(above), "".join(rules), _line(below)]),
        "body": "\n\\addlinespace[2pt]\n".join(rows),
        "caption": latex_text(caption),
        "label": _label(label),
    }
    return _GROUPED_FLOAT % fields


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", lambda match: f"{ord(match[0]):x}", text)


def _wrapped(text: str, width: int = _CELL_CHARACTERS) -> list[str]:
    spelt_out = "".join(c if _TYPESET.match(c) else latex_text(c) or " " for c in text)
    return textwrap.wrap(spelt_out, width)


def _row(cells: list[list[str]], sides: list[str], anchor: str) -> str:
    """Each cell is a list of lines, which are stacked from the top or the bottom."""
    stacked = []
    for lines, side in zip(cells, sides, strict=True):
        text = r"\\".join(map(latex_text, lines))
        box = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        stacked.append(box if len(lines) > 1 else text)
    return _line(stacked)
