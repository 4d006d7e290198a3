"""How many of the days that `read_date` claims are right, on the Event StoryLine Corpus 1.5.

    python benchmarks/dates.py dev.zip

The zip holds the corpus's XML files. Each gold time that has a value is read in its article,
against the gold date of publication. Its gold days include times such as "3:30 a.m.", whose day
only the story tells.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import date
from xml.etree import ElementTree
from zipfile import ZipFile

from coreflab.corpus.documents import Document, Mention, MentionInContext, Span
from coreflab.features.dates import read_date

_DAY = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)")
_ATTACHED = re.compile(r"[.,:;]|'s|'ll")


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


def gold_times(path: str) -> Iterator[tuple[MentionInContext, date | None]]:
    """The times of the dated articles, each with its day if it has one."""
    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name.endswith(".xml")}
    for name, content in files.items():
        root = ElementTree.fromstring(content)
        times = [m for m in root.iterfind("Markables/*[@value]") if m.tag.startswith("TIME")]
        published = (gold_day(m.attrib["value"]) for m in times if m.get("DCT") == "TRUE")
        if (written := next(filter(None, published), None)) is None:
            continue
        text, tokens, sentences = rebuild_text(root)
        document = Document(name, text, sentences=sentences, date=str(written))
        for time in times:
            spans = sorted(tokens[anchor.attrib["t_id"]] for anchor in time)
            if spans and time.attrib["value"] and time.get("DCT") != "TRUE":
                mention = Mention(((spans[0][0], spans[-1][1]),), type="time")
                yield MentionInContext(document, mention), gold_day(time.attrib["value"])


def main(path: str) -> None:
    counts = Counter[str]()
    for item, gold in gold_times(path):
        period = read_date(item)
        claimed = period.first if period and period.first == period.last else None
        counts["times with a gold day"] += gold is not None
        counts["of those, given a day"] += gold is not None and claimed is not None
        counts["days claimed"] += claimed is not None
        counts["of those, right"] += claimed is not None and claimed == gold
    for name, count in counts.items():
        print(f"{name}: {count}")


if __name__ == "__main__":
    main(sys.argv[1])
