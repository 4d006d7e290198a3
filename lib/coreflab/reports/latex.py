"""Tables that pdflatex compiles and that fit a page, whatever text they hold."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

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
}
# What pdflatex has in its default fonts: ASCII, most accented Latin letters, dashes and quotes.
_TYPESET = re.compile(
    "[ -~À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭĹ-ľŁ-ňŌ-ťŨ-űŴ-ž±†‡…\u2013\u2014\u2018\u2019“”]"
)
_CELL_CHARACTERS = 34  # longer text is wrapped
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
    label = re.sub(r"[^A-Za-z0-9_-]", lambda match: f"{ord(match[0]):x}", label)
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


def _wrapped(text: str) -> list[str]:
    spelt_out = "".join(c if _TYPESET.match(c) else latex_text(c) or " " for c in text)
    return textwrap.wrap(spelt_out, _CELL_CHARACTERS)


def _row(cells: list[list[str]], sides: list[str], anchor: str) -> str:
    """Each cell is a list of lines, which are stacked from the top or the bottom."""
    stacked = []
    for lines, side in zip(cells, sides, strict=True):
        text = r"\\".join(map(latex_text, lines))
        box = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        stacked.append(box if len(lines) > 1 else text)
    return " & ".join(stacked) + r" \\"
