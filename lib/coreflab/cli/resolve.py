"""`coreflab resolve`."""

import os
import sys
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coreflab.cli.corpus import (
    DateColumn,
    DayFirstOption,
    FormatOption,
    IdColumn,
    KindOption,
    ScopeOption,
    TextColumn,
    TitleColumn,
    UrlColumn,
    named_columns,
    read_input,
)
from coreflab.errors import CoreflabError, warn

if TYPE_CHECKING:
    from coreflab.resolve import Resolution


class Given(StrEnum):
    keep = "keep"
    across = "across"
    merge = "merge"
    ignore = "ignore"


class Topics(StrEnum):
    auto = "auto"
    predicted = "predicted"
    none = "none"


def resolve(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A file, a folder or a zip.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The documents with their chains, such as OUT.jsonl."),
    ] = None,
    html: Annotated[Path | None, typer.Option(help="A page on which to browse the chains.")] = None,
    tables: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder for CSV files of stories, events and entities."),
    ] = None,
    suggest: Annotated[
        Path | None, typer.Option(help="A CSV file of the likeliest links that INPUT lacks.")
    ] = None,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A --suggest file with rows marked same or different."),
    ] = None,
    add_to: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="An earlier output, to which INPUT's articles are added."
        ),
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="The articles' language: en, the default, or nl.")
    ] = None,
    fast: Annotated[bool, typer.Option("--fast", help="Use the small encoder.")] = False,
    model: Annotated[
        str | None,
        typer.Option(help="A training run's id or weights file, version1 or version1-fast."),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="A copy of the model's encoder.")
    ] = None,
    given: Annotated[
        Given,
        typer.Option(
            help="INPUT's chains stay apart, merge across documents or freely, or are dropped."
        ),
    ] = Given.keep,
    topics: Annotated[
        Topics,
        typer.Option(help="Which documents are compared; auto takes INPUT's topics if it has any."),
    ] = Topics.auto,
    detect: Annotated[
        bool, typer.Option(help="Find the mentions of documents that have none.")
    ] = True,
    link_names: Annotated[
        bool, typer.Option(help="Join named people, organisations and places across stories.")
    ] = True,
    cache: Annotated[
        bool, typer.Option(help="Keep what was read of each article, to resume or to add to.")
    ] = True,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask cluster that reads the articles.")
    ] = None,
    format: FormatOption = None,
    kind: KindOption = None,
    chain_scope: ScopeOption = None,
    text_column: TextColumn = None,
    title_column: TitleColumn = None,
    date_column: DateColumn = None,
    url_column: UrlColumn = None,
    id_column: IdColumn = None,
    dayfirst: DayFirstOption = None,
) -> None:
    """Find the events and entities that documents share."""
    from coreflab.corpus.files import output_format, write_corpus
    from coreflab.overview.tables import table_paths

    output, html, suggest = (path and path.expanduser() for path in (output, html, suggest))
    targets = [path for path in (output, html, suggest) if path]
    targets += table_paths(tables) if tables else []
    _check_targets(targets)
    _protect([target for target in targets if target != output], add_to, "--add-to")
    _protect([target for target in targets if target != suggest], corrections, "--corrections")
    if output:
        output_format(output, None)
    columns = named_columns(
        text=text_column, title=title_column, date=date_column, url=url_column, id=id_column
    )
    found = read_input(source, format, kind, chain_scope, columns=columns, dayfirst=dayfirst)
    for target in targets:
        found.protect_from(target)
        if target != html and source.expanduser().resolve() in target.resolve().parents:
            warn(f"{target} will lie among the input. Move it before you resolve {source} again.")

    from coreflab.reports.browser import write_browser
    from coreflab.resolve import resolve
    from coreflab.resolve.corrections import read_corrections
    from coreflab.resolve.suggestions import check_no_decision_is_lost

    if suggest:
        check_no_decision_is_lost(suggest, read_corrections(corrections) if corrections else ())
    result = resolve(
        found.corpus,
        model=model,
        fast=fast,
        language=language,
        encoder=encoder,
        given=given.value,
        topics=topics.value,
        detect=detect,
        link_names=link_names,
        add_to=add_to,
        corrections=corrections,
        cache=cache,
        scheduler=scheduler,
    )
    if output:
        write_corpus(result.corpus, output)
    if html:
        # Chains that were set aside make a key to judge the new ones by.
        is_key = given == Given.ignore and any(m.mention.chain for m in found.corpus.mentions())
        write_browser(result.by_story(), html, key=found.corpus if is_key else None)
    if tables:
        result.write_tables(tables)
    if suggest:
        result.write_suggestions(suggest)
    print(_summary(result))
    print(f"Wrote {', '.join(map(str, targets))}.", file=sys.stderr)


def _check_targets(targets: list[Path]) -> None:
    """Before the work, which may take an hour."""
    if not targets:
        raise CoreflabError(
            "Name a file to write, as in `-o chains.jsonl`, `--html chains.html` or `--tables out`."
        )
    if len({os.path.realpath(path) for path in targets}) < len(targets):
        raise CoreflabError("Two of the outputs are the same file. Give each a name of its own.")
    for path in targets:
        folder = next(p for p in Path(os.path.realpath(path)).parents if os.path.exists(p))  # noqa: PTH110
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise CoreflabError(f"Cannot write {path}: {folder} is not a folder open to writing.")
        if path.is_dir() or any(path in other.parents for other in targets):
            raise CoreflabError(f"Cannot write {path}: it is a folder. Name a file.")


def _protect(targets: list[Path], source: Path | None, option: str) -> None:
    if source and os.path.realpath(source.expanduser()) in map(os.path.realpath, targets):
        raise CoreflabError(f"An output would replace {source}, the file of {option}. Rename it.")


def _summary(result: "Resolution") -> str:
    documents = result.by_story().documents
    stories = {document.topic for document in documents} - {None}
    lines = [
        f"{len(documents):,} document(s)" + (f" on {len(stories):,} topic(s)" if stories else "")
    ]
    for kind in ("event", "entity"):
        chains = result.chains(kind)
        spread = [(len({item.document.id for item in chain}), chain) for chain in chains]
        shared = [(size, chain) for size, chain in spread if size > 1]
        lines.append(
            f"{sum(map(len, chains)):,} {kind} mentions in {len(chains):,} chains, "
            f"{len(shared):,} of them across documents"
        )
        for size, chain in shared[:5]:
            wordings = Counter(" ".join(item.text.split())[:40] for item in chain).most_common(4)
            line = f"  {chain[0].mention.chain}: {len(chain):,} in {size:,} documents: "
            line += ", ".join(text for text, _ in wordings)
            lines.append("".join(c if c.isprintable() else "?" for c in line))
    return "\n".join(lines)
