"""`coreflab resolve`."""

import heapq
import sys
import textwrap
from collections import Counter
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coreflab.cli.corpus import (
    DateColumn,
    DayFirstOption,
    ForceOption,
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

if TYPE_CHECKING:
    from coreflab.overview.stories import Story
    from coreflab.resolve import Resolution

_STORIES_SHOWN, _EVENTS_SHOWN = 3, 8
_WIDTH = 100


class Given(StrEnum):
    keep = "keep"
    across = "across"
    merge = "merge"
    ignore = "ignore"


class Topics(StrEnum):
    auto = "auto"
    given = "given"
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
        Path | None,
        typer.Option(help="A CSV file of up to 50 doubtful links, on timeline rows and names."),
    ] = None,
    suggest_rows: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="That many in place of 50, on any other link too."),
    ] = None,
    corrections: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="A --suggest file with rows marked same or different, a copy of articles.csv with "
            "a column new_story, or one of events.csv with new_label, new_date or new_role. "
            "It may be repeated.",
        ),
    ] = None,
    add_to: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="An earlier output, to which INPUT's articles are added."
        ),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(help="The language of all the articles, en or nl; else it is detected."),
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
        typer.Option(
            help="Which documents are compared. given takes INPUT's `topic` as the story."
        ),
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
        str | None, typer.Option(metavar="ADDRESS", help="A Dask cluster to read and link on.")
    ] = None,
    force: ForceOption = False,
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
    from coreflab.cli.outputs import Outputs

    outputs = Outputs.of(output, html, tables, suggest, force=force, rows=suggest_rows)
    corrections = corrections or []
    outputs.check_paths(add_to=add_to, corrections=corrections)
    columns = named_columns(
        text=text_column, title=title_column, date=date_column, url=url_column, id=id_column
    )
    with outputs.turn():
        found = read_input(source, format, kind, chain_scope, columns=columns, dayfirst=dayfirst)

        from coreflab.resolve.api import Request
        from coreflab.resolve.options import Options

        outputs.spare(found, source, keeps_chains=given == Given.keep)
        options = Options(given.value, topics.value, detect, link_names, scheduler=scheduler)
        request = Request.of(
            found.corpus, options, add_to=add_to, corrections=corrections, dayfirst=dayfirst
        )
        outputs.check_losses(request)
        earlier = [path for path in (source, add_to) if path]
        with request.cached(cache, collection=outputs.collection, earlier=earlier) as ready:
            result = ready.run(model=model, fast=fast, language=language, encoder=encoder)
            # Chains that were set aside make a key to judge the new ones by.
            is_key = given == Given.ignore and any(m.mention.chain for m in found.corpus.mentions())
            outputs.write(request, result, key=found.corpus if is_key else None)
    print(_summary(result))
    print(f"Wrote {', '.join(map(str, outputs.paths))}.", file=sys.stderr)


def _summary(result: "Resolution") -> str:
    """The counts, and the largest stories with their timelines."""
    from coreflab.overview import summarise

    corpus = result.by_story()
    topics = Counter(document.topic for document in corpus.documents if document.topic)
    on_topics = f" on {len(topics):,} topic(s)" if topics else ""
    lines = [f"{len(corpus.documents):,} document(s){on_topics}"]
    if unresolved := sum(document.unresolved is not None for document in corpus.documents):
        lines.append(f"{unresolved:,} of them are unresolved, for their language")
    for kind in ("event", "entity"):
        chains = result.chains(kind)
        shared = sum(len({item.document.id for item in chain}) > 1 for chain in chains)
        lines.append(
            f"{sum(map(len, chains)):,} {kind} mentions in {len(chains):,} chains, "
            f"{shared:,} of them across documents"
        )
    largest = {topic for topic, _ in topics.most_common(_STORIES_SHOWN)}
    documents = tuple(d for d in corpus.documents if d.topic in largest or not topics)
    for story in summarise(replace(corpus, documents=documents)).stories[:_STORIES_SHOWN]:
        lines += ["", *_timeline(story)]
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _timeline(story: "Story") -> list[str]:
    """Of a long timeline, the events that articles open with or report most."""
    main = [event for event in story.timeline if event in story.main_events]
    shown = heapq.nlargest(_EVENTS_SHOWN, main, key=lambda event: (event.is_news, event.reports))
    lines = [f"{story.headline} ({story.id}, {len(story.articles):,} article(s))"]
    for event in sorted(shown, key=main.index):
        day = str(event.period.first) if event.period else ""
        when = {"year": day[:4], "month": day[:7]}.get(event.date_precision or "", day)
        when += "~" if event.date_source == "article" or event.date_precision == "week" else ""
        label = f"Planned: {event.label}" if story.timeline[event] == "planned" else event.label
        lines += textwrap.wrap(
            label, _WIDTH, initial_indent=f"  {when:12}", subsequent_indent=" " * 14
        )
    if len(main) > len(shown):
        lines.append(f"  and {len(main) - len(shown):,} more")
    return lines
