"""The table that papers on coreference print, and a figure of its rows with their intervals."""

import hashlib
import math
import textwrap
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from coreflab.atomic import together, write_text
from coreflab.evaluation.predictions import BY_HEADS
from coreflab.replacing import NOT_OURS, lost_columns, protect
from coreflab.reports.latex import latex_grouped_table
from coreflab.reports.notes import SAMPLE_NOTE
from coreflab.reports.pages import Plot
from coreflab.reports.queries import ID, split_title
from coreflab.reports.style import canvas
from coreflab.reports.tables import Column, Row, Table, number, spread
from coreflab.tracking import Comparer
from coreflab.tracking.choosing import Choice
from coreflab.tracking.frame import VIEWS

_FIGURES = (".pdf", ".png")
SUFFIXES = (".md", ".csv", ".tex", *_FIGURES)
_SIGNATURE = "Written by coreflab runs table."

_METRICS = {"MUC": "muc", "B³": "bcub", "CEAF-e": "ceafe", "LEA": "lea"}
_PARTS = {"R": "recall", "P": "precision", "F1": "f1"}
_SCORES = {
    f"{metric} {part}": f"{prefix}_{ending}"
    for metric, prefix in _METRICS.items()
    for part, ending in _PARTS.items()
} | {"CoNLL F1": "conll_f1"}
_MARKS = {
    "*": "CoNLL F1 differs from the first row's (p < 0.05 over test data and seeds, not corrected "
    "for the number of rows).",
    "†": "The test is unpaired, and so more cautious, since a run kept no predictions.",
    "‡": "Not tested, since a run kept no predictions.",
}
_STYLE = {"font.family": ["STIXGeneral", "DejaVu Sans"], "font.size": 9}
_TEXT_WIDTH = 6.3  # inches, across both columns of a paper


@dataclass(frozen=True)
class FieldTable:
    """`rows` has each configuration's means and deviations, and its difference from the first."""

    rows: pd.DataFrame
    title: str
    notes: list[str]

    @classmethod
    def of(cls, choice: Choice, comparer: Comparer, *, singletons: bool = True) -> Self:
        first, view = choice.seeds[0], choice.view
        rows = pd.DataFrame(_row(runs, first, view, comparer, singletons) for runs in choice.seeds)
        for column in ("source", "id"):  # a paper's table has neither, unless two rows need it
            is_repeated = rows["model"].duplicated(keep=False)
            rows.loc[is_repeated, "model"] += ", " + rows.loc[is_repeated, column]
        kind = view.removesuffix(BY_HEADS)
        part = f"{kind} mentions" if kind in VIEWS["unseen"] else f"{view} view"
        if "mentions=predicted" in first["split"].iloc[0]:
            part += " matched by exact span" if view == kind else " matched by head"
        title = f"{split_title(first)}, {part}, {'with' if singletons else 'without'} singletons"
        notes = ["Recall, precision and F1 in percent; mean ± standard deviation over seeds."]
        marks = "".join(rows["mark"]) + ("*" if len(rows) > 1 else "")
        notes += [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in marks]
        return cls(rows, title, notes + ([SAMPLE_NOTE] if "sample" in set(first["corpus"]) else []))

    @property
    def table(self) -> Table:
        columns: dict[str, Column | str] = {"Model": "model", "Source": "source", "Id": "id"}
        columns["Seeds"] = number("seeds", ".0f")
        columns |= {heading: spread(name) for heading, name in _SCORES.items()}
        columns["CoNLL F1"] = lambda row: spread("conll_f1")(row) + row["mark"]
        columns |= {"Difference": number("difference", "+%"), "p": _p_value}
        return Table("scores", self.title, self.rows, columns, self.notes)

    def latex(self, label: str) -> str:
        """A deviation stands below its mean, since beside it the table would not fit a page."""
        groups = {"": ("Seeds",), **dict.fromkeys(_METRICS, tuple(_PARTS)), "CoNLL": ("F1",)}
        body = [
            [row["Model"], row["Seeds"], *(row[heading] for heading in _SCORES)]
            for row in self.table.rows
        ]
        return latex_grouped_table(groups, body, " ".join([f"{self.title}.", *self.notes]), label)

    def figure(self) -> Figure:
        """Two intervals may overlap although the difference is clear, so that is drawn too."""
        rows = self.rows
        names = [textwrap.fill(name, 32) for name in rows["model"]]
        lines = max(name.count("\n") for name in names) + 1
        size = _TEXT_WIDTH, 0.75 + len(rows) * (0.14 * lines + 0.12)
        with canvas(1, 2, size=size, style=_STYLE, sharey=True) as (figure, (left, right)):
            for axes, name in ((left, "conll_f1"), (right, "difference")):
                axes.hlines(rows.index, *(100 * rows[f"{name}_{e}"] for e in ("low", "high")), "k")
                axes.plot(100 * rows[name], rows.index, "ko", markersize=4)
                axes.grid(axis="y", visible=False)
            right.axvline(0, color="grey", linestyle="--", linewidth=0.8)
            left.set(xlabel="CoNLL F1 and 95% interval", ylim=(len(rows) - 0.5, -0.5))
            right.set_xlabel("Difference from the first row")
            left.set_yticks(rows.index, names)
            figure.suptitle(self.title, fontsize=9, wrap=True)
        return figure

    def write(self, paths: list[Path], *, force: bool = False) -> None:
        """Write each file in the form that its ending names, or none of them."""
        with together() as written:
            for path in paths:
                if path.suffix in _FIGURES:
                    Plot("scores", self.title, self.figure).save(path, Subject=_SIGNATURE)
                elif path.suffix == ".csv":
                    write_text(path, self.table.csv())
                else:
                    text = self.latex(path.stem) if path.suffix == ".tex" else self.table.markdown()
                    write_text(path, _signed(text, path.suffix))
            for file in written:
                if not force:
                    protect(file.path, partial(_loss, new=file.temporary))


