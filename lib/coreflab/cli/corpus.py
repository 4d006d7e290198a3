"""`coreflab inspect` and `coreflab convert`."""

import json
import sys
import warnings
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coreflab.errors import CoreflabError

if TYPE_CHECKING:
    from coreflab.corpus import Corpus
    from coreflab.corpus.files import Inspection


class KindChoice(StrEnum):
    event = "event"
    entity = "entity"


class ScopeChoice(StrEnum):
    corpus = "corpus"
    document = "document"


FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        help="The input's format, if not detected: native, cat, conll, corefud, webanno, "
        "brat, doccano, mention-json, jsonlines, table, articles or text.",
    ),
]
KindOption = Annotated[
    KindChoice | None,
    typer.Option("--kind", help="The kind of mentions whose file gives none; else entity."),
]
ScopeOption = Annotated[
    ScopeChoice | None,
    typer.Option(
        "--chain-scope",
        help="Whether the input's chain ids hold across the corpus or inside one document; "
        "else by its format's convention.",
    ),
]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace a file although something in it is lost.")
]
GoldOption = Annotated[
    bool,
    typer.Option("--gold", help="Read the gold chains of a file that holds predicted ones too."),
]


def _column_option(role: str) -> Any:
    return typer.Option(
        f"--{role}-column",
        metavar="NAME",
        help=f"The column with each article's {role}, if it is not found by its name.",
        rich_help_panel="A table of articles",
    )


TextColumn = Annotated[str | None, _column_option("text")]
TitleColumn = Annotated[str | None, _column_option("title")]
DateColumn = Annotated[str | None, _column_option("date")]
UrlColumn = Annotated[str | None, _column_option("url")]
IdColumn = Annotated[str | None, _column_option("id")]
DayFirstOption = Annotated[
    bool | None,
    typer.Option(
        "--day-first/--month-first",
        help="Whether 03/04/2019 is 3 April or March 4, if the other dates do not show it.",
        show_default=False,
    ),
]

_SCOPES = {
    "corpus": "hold across documents (--chain-scope document keeps documents apart)",
    "document": "hold inside one document (--chain-scope corpus joins equal ids)",
}


def named_columns(**names: str | None) -> dict[str, str]:
    """The column options that were given, as `read_corpus` takes them."""
    return {role: name for role, name in names.items() if name is not None}


def read_input(
    path: Path,
    format: str | None,
    kind: Any,
    chain_scope: Any,
    *,
    predicted: bool = False,
    columns: dict[str, str] | None = None,
    dayfirst: bool | None = None,
) -> "Inspection":
    from coreflab.corpus.files import inspect_corpus

    read = partial(
        inspect_corpus,
        path,
        format=format,
        chain_scope=chain_scope.value if chain_scope else None,
        predicted=predicted,
        columns=columns,
        dayfirst=dayfirst,
    )
    found = read(kind=kind.value if kind else None)
    if kind and len(found.corpus.mentions(kind.value)) < len(found.corpus.mentions()):
        with warnings.catch_warnings(action="ignore"):
            otherwise = read(kind="entity" if kind == KindChoice.event else "event")
        if otherwise.corpus == found.corpus:
            raise CoreflabError(
                f"`--kind` is for mentions without a kind, and {path} has none such. Leave it "
                f"out. To keep only the {kind.value} mentions, use `coreflab convert --only-kind "
                f"{kind.value}`."
            )
    return found


def _only(corpus: "Corpus", kind: KindChoice) -> "Corpus":
    if corpus.mentions() and not any(item.mention.kind == kind for item in corpus.mentions()):
        raise CoreflabError(
            f"{corpus.name} has no {kind.value} mentions. If its file gives no kinds, say what "
            "its mentions are with `--kind`."
        )
    documents = (
        replace(
            document,
            mentions=tuple(m for m in document.mentions if m.kind == kind),
            decisions=tuple(d for d in document.decisions if d.left.kind == kind),
            edits=tuple(edit for edit in document.edits if edit.place.kind == kind),
        )
        for document in corpus.documents
    )
    return replace(corpus, documents=tuple(documents))


