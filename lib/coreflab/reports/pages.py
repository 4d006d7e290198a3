"""A page of the report: tables and figures that belong together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from coreflab.atomic import atomic_path, write_text
from coreflab.reports.tables import Table, markdown_text


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure

    def _ipython_display_(self) -> None:
        from IPython.display import Markdown, display

        display(self.figure, Markdown(markdown_text(self.caption)))


@dataclass(frozen=True)
class Page:
    """`path` is relative to the report's folder and has no suffix: "ecbplus/table1"."""

    path: str
    title: str
    parts: Sequence[Table | Plot]

    @property
    def tables(self) -> list[Table]:
        return [part for part in self.parts if isinstance(part, Table)]

    @property
    def plots(self) -> list[Plot]:
        return [part for part in self.parts if isinstance(part, Plot)]

    def write(self, root: Path) -> None:
        """The page as Markdown and, beside it, each table as CSV and LaTeX and each plot as PNG."""
        folder = (root / self.path).parent
        sections = [f"# {markdown_text(self.title)}\n"]
        for part in self.parts:
            if isinstance(part, Table):
                write_text(folder / f"{part.name}.csv", part.csv())
                write_text(folder / f"{part.name}.tex", part.latex())
                sections.append(part.markdown())
            else:
                with atomic_path(folder / f"{part.name}.png") as temporary:
                    part.figure.savefig(temporary, dpi=120, metadata={"Software": None})
                caption = markdown_text(part.caption)
                sections.append(f"![{part.name}]({part.name}.png)\n\n{caption}\n")
        write_text(root / f"{self.path}.md", "\n".join(sections))
