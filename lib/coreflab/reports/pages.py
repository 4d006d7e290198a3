"""A page of the report: text, tables and figures that belong together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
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
    """A figure with its caption. It is drawn when it is first shown or saved."""

    name: str
    caption: str
    draw: Callable[[], Figure]

    @cached_property
    def figure(self) -> Figure:
        return self.draw()

    def save(self, path: Path, **metadata: str) -> None:
        """As PNG or PDF, by the ending of `path`."""
        suffix = path.suffix.removeprefix(".")
        fields = {**_METADATA[suffix], **metadata}
        with rc_context(_FONTS), atomic_path(path) as temporary:
            self.figure.savefig(temporary, format=suffix, dpi=120, metadata=fields)

    def _ipython_display_(self) -> None:
        from IPython.display import Markdown, display

        display(self.figure, Markdown(markdown_text(self.caption)))


Part = Table | Plot | str
"""A string is a paragraph of Markdown."""


@dataclass(frozen=True)
class Page:
    """`path` is relative to the report's folder and has no suffix: "ecbplus/table1".

    The index lists the page under its `section`.
    """

    path: str
    section: str
    title: str
    parts: Sequence[Part]

    @property
    def tables(self) -> list[Table]:
        return [part for part in self.parts if isinstance(part, Table)]

    @property
    def plots(self) -> list[Plot]:
        return [part for part in self.parts if isinstance(part, Plot)]

    def write(self, root: Path, *, exports: bool = True) -> None:
        """As Markdown and PNG. The `exports` are each table's CSV and LaTeX, and the PDFs."""
        folder = (root / self.path).parent
        sections = [f"# {markdown_text(self.title)}\n"]
        for part in self.parts:
            if isinstance(part, Table):
                sections.append(part.markdown())
                if exports:
                    label = "-".join([*self.path.split("/")[:-1], part.name])
                    write_text(folder / f"{part.name}.csv", part.csv())
                    write_text(folder / f"{part.name}.tex", part.latex(label))
                    sections.append(f"[CSV]({part.name}.csv), [LaTeX]({part.name}.tex)\n")
            elif isinstance(part, Plot):
                part.save(folder / f"{part.name}.png")
                sections.append(f"![{part.name}]({part.name}.png)\n")
                sections.append(f"{markdown_text(part.caption)}\n")
                if exports:
                    part.save(folder / f"{part.name}.pdf")
                    sections.append(f"[PDF]({part.name}.pdf)\n")
            else:
                sections.append(f"{part}\n")
        write_text(root / f"{self.path}.md", "\n".join(sections))