def _row(
    runs: pd.DataFrame, first: pd.DataFrame, view: str, comparer: Comparer, singletons: bool
) -> dict[str, Any]:
    run, scores = runs.iloc[-1], comparer.scores(runs, view, singletons=singletons)
    model = run["label"].removesuffix(f", from {run['owner']}")
    row = {"model": model, "source": run["owner"], "id": run[ID], "seeds": len(runs)}
    for name in _SCORES.values():
        row |= {name: scores[name].mean(), f"{name}_sd": scores[name].std()}

    def tested(*terms: tuple[float, pd.DataFrame]) -> Mapping[str, Any]:
        if not (singletons or comparer.can_pair(terms, view)):
            return {}
        return asdict(comparer.contrast(terms, view, singletons=singletons))

    own, lead = tested((1, runs)), {} if runs is first else tested((1, runs), (-1, first))
    row |= {f"conll_f1_{end}": np.clip(own.get(end, math.nan), 0, 1) for end in ("low", "high")}
    row |= {name: lead.get(name, math.nan) for name in ("difference", "p_value")}
    row |= {f"difference_{end}": lead.get(end, math.nan) for end in ("low", "high")}
    mark = ("*" if row["p_value"] < 0.05 else "") + ("†" if "unpaired" in lead.values() else "")
    return row | {"test": lead.get("method"), "mark": mark if lead or runs is first else "‡"}


def _p_value(row: Row) -> str:
    return "<0.001" if row["p_value"] < 0.001 else number("p_value", ".3f")(row)


def _signed(text: str, suffix: str) -> str:
    """The text and a comment with its hash, by which an edit is noticed."""
    comment = f"{_SIGNATURE} {hashlib.sha256(text.encode()).hexdigest()[:8]}"
    return text + (f"% {comment}\n" if suffix == ".tex" else f"<!-- {comment} -->\n")


def _loss(old: Path, new: Path) -> str | None:
    """The store can give any table again, but not what a person has added to one."""
    if old.suffix in _FIGURES:
        return None if _SIGNATURE.encode() in old.read_bytes() else NOT_OURS
    if old.suffix == ".csv":
        before, after = (pd.read_csv(path, dtype=str) for path in (old, new))
        if "id" not in before or not set(before["id"]) <= set(after["id"]):
            return "has other rows, which would be lost"
        return lost_columns(list(before), list(after))
    lines = old.read_text(encoding="utf-8").splitlines(keepends=True)
    return None if "".join(lines) == _signed("".join(lines[:-1]), old.suffix) else NOT_OURS
