"""Reading a corpus from a file, a folder or a zip, and writing one to a file."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from coreflab import atomic
from coreflab.corpus.detection import choose_files
from coreflab.corpus.documents import KINDS, Corpus, Kind
from coreflab.corpus.formats import FORMATS, WRITERS, native
from coreflab.corpus.io import limits
from coreflab.corpus.io.article_rows import ArticleRow, ArticleTables
from coreflab.corpus.io.columns import FIELDS
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import (
    CHAIN_SCOPES,
    RUNNING_ID,
    ChainScope,
    Reading,
    with_chain_names,
)
from coreflab.corpus.io.releases import named_splits
from coreflab.corpus.io.sources import source_files
from coreflab.corpus.tokens import tokenise_corpus
from coreflab.errors import CoreflabError, warn


@dataclass(frozen=True)
class Inspection:
    """A corpus and how it was read. `remarks` count what its own conventions leave out."""

    inputs: frozenset[Path]
    corpus: Corpus
    format: str
    chain_scope: ChainScope
    remarks: dict[str, int]

    def protect_from(self, target: Path) -> None:
        """Refuse an output path that is one of the files read, under whatever name."""
        if target.exists() and any(map(target.samefile, self.inputs)):
            raise CoreflabError(
                f"{target} is part of the input, which is never overwritten. Name another file."
            )


def _check_choice(what: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        close = get_close_matches(str(value).lower(), choices, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise CoreflabError(f"The {what} {quote(value)} is not one of {', '.join(choices)}.{hint}")


def _format_named(name: str | None, what: str, choices: Collection[str]) -> str | None:
    """A format goes by its name, or by an extension that it alone has, such as `csv`."""
    by_suffix = [choice for choice in choices if f".{name}" in FORMATS[choice].suffixes]
    if name not in choices and len(by_suffix) == 1:
        return by_suffix[0]
    _check_choice(what, name, choices)
    return name


def _checked_columns(columns: Mapping[str, str] | None) -> dict[str, str]:
    if not isinstance(columns, Mapping | None):
        raise CoreflabError("Name the columns by what they hold: columns={'text': 'body'}.")
    for role in columns or {}:
        _check_choice("key of `columns`", role, FIELDS)
    return {role: str(name) for role, name in (columns or {}).items()}


def _check_chain_sizes(reading: Reading) -> None:
    sizes = Counter(
        (m.kind, m.chain) for d in reading.documents for m in d.mentions if m.chain is not None
    )
    for (_, chain), size in sizes.items():
        if (links := size * (size - 1) // 2) > limits.CHAIN_LINKS:
            reading.problems.error(
                str(reading.path),
                f"the chain {quote(chain)} has {size:,} mentions, so {links:,} links, over the "
                f"limit of {limits.CHAIN_LINKS:,}. If that id stands for 'no chain', remove it; "
                "if ids start afresh in each document, use --chain-scope document.",
            )
        elif size >= limits.SUSPECT_CHAIN_MENTIONS:
            reading.problems.note(
                f"{reading.path}, chain {quote(chain)} of {size:,} mentions",
                f"Chains of {limits.SUSPECT_CHAIN_MENTIONS:,} mentions or more (if such an id "
                "stands for 'no chain', remove it)",
            )


def _part_chains_by_split(reading: Reading) -> None:
    """Files that were written one by one each number their chains from 1."""
    reading.remarks["files whose name or folder gives their split"] += len(reading.splits)
    if reading.scope_is_chosen:
        return
    uses = {(m.chain, d.split) for d in reading.documents for m in d.mentions if m.chain}
    splits_of_chain = Counter(chain for chain, _ in uses)
    numbers = {c for c, splits in splits_of_chain.items() if splits > 1 and RUNNING_ID.fullmatch(c)}
    remark = (
        "chain numbers that recur in several splits, kept apart (--chain-scope corpus joins them)"
    )
    reading.remarks[remark] += len(numbers)

    def rename(split: str | None, chain: str) -> str:
        return f"{split}/{chain}" if chain in numbers else chain

    if numbers:
        reading.documents = [
            with_chain_names(d, partial(rename, d.split)) for d in reading.documents
        ]


def inspect_corpus(
    path: str | Path,
    *,
    format: str | None = None,
    kind: Kind | None = None,
    chain_scope: ChainScope | None = None,
    predicted: bool = False,
    columns: Mapping[str, str] | None = None,
    dayfirst: bool | None = None,
) -> Inspection:
    """As `read_corpus`, but also tell which format and chain scope were used."""
    format = _format_named(format, "format", FORMATS)
    _check_choice("kind", kind, KINDS)
    _check_choice("chain scope", chain_scope, CHAIN_SCOPES)
    columns = _checked_columns(columns)
    if columns:
        if format not in (None, "articles"):
            raise CoreflabError(f"Columns can be named for articles, but not for {format}.")
        format = "articles"
    path = Path(path).expanduser()
    problems = Problems(str(path))
    with source_files(path) as files:
        format, chosen = choose_files(files, format, problems)
        name = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
        reading = Reading(
            path,
            name,
            kind=kind or "entity",
            chain_scope=chain_scope or FORMATS[format].chain_scope,
            scope_is_chosen=chain_scope is not None,
            files=files,
            problems=problems,
            splits=named_splits(chosen),
            predicted=predicted,
            columns=columns,
            dayfirst=dayfirst,
        )
        FORMATS[format].read(chosen, reading)
    if reading.splits:
        _part_chains_by_split(reading)
    _check_chain_sizes(reading)
    problems.settle()
    if not reading.documents:
        warn(f"{path} holds no documents.")
    inputs = frozenset(file.origin for file in reading.files)
    corpus = Corpus(reading.name, tuple(reading.documents))
    remarks = {remark: count for remark, count in reading.remarks.items() if count > 0}
    return Inspection(inputs, corpus, format, reading.chain_scope, remarks)


def read_corpus(
    path: str | Path,
    *,
    format: str | None = None,
    kind: Kind | None = None,
    chain_scope: ChainScope | None = None,
    predicted: bool = False,
    columns: Mapping[str, str] | None = None,
    dayfirst: bool | None = None,
) -> Corpus:
    """Read a file, a folder or a zip as it is: nothing is tokenised, and repeated spans stay.

    `format` overrides detection from the content. `kind` is for mentions whose file gives none,
    which are otherwise entities. `chain_scope` says whether the file's chain ids hold across the
    "corpus" or inside one "document", where the format's convention does not apply. In the
    result they always hold across documents, and mentions are in reading order. Of a file
    that holds both gold and predicted chains the gold ones are read, unless `predicted` is set.

    `columns` says that the file is a table of articles, and names the columns that hold their
    "text", "title", "date", "url" or "id", as in `{"text": "body"}`. Those left out are found by
    their usual names. `dayfirst` says whether `03/04/2019` is in April, where the other dates do
    not show it.
    """
    return inspect_corpus(
        path,
        format=format,
        kind=kind,
        chain_scope=chain_scope,
        predicted=predicted,
        columns=columns,
        dayfirst=dayfirst,
    ).corpus


def corpus_from_rows(
    rows: Sequence[ArticleRow],
    source: str,
    *,
    columns: Mapping[str, str] | None = None,
    dayfirst: bool | None = None,
) -> Corpus:
    """As `read_corpus`, for articles in memory. Messages call them `source`.

    Rows with a `name` are taken as text files of that name are, and others as a table.
    """
    problems = Problems(source)
    columns = _checked_columns(columns)
    reading = Reading(Path(), "documents", problems, columns=columns, dayfirst=dayfirst)
    tables = ArticleTables(reading)
    for row in rows:
        if row.name is not None:
            tables.add_file(row)
    tables.add([row for row in rows if row.name is None], source)
    problems.settle()
    if not reading.documents:
        warn(f"{source} holds no documents.")
    return Corpus(reading.name, tuple(reading.documents))


def output_format(path: Path, format: str | None) -> str:
    """The format to write: the one named, or else the one that the extension stands for."""
    if format := _format_named(format, "output format", WRITERS):
        if format == "table" and path.suffix.lower() in (".xlsx", ".tsv"):
            raise CoreflabError(f"A table is written as CSV, which {path} is not. End it in .csv.")
        return format
    for name, writer in WRITERS.items():
        if path.suffix.lower() in writer.suffixes:
            return name
    choices = ", ".join(f"{writer.suffixes[0]} ({name})" for name, writer in WRITERS.items())
    raise CoreflabError(
        f"Cannot tell from its extension how to write {path}. Use one of {choices}, or name the "
        "format with --to."
    )


def write_corpus(
    corpus: Corpus, path: str | Path, *, format: str | None = None, language: str = "en"
) -> None:
    """Write one file atomically, in `format` or by the path's extension.

    Whatever the format cannot hold is counted in a warning. `language` is for tokenising, where
    the format needs tokens or sentences and a document has none.
    """
    path = Path(path).expanduser()
    format = output_format(path, format)
    if format != "native":
        corpus = tokenise_corpus(corpus, language=language)
    problems = Problems(str(path))
    text = WRITERS[format].write(corpus, problems)
    if format == "native" and path.suffix.lower() == ".json":
        text = native.as_array(text)
    atomic.write_text(path, text)
    problems.settle()
