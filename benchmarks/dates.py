"""How many claimed days are right, on the Event StoryLine Corpus 1.5.

    python benchmarks/dates.py dev.zip resolved.jsonl

The zip holds the corpus's XML files. First each gold time is given to `read_date`. Then the plain
texts are resolved, with their gold dates of publication, and each gold event is looked up among
the rows of events.csv. A row claims its day for the mention that it shows, and the mentions that
the resolver linked to that one share it. The second file keeps the resolved texts.

The gold days include those that only the story tells, such as the day of "3:30 a.m.".
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from coreflab.corpus import Corpus, load_corpus
from coreflab.corpus.documents import Document, Mention, MentionInContext, Span
from coreflab.corpus.files import write_corpus
from coreflab.features.dates import read_date
from coreflab.overview import summarise

_DAY = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)")
_ATTACHED = re.compile(r"[.,:;]|'s|'ll")


@dataclass(frozen=True)
class GoldArticle:
    """Each time has its day if it has one. Only the events that lie inside a day are listed."""

    document: Document
    times: dict[Span, date | None]
    events: dict[Span, set[date]]


def gold_day(value: str) -> date | None:
    found = _DAY.match(value)
    return date(*map(int, found.groups())) if found else None


def rebuild_text(root: ElementTree.Element) -> tuple[str, dict[str, Span], tuple[Span, ...]]:
    """The text with a sentence on each line, its tokens by their ids, and its sentences."""
    text = ""
    tokens: dict[str, Span] = {}
    sentences: dict[str, Span] = {}
    for token in root.iter("token"):
        word, sentence = (token.text or "").strip(), token.attrib["sentence"]
        if sentence not in sentences:
            text += "\n"
        elif not (_ATTACHED.fullmatch(word) or re.search(r"(\d:|\b[ap]\.)$", text[-3:])):
            text += " "
        span = tokens[token.attrib["t_id"]] = len(text), len(text) + len(word)
        sentences[sentence] = sentences.get(sentence, span)[0], span[1]
        text += word
    return text, tokens, tuple(sentences.values())


def gold_articles(path: str) -> Iterator[GoldArticle]:
    """The articles that have a date of publication."""
    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name.endswith(".xml")}
    for name, content in files.items():
        root = ElementTree.fromstring(content)
        times = [m for m in root.iterfind("Markables/*[@value]") if m.tag.startswith("TIME")]
        days = {time.attrib["m_id"]: gold_day(time.attrib["value"]) for time in times}
        published = (days[time.attrib["m_id"]] for time in times if time.get("DCT") == "TRUE")
        if (written := next(filter(None, published), None)) is None:
            continue
        text, tokens, sentences = rebuild_text(root)
        spans = {}
        for markable in root.iterfind("Markables/*[token_anchor]"):
            words = sorted(tokens[anchor.attrib["t_id"]] for anchor in markable)
            spans[markable.attrib["m_id"]] = words[0][0], words[-1][1]
        stated = [t.attrib["m_id"] for t in times if t.attrib["value"] and t.get("DCT") != "TRUE"]
        events: dict[Span, set[date]] = {}
        for link in root.iterfind("Relations/TLINK[@relType='CONTAINS']"):
            time, event = link[0].attrib["m_id"], link[1].attrib["m_id"]
            if (day := days.get(time)) and event in spans and event not in days:
                events.setdefault(spans[event], set()).add(day)
        document = Document(Path(name).stem, text, sentences=sentences, date=str(written))
        yield GoldArticle(document, {spans[t]: days[t] for t in stated if t in spans}, events)


def score_times(articles: Sequence[GoldArticle]) -> Counter[str]:
    counts = Counter[str]()
    for article in articles:
        for span, gold in article.times.items():
            period = read_date(MentionInContext(article.document, Mention((span,), type="time")))
            claimed = period.first if period and period.first == period.last else None
            counts["times with a gold day"] += gold is not None
            counts["times with a gold day, given a day"] += None not in (gold, claimed)
            counts["days claimed for times"] += claimed is not None
            counts["days claimed for times, right"] += claimed is not None and claimed == gold
    return counts


def score_events(articles: Sequence[GoldArticle], resolved: Corpus) -> Counter[str]:
    """A gold event is given the day of the row of the shortest mention that overlaps it."""
    rows = defaultdict(list)
    for event in (event for story in summarise(resolved).stories for event in story.events):
        for item in event.chain.mentions:
            rows[item.document.id].append((item, event))
    counts = Counter[str]()
    for article in articles:
        counts["events with a gold day"] += len(article.events)
        for (start, end), gold in article.events.items():
            own = rows[article.document.id]
            overlapping = [
                (m, e) for m, e in own if m.mention.start < end and start < m.mention.end
            ]
            if not overlapping:
                continue
            item, event = min(overlapping, key=lambda pair: len(pair[0].text))
            if event.period and event.period.days == 1 and event.date_source == "sentence":
                is_shown = item.mention is event.trigger.mention
                name = (
                    "days claimed for the shown mention" if is_shown else "days of linked mentions"
                )
                counts[name] += 1
                counts[f"{name}, right"] += event.period.first in gold
    return counts


def main(path: str, kept: str) -> None:
    articles = list(gold_articles(path))
    if not Path(kept).exists():
        from coreflab.resolve import resolve

        texts = Corpus("esc", tuple(article.document for article in articles))
        write_corpus(resolve(texts, cache=False).by_story(), kept)
    for counts in (
        score_times(articles),
        score_events(articles, load_corpus(Path(kept).resolve())),
    ):
        for name, count in counts.items():
            print(f"{name}: {count}")


if __name__ == "__main__":
    main(*sys.argv[1:])
