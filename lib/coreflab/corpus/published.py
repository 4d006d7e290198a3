"""Cross-document corpora that are fetched by name, and read like any folder of a user's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from coreflab.corpus.documents import Corpus, Mention
from coreflab.corpus.whole_texts import RELEASES

_CONVERSIONS = "https://github.com/anastasia-zhukova/Diverse_CDCR_datasets/raw"
_WEC = "https://github.com/AlonEirew/cross-doc-event-coref/raw"
_LIKE_GVC_TEST = ("19283479bce9a9b60a6b11bec7fbf572", "07636323c62c80082b221fb2da3b9a05")


@dataclass(frozen=True)
class Download:
    """Where a corpus's files are published, and their checksums by name."""

    title: str
    url: str
    files: Mapping[str, str]
    language: str = "en"


DOWNLOADS = {
    "gvc_train": Download(
        "The training part of GVC",
        f"{_CONVERSIONS}/5273861161ed48e2f9c3e95c88cb9ef71478dbc6/GVC-prep/output_data/train/",
        {
            "dataset.conll": "git:bbc9f462cb7fd214c3387ef9ad652a453ec5c724",
            "event_mentions.json": "git:2d5844dd8274058a91b3aad75d3dc7d7774d6285",
        },
    ),
    "gvc_dev": Download(
        "The dev part of GVC",
        f"{_CONVERSIONS}/0ad1547f6bccd33a1a7caa7b6138b70736d7b41a/GVC-prep/output_data/val/",
        {
            "dataset.conll": "git:25b6464ea4453a7c90989447615b5736e3a8ed17",
            "event_mentions.json": "git:5d2711f0d3d033e05bea70c345bab89a582347db",
        },
    ),
    "meantime_en": Download(
        "English MEANTIME",
        f"{_CONVERSIONS}/81104909b971f47ec8d6249c377a6560934bf113/",
        {"meantime_newsreader_english_oct15.zip": "git:ccf11d77bc89dba2e5556dc216eba0fec7f5fe25"},
    ),
    "meantime_nl": Download(
        "Dutch MEANTIME",
        f"{_CONVERSIONS}/9dfb462/MEANTIME-prep/output_data/nl/",
        {
            "meantime.conll": "git:757dc733e4fc488e5b3a14a9f2698f967bb7e969",
            "event_mentions.json": "git:97e09d5ac68ac36b36d6f0c7faa8823536788c14",
            "entities_mentions.json": "git:0cf3cbe17b39f740be0cdde17003a9301dc356a6",
        },
        language="nl",
    ),
    "wec_eng_dev": Download(
        "The dev part of WEC-Eng",
        f"{_WEC}/cf266a669f0a30b5af13abbc4c5fd08616d0cc69/tests/test_res/",
        {"Event_gold_mentions.json": "git:b355583c2c883e0be1da15202be0980eee593f6e"},
    ),
}


def language_of(source: str) -> str | None:
    """That of a corpus which is known by name."""
    known = DOWNLOADS.get(source) or RELEASES.get(source)
    return known.language if known else None


def for_training(corpus: Corpus) -> Corpus:
    """The corpus less what a model must not learn from it, which concerns only `gvc_train`.

    Two of its articles share a third of their text with one of GVC's test part. And the mentions
    of its catch-all chain come as singletons, with ids that are no numbers, although they may
    corefer. They lose their chains here.
    """
    documents = [document for document in corpus.documents if document.id not in _LIKE_GVC_TEST]
    if corpus.name == "gvc_train":
        documents = [replace(d, mentions=tuple(map(_if_numbered, d.mentions))) for d in documents]
    is_whole = documents == list(corpus.documents)
    return corpus if is_whole else replace(corpus, documents=tuple(documents))


def _if_numbered(mention: Mention) -> Mention:
    return mention if str(mention.chain).isdigit() else replace(mention, chain=None)
