"""coreflab's timelines beside those of each article's first sentence, and its names.

    python benchmarks/timelines.py [ARTICLES KEY.json [RESOLVED.jsonl]]

The key lists the stories' articles, by id or url, and the events and names that they should give.
It is model-labelled. Without arguments, the articles are the invented ones in `timelines/`. The key
`timelines/wikinews_2019.checks.json` is for that year's CSV of github.com/vanatteveldt/wikinews.
RESOLVED.jsonl keeps the resolved articles for the next time.

An event is found if a main row with its date holds its bracketed word, or one of those under
`also`. A row is good if it is the one that is counted for an event. A first sentence holds all its
words, and has the first date in it, or else its article's. Its reprints are left out.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coreflab.corpus import Corpus, load_corpus
from coreflab.corpus.documents import Span
from coreflab.corpus.files import write_corpus
from coreflab.features.dates import find_dates
from coreflab.overview import Overview, summarise
from coreflab.overview.articles import FULL_STOP, find_originals

FOLDER = Path(__file__).parent / "timelines"
Key = dict[str, Any]


@dataclass(frozen=True)
class Row:
    date: str
    places: list[tuple[str, Span]]  # each is an article's id and characters in it


def our_rows(overview: Overview) -> Iterator[Row]:
    for story in overview.stories:
        for event in (event for event in story.timeline if event in story.main_events):
            places = [
                (m.document.id, (m.mention.start, m.mention.end)) for m in event.chain.mentions
            ]
            yield Row(str(event.period.first) if event.period else "", places)


def first_sentence_rows(overview: Overview) -> Iterator[Row]:
    """A date line, a byline or a heading has no full stop, and is passed over."""
    for article in dict.fromkeys(find_originals(overview.articles_by_date).values()):
        document = article.document
        full = (span for span in document.sentences if FULL_STOP.search(document.text, *span))
        if first := next(full, None):
            period = next(iter(find_dates(document, first).values()), article.day)
            yield Row(str(period.first) if period else "", [(document.id, first)])


def holds(row: Row, mention: Key, corpus: Corpus) -> bool:
    (document,) = (d for d in corpus.documents if mention["article"] in (d.id, d.url))
    phrase = mention["phrase"]
    at = document.text.index(phrase.replace("[", "").replace("]", "")) + phrase.index("[")
    return any(name == document.id and start <= at < end for name, (start, end) in row.places)


def score_rows(rows: Sequence[Row], key: Key, corpus: Corpus) -> str:
    counted = []
    for event in key["events"]:
        mentions = [event, *event.get("also", [])]
        dated = (n for n, row in enumerate(rows) if row.date.startswith(event["date"]))
        counted += [n for n in dated if any(holds(rows[n], m, corpus) for m in mentions)][:1]
    found = f"{len(counted)} of {len(key['events'])} events found"
    return f"{found}, {len(set(counted))} of {len(rows)} rows good"


def score_names(overview: Overview, key: Key) -> str:
    """A name is right if it has exactly one row, of the right type."""
    right = sum(
        [entity.type for entity in overview.entities if entity.name == name["name"]]
        == [name["type"]]
        for name in key["names"]
    )
    return f"{right} of {len(key['names'])} right"


def resolved(articles: Path, key: Key, kept: Path | None) -> Corpus:
    if kept and kept.exists():
        return load_corpus(kept)
    from coreflab.resolve import resolve  # slow to import

    corpus, wanted = load_corpus(articles), {name for story in key["stories"] for name in story}
    documents = tuple(d for d in corpus.documents if {d.id, d.url} & wanted)
    corpus = resolve(replace(corpus, documents=documents), cache=False).by_story()
    if kept:
        write_corpus(corpus, kept)
    return corpus


def main(
    articles: Path = FOLDER / "invented.jsonl",
    key_file: Path = FOLDER / "invented.checks.json",
    kept: Path | None = None,
) -> None:
    key = json.loads(key_file.read_text(encoding="utf-8"))
    corpus = resolved(articles, key, kept)
    overview = summarise(corpus)
    print("coreflab:", score_rows(list(our_rows(overview)), key, corpus))
    print("first sentences:", score_rows(list(first_sentence_rows(overview)), key, corpus))
    if key["names"]:
        print("names:", score_names(overview, key))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
