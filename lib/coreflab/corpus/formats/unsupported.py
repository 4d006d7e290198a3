"""Files that are not read. They are known so as to be named, and never read as something else."""

import re
from typing import NamedTuple

from coreflab.corpus.io.records import Record, leading_records
from coreflab.corpus.io.sources import SourceFile


class Unsupported(NamedTuple):
    """A layout, the sets of keys that each give it away, and what in it is the coreference."""

    name: str
    signatures: tuple[set[str], ...]
    conversion: str


def _convert(name: str, conversion: str) -> str:
    return (
        f"this is the layout of {name}, which coreflab does not read. Convert it to the native "
        f"format of docs/formats.md: {conversion}"
    )


_FIRST_BYTES = {
    b"\x1f\x8b": "this is a tar archive, or gzipped twice. Unpack it, or use a zip",
    b"\xd0\xcf\x11\xe0": "this is an old or locked Office file. Save it as .xlsx or .docx",
    b"{\\rtf": "this is RTF. Open it in a word processor, and save it as .docx",
    **dict.fromkeys(
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        "this is a pickle, which could run code and is never loaded. Export it as JSON Lines",
    ),
}
_TEXTS = {
    r"^# global\.columns.* IDENTITY\b|\s\(EntityID=[^\s|]+\|MarkableID=": _convert(
        "Universal Anaphora", "each MarkableID is a mention, and its EntityID the chain"
    ),
    r"\AID\WText\WPronoun\WPronoun-offset\W": _convert(
        "GAP", "the pronoun and the names A and B are mentions, and A-coref and B-coref join them"
    ),
    r"^#BeginOfDocument ": _convert(
        "KBP's TBF", "each row is a mention in a text kept elsewhere, and @Coreference is a chain"
    ),
    r"\A(<[?!][^>]*>\s*)*<deft_ere\b": _convert(
        "KBP's ERE", "each <entity> and <hopper> is a chain of mentions in a text kept elsewhere"
    ),
    r"(?i)\A<[?\w].*\s*<pps(article|articleResponse)\b|\A<ppsArticle": (
        "this is Factiva's XML. Download the articles as HTML, or as RTF to save as .docx"
    ),
    r"^ProQuest document ID: ": "this is a ProQuest export. Download the articles as a table",
    r"\A(story_id.headline.first_date|event_id.story_id.story.main|entity_id.name.type.named"
    r"|article_id.story_id.(story.title.date|kind.event_id)|score.kind.linked.mention_1)\W": (
        "this is a table that `coreflab resolve` wrote. Give the articles, or their collection"
    ),
}
_LAYOUTS = (
    Unsupported(
        "SciCo",
        ({"flatten_mentions"}, {"doc_ids", "tokens", "mentions"}),
        'each list in "tokens" is a document, and each of "mentions" gives a document, a first '
        "and a last token, and a chain",
    ),
    Unsupported(
        "MAVEN or MAVEN-ERE",
        (
            {"tokens", "sentences", "events"},
            {"tokens", "event_mentions"},
            {"content", "negative_triggers"},
        ),
        'each of "events" is a chain, and each "mention" in it gives a sentence and token offsets',
    ),
    Unsupported(
        "Label Studio",
        ({"data", "annotations"}, {"data", "completions"}, {"annotation_id", "annotator"}),
        'each "result" of type "labels" is a mention, and those of type "relation" join them',
    ),
    Unsupported(
        "Prodigy",
        ({"_task_hash", "spans"}, {"_task_hash", "relations"}),
        'in the accepted tasks, each of "spans" is a mention, and "relations" join them',
    ),
    Unsupported(
        "TNE",
        ({"nps", "coref"},),
        'each of "nps" is a mention, and each of "coref" lists the members of a chain',
    ),
)


def record_refusal(record: Record) -> str | None:
    """What to tell of a record in one of these layouts; None for any other."""
    if {"text", "mentions"} <= record.keys():
        return None
    for layout in _LAYOUTS:
        if any(signature <= record.keys() for signature in layout.signatures):
            return _convert(layout.name, layout.conversion)
    return None


def refusal(file: SourceFile) -> str | None:
    """Why a file is not read and what to do about it; None if nothing is known against it."""
    causes = [cause for magic, cause in _FIRST_BYTES.items() if file.first_bytes.startswith(magic)]
    if not causes and not file.is_zip:
        head = file.head.lstrip()
        causes = [
            cause for pattern, cause in _TEXTS.items() if re.search(pattern, head, re.MULTILINE)
        ]
        causes += filter(None, map(record_refusal, leading_records(file)))
    return next(iter(causes), None)
