"""GUM, TNE and OpenBoek: published corpora that label entity chains inside whole texts.

Of each, only the files in `checksums.json` are read. For GUM those are the training and
development documents of the six genres whose texts are open to any use, less `GUM_news_iodine`,
which is a test article of TNE.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coreflab.corpus.documents import Corpus, Document, Mention
from coreflab.corpus.formats import conll, corefud
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.records import Record, as_list, as_text, read_records, required
from coreflab.corpus.io.sources import SourceFile, natural_order, source_files

_CHECKSUMS = json.loads(Path(__file__).with_name("checksums.json").read_text(encoding="utf-8"))

_GUM_DEV = """academic_exposure academic_librarians bio_byron bio_emperor court_loan
    court_negligence interview_cyclone interview_gaming news_homeopathic voyage_athens
    voyage_coron"""
_OPENBOEK_DEV = "Verne_ReisOmDeWereld"  # the corpus has no split of its own
# Training articles that are also in MEANTIME, on which models are scored. They get no split.
_TNE_IN_MEANTIME = """r69 r110 r545 r552 r754 r1069 r1439 r1595 r2296 r3235 r3338 r3447 r3476 r4128
    r4360 r4591 r4696 r4963 r5001"""


@dataclass(frozen=True)
class Release:
    """Where a corpus's files are published, their checksums by name, and how they are read."""

    title: str
    url: str
    files: Mapping[str, str]
    read: Callable[[Sequence[SourceFile], Reading], list[Document]]
    language: str = "en"


def _read_gum(files: Sequence[SourceFile], reading: Reading) -> list[Document]:
    reading.minspan_heads = True
    corefud.read(files, reading)
    dev = {f"GUM_{name}" for name in _GUM_DEV.split()}
    return [replace(d, split="dev" if d.id in dev else "train") for d in reading.documents]


def _read_openboek(files: Sequence[SourceFile], reading: Reading) -> list[Document]:
    conll.read(files, reading)
    return [
        replace(d, split="dev" if d.id == _OPENBOEK_DEV else "train") for d in reading.documents
    ]


def _read_tne(files: Sequence[SourceFile], reading: Reading) -> list[Document]:
    """The documents come in order of id, whatever their order in the files."""
    for file in files:
        reading.file_split = file.name.name.partition(".")[0]
        for place, record in read_records(file, reading.problems):
            with reading.at(place):
                reading.add(_tne_document(record, reading), place)
    in_meantime = set(_TNE_IN_MEANTIME.split())
    documents = [replace(d, split=None) if d.id in in_meantime else d for d in reading.documents]
    return sorted(documents, key=lambda document: natural_order(document.id))


def _tne_document(record: Record, reading: Reading) -> Document:
    id, text = (as_text(required(record, key), f'"{key}"') for key in ("id", "text"))
    phrases = required(record, "nps")
    try:
        mentions = [
            Mention(
                ((phrases[member]["first_char"], phrases[member]["last_char"]),),
                chain=reading.chain(id, chain["id"]),
            )
            for chain in as_list(required(record, "coref"), '"coref"')
            for member in chain["members"]
        ]
    except (KeyError, TypeError) as error:
        raise Malformed(
            "this is not the layout of TNE's first version. Use its train.jsonl.gz and "
            "dev.jsonl.gz."
        ) from error
    return Document(id, text, tuple(mentions))


RELEASES = {
    "gum": Release(
        "GUM", "https://github.com/amir-zeldes/gum/raw/72ce5ac/dep/", _CHECKSUMS["gum"], _read_gum
    ),
    "tne": Release(
        "TNE", "https://github.com/yanaiela/TNE/raw/cf4a605/data/", _CHECKSUMS["tne"], _read_tne
    ),
    "openboek": Release(
        "OpenBoek",
        "https://github.com/andreasvc/openboek/raw/23f7969/coref/",
        _CHECKSUMS["openboek"],
        _read_openboek,
        language="nl",
    ),
}


def read_release(name: str, path: Path) -> Corpus | None:
    """The release's files at `path`, however deep or zipped; None if it has none of them."""
    release, problems = RELEASES[name], Problems(str(path))
    with source_files(path) as files:
        wanted = {name.removesuffix(".gz") for name in release.files}  # they come unpacked
        chosen = {file.name.name: file for file in files if file.name.name in wanted}
        if not chosen:
            return None
        for missing in sorted(wanted - chosen.keys()):
            problems.note(missing, f"Files of {release.title} that are not in {path}")
        reading = Reading(path, name, problems, "entity", "document", True, files)
        documents = release.read([chosen[key] for key in sorted(chosen)], reading)
    problems.settle()
    return Corpus(name, tuple(documents))
