"""A person's decisions on rows of the suggestions file, and how a run obeys them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import KINDS, Document, Kind, MentionInContext
from coreflab.corpus.io.cells import cell_numbers, tidy, unguard
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.sheets import read_tables
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError, warn

DECISION = "decision"
_NEEDED = ("kind", "document_1", "start_1", "end_1", "document_2", "start_2", "end_2", DECISION)
_LISTED = 5  # rows that a warning names


class NotSuggestions(CoreflabError):
    """A file does not have the columns that `--suggest` writes."""


@dataclass(frozen=True)
class Place:
    """Where a mention is."""

    document: str
    start: int
    end: int
    kind: Kind

    @classmethod
    def of(cls, item: MentionInContext) -> "Place":
        mention = item.mention
        return cls(_as_saved(item.document.id), mention.start, mention.end, mention.kind)


@dataclass(frozen=True)
class Correction:
    """A marked row. `cells` are all of its values by column, so that it can be written again."""

    left: Place
    right: Place
    is_same: bool
    row: str
    cells: dict[str, str]


def read_corrections(path: str | Path) -> list[Correction]:
    """The rows whose `decision` is `same` or `different`, from a CSV or an xlsx file."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise CoreflabError(f"There is no file {path}. Give a file that `--suggest` wrote.")
    problems = Problems(str(path))
    tables = read_tables(SourceFile.on_disk(path), _known_columns, problems)
    if not tables or _known_columns(tables[0][0].cells) < len(_NEEDED):
        raise NotSuggestions(
            f"{path} lacks some of the columns {', '.join(_NEEDED)}. Give a file that `--suggest` "
            f"wrote, with `same` or `different` in its column `{DECISION}`."
        )
    corrections = []
    for header, *rows in tables:
        names = [tidy(cell).lower() for cell in header.cells]
        for row in rows:
            cells = dict.fromkeys(names, "") | dict(zip(names, row.cells, strict=False))
            try:
                if tidy(cells[DECISION]):
                    corrections.append(_correction(cells, row.place))
            except Malformed as error:
                problems.error(row.place, str(error))
    problems.settle()
    return corrections


def _known_columns(cells: Sequence[str]) -> int:
    return len({tidy(cell).lower() for cell in cells} & set(_NEEDED))


def _correction(cells: dict[str, str], row: str) -> Correction:
    decision = tidy(cells[DECISION]).lower()
    if decision not in ("same", "different"):
        raise Malformed(f"the decision is {quote(decision)}. Write `same`, `different` or nothing.")
    kind = next((kind for kind in KINDS if kind == tidy(cells["kind"]).lower()), None)
    if kind is None:
        raise Malformed(f"the kind is {quote(cells['kind'])}. Write `event` or `entity`.")

    def place(side: int) -> Place:
        offsets = [cell_numbers(cells[name], name) for name in (f"start_{side}", f"end_{side}")]
        if any(len(numbers) != 1 for numbers in offsets):
            raise Malformed(f"start_{side} and end_{side} must each hold one number.")
        [start], [end] = offsets
        return Place(_as_saved(unguard(cells[f"document_{side}"])), start, end, kind)

    return Correction(place(1), place(2), decision == "same", row, cells)


def _as_saved(document_id: str) -> str:
    """A spreadsheet turns the id 007 into 7."""
    name = tidy(document_id)
    return name.lstrip("0") if name.isdecimal() else name


def disputed_chains(
    corrections: Sequence[Correction], documents: Sequence[Document]
) -> set[tuple[Kind, str]]:
    """The given chains that hold two mentions marked as different, and so must be made anew."""
    if not corrections:
        return set()
    items = (MentionInContext(d, m) for d in documents for m in d.mentions)
    chain_at = {Place.of(item): item.mention.chain for item in items}
    return {
        (correction.left.kind, chain)
        for correction in corrections
        if not correction.is_same
        and (chain := chain_at.get(correction.left)) is not None
        and chain == chain_at.get(correction.right)
    }


def obey(
    corrections: Sequence[Correction], mentions: Sequence[MentionInContext], partition: Partition
) -> None:
    """Put the corrections into the mentions' partition, and warn of those that cannot be met.

    Where rows contradict each other, `different` wins, since a wrong link does the more harm.
    """
    row_at = {Place.of(item): row for row, item in enumerate(mentions)} if corrections else {}
    found = [c for c in corrections if c.left in row_at and c.right in row_at]
    if lost := [c for c in corrections if c.left not in row_at or c.right not in row_at]:
        warn(
            f"{len(lost):,} correction(s) name a mention that this run does not have, and are "
            f"passed over: {_listed(lost)}. Use the articles and the model that made the file."
        )
    different = [correction for correction in found if not correction.is_same]
    for number, correction in enumerate(different):
        partition.keep_apart(row_at[correction.left], ("different", number))
        partition.keep_apart(row_at[correction.right], ("different", number))
    for correction in found:
        left, right = row_at[correction.left], row_at[correction.right]
        if correction.is_same and not partition.join(left, right):
            rivals = [different[number] for _, number in sorted(partition.conflicts(left, right))]
            warn(
                f"Corrections contradict each other: `same` in {correction.row} would join what "
                f"is `different` in {_listed(rivals)}. The mentions are kept apart."
            )


def _listed(corrections: Sequence[Correction]) -> str:
    listed = "; ".join(correction.row for correction in corrections[:_LISTED])
    return listed if len(corrections) <= _LISTED else f"{listed}; and more"
