"""A page of the report: text, tables and figures that belong together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from coreflab.atomic import atomic_path, write_text
from coreflab.reports.tables import Table, markdown_text

_FONTS: Any = {"pdf.fonttype": 42}  # publishers refuse matplotlib's default, Type 3
# Without dates and versions, the same runs give the same bytes.
_METADATA = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure

    def write(self, folder: Path) -> None:
        for suffix, metadata in _METADATA.items():
            with rc_context(_FONTS), atomic_path(folder / f"{self.name}.{suffix}") as temporary:
                self.figure.savefig(temporary, format=suffix, dpi=120, metadata=metadata)

    def _ipython_display_(self) -> None:
        from IPython.display import Markdown, display

        display(self.figure, Markdown(markdown_text(self.caption)))


Part = Table | Plot | str
"""A string is a paragraph of Markdown."""


@dataclass(frozen=True)
class Page:
    """`path` is relative to the report's folder and has no suffix: "ecbplus/table1"."""

    path: str
    title: str
    parts: Sequence[Part]

    @property
    def tables(self) -> list[Table]:
        return [part for part in self.parts if isinstance(part, Table)]

    @property
    def plots(self) -> list[Plot]:
        return [part for part in self.parts if isinstance(part, Plot)]

    def write(self, root: Path) -> None:
        """The page as Markdown, its tables as CSV and LaTeX, and its plots as PNG and PDF."""
        folder = (root / self.path).parent
        sections = [f"# {markdown_text(self.title)}\n"]
        for part in self.parts:
            if isinstance(part, Table):
                label = "-".join([*self.path.split("/")[:-1], part.name])
                write_text(folder / f"{part.name}.csv", part.csv())
                write_text(folder / f"{part.name}.tex", part.latex(label))
                sections += [part.markdown(), f"[CSV]({part.name}.csv), [LaTeX]({part.name}.tex)\n"]
            elif isinstance(part, Plot):
                part.write(folder)
                caption = f"{markdown_text(part.caption)} [PDF]({part.name}.pdf)"
                sections.append(f"![{part.name}]({part.name}.png)\n\n{caption}\n")
            else:
                sections.append(f"{part}\n")
        write_text(root / f"{self.path}.md", "\n".join(sections))