def _count_table(counts: dict[str, Any]) -> str:
    rows = [["Split", "Documents", "Kind", "Mentions", "Chains", "Singletons"]]
    for split, part in [("all", counts), *counts["splits"].items()]:
        name = split if split.isprintable() else repr(split)
        for kind in KindChoice:
            numbers = [f"{part[kind][key]:,}" for key in ("mentions", "chains", "singletons")]
            rows.append([name, f"{part['documents']:,}", kind.value, *numbers])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, "<><>>>", widths, strict=True)
        )
        for row in rows
    )


def inspect(
    path: Annotated[Path, typer.Argument(help="A file, a folder or a zip.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    format: FormatOption = None,
    kind: KindOption = None,
    chain_scope: ScopeOption = None,
    gold: GoldOption = False,
    text_column: TextColumn = None,
    title_column: TitleColumn = None,
    date_column: DateColumn = None,
    url_column: UrlColumn = None,
    id_column: IdColumn = None,
    dayfirst: DayFirstOption = None,
) -> None:
    """Read and check a corpus, and print its counts."""
    from coreflab.corpus import corpus_counts

    columns = named_columns(
        text=text_column, title=title_column, date=date_column, url=url_column, id=id_column
    )
    found = read_input(
        path, format, kind, chain_scope, predicted=not gold, columns=columns, dayfirst=dayfirst
    )
    counts = corpus_counts(found.corpus)
    if as_json:
        how = {"format": found.format, "chain_scope": found.chain_scope, "remarks": found.remarks}
        print(json.dumps({"name": found.corpus.name} | counts | how, indent=2))
        return
    lines = [
        f"Corpus:     {found.corpus.name}",
        f"Format:     {found.format}",
        f"Chain ids:  {_SCOPES[found.chain_scope]}",
        f"Topics:     {counts['topics']:,}",
    ]
    if counts["unlabelled_mentions"]:
        lines.append(f"Unlabelled: {counts['unlabelled_mentions']:,} mentions have no chain")
    lines += [f"Note:       {remark}: {count:,}" for remark, count in found.remarks.items()]
    print("\n".join([*lines, "", _count_table(counts)]))


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A file, a folder or a zip.")],
    target: Annotated[Path, typer.Argument(metavar="OUT", help="The file to write.")],
    to: Annotated[
        str | None,
        typer.Option(help="native, conll, corefud or table; else by the extension of OUT."),
    ] = None,
    only_kind: Annotated[
        KindChoice | None, typer.Option(help="Write only the mentions of this kind.")
    ] = None,
    force: ForceOption = False,
    format: FormatOption = None,
    kind: KindOption = None,
    chain_scope: ScopeOption = None,
    language: Annotated[
        str, typer.Option(help="For tokenising, where OUT needs tokens and IN has none.")
    ] = "en",
    gold: GoldOption = False,
    text_column: TextColumn = None,
    title_column: TitleColumn = None,
    date_column: DateColumn = None,
    url_column: UrlColumn = None,
    id_column: IdColumn = None,
    dayfirst: DayFirstOption = None,
) -> None:
    """Convert a corpus to another format, and count what that format cannot hold."""
    from coreflab.corpus.files import output_format, write_corpus
    from coreflab.corpus.losses import corpus_loss
    from coreflab.replacing import protect

    target = target.expanduser()
    to = output_format(target, to)
    columns = named_columns(
        text=text_column, title=title_column, date=date_column, url=url_column, id=id_column
    )
    found = read_input(
        source, format, kind, chain_scope, predicted=not gold, columns=columns, dayfirst=dayfirst
    )
    found.protect_from(target)
    if not force:
        protect(target, partial(corpus_loss, new=found.corpus, format=to, to_be_resolved=False))
    corpus = _only(found.corpus, only_kind) if only_kind else found.corpus
    write_corpus(corpus, target, format=to, language=language)
    for remark, count in found.remarks.items():
        print(f"Note: {remark}: {count:,}", file=sys.stderr)
    print(f"Wrote {target} as {to}.", file=sys.stderr)
