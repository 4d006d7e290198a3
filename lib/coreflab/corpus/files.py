"""Reading a corpus from a file, a folder or a zip, and writing one to a file."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from coreflab import atomic
from coreflab.corpus import limits
from coreflab.corpus.detection import choose_files
from coreflab.corpus.documents import KINDS, Corpus, Kind
from coreflab.corpus.formats import FORMATS
from coreflab.corpus.problems import Problems, quote
from coreflab.corpus.reading import CHAIN_SCOPES, ChainScope, Reading
from coreflab.corpus.sources import source_files
from coreflab.errors import CoreflabError


@dataclass(frozen=True)
class Inspection:
    """A corpus and how it was read. `remarks` count what its own conventions leave out."""

    corpus: Corpus
    format: str
    chain_scope: ChainScope
    remarks: dict[str, int]


def _check_choice(what: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        close = get_close_matches(str(value).lower(), choices, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise CoreflabError(f"The {what} {quote(value)} is not one of {', '.join(choices)}.{hint}")


def _check_chain_sizes(reading: Reading) -> None:
    sizes = Counter(
        (m.kind, m.chain) for d in reading.documents for m in d.mentions if m.chain is not None
    )
    for (_, chain), size in sizes.items():
        if (links := size * (size - 1) // 2) > limits.CHAIN_LINKS:
            reading.problems.error(
                str(reading.path),
                f"the chain {quote(chain)} has {size:,} mentions, so {links:,} links, over the "
                f"limit of {limits.CHAIN_LINKS:,}. If that id stands for 'no chain', remove it; "
                "if ids start afresh in each document, use --chain-scope document.",
            )


def inspect_corpus(
    path: str | Path,
    *,
    format: str | None = None,
    kind: Kind | None = None,
    chain_scope: ChainScope | None = None,
) -> Inspection:
    """As `read_corpus`, but also tell which format and chain scope were used."""
    _check_choice("format", format, FORMATS)
    _check_choice("kind", kind, KINDS)
    _check_choice("chain scope", chain_scope, CHAIN_SCOPES)
    path = Path(path).expanduser()
    problems = Problems(str(path))
    with source_files(path) as files:
        format, chosen = choose_files(files, format, problems)
        name = path.resolve().name if path.is_dir() else path.stem
        scope = chain_scope or FORMATS[format].chain_scope
        reading = Reading(path, name, kind or "entity", scope, files, problems)
        FORMATS[format].read(chosen, reading)
    _check_chain_sizes(reading)
    problems.settle()
    corpus = Corpus(reading.name, tuple(reading.documents))
    return Inspection(corpus, format, reading.chain_scope, dict(+reading.remarks))


def read_corpus(
    path: str | Path,
    *,
    format: str | None = None,
    kind: Kind | None = None,
    chain_scope: ChainScope | None = None,
) -> Corpus:
    """Read a file, a folder or a zip as it is: nothing is tokenised, and repeated spans stay.

    `format` overrides detection from the content. `kind` is for mentions whose file gives none,
    which are otherwise entities. `chain_scope` says whether the file's chain ids hold across the
    "corpus" or inside one "document", where the format's convention does not apply. In the
    result they always hold across documents, and mentions are in reading order.
    """
    return inspect_corpus(path, format=format, kind=kind, chain_scope=chain_scope).corpus


def write_corpus(corpus: Corpus, path: str | Path, *, format: str | None = None) -> None:
    """Write one file atomically, in `format` or by the path's extension.

    Whatever the format cannot hold is counted in a warning.
    """
    path = Path(path).expanduser()
    writers = {name: row.write for name, row in FORMATS.items() if row.write}
    _check_choice("output format", format, writers)
    if format is None:
        format = next((n for n in writers if path.suffix.lower() in FORMATS[n].suffixes), None)
    if format is None:
        choices = ", ".join(f"{name} ({FORMATS[name].suffixes[0]})" for name in writers)
        raise CoreflabError(
            f"Cannot tell from its extension how to write {path}. Use one of these, or name the "
            f"format with --to: {choices}."
        )
    problems = Problems(str(path))
    text = writers[format](corpus, problems)
    problems.settle()
    atomic.write_text(path, text)
