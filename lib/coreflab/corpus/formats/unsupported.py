"""JSON layouts that hold annotation and are not read. They are known so as to be named."""

from typing import NamedTuple

from coreflab.corpus.io.records import Record


class Unsupported(NamedTuple):
    """A layout, the sets of keys that each give it away, and what in it is the coreference."""

    name: str
    signatures: tuple[set[str], ...]
    conversion: str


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


def refusal(record: Record) -> str | None:
    """What to tell of a record in one of these layouts; None for any other."""
    if {"text", "mentions"} <= record.keys():
        return None
    for layout in _LAYOUTS:
        if any(signature <= record.keys() for signature in layout.signatures):
            return (
                f"this is the layout of {layout.name}, which coreflab does not read. Convert it "
                f"to the native format of docs/formats.md: {layout.conversion}."
            )
    return None
