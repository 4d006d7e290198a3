"""Telling a file's format from its content, and picking a corpus out of a folder."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from coreflab.corpus import ecbplus
from coreflab.corpus.formats import (
    FORMATS,
    articles,
    brat,
    conll,
    doccano,
    jsonlines,
    table,
    text,
    token_files,
    unsupported,
)
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.records import is_json, leading_records
from coreflab.corpus.io.releases import project_documents, without_ontonotes_copies, without_unions
from coreflab.corpus.io.sheets import find_header
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError

_README_OR_LICENCE = re.compile(r"read_?me|licen[cs]e|copying|changelog", re.IGNORECASE)
_CAT_COMPANIONS = frozenset({ecbplus.SENTENCES_FILE, "list_instances.csv", "MEANTIME_NWR.xsd"})
_CONLLU_ROW = re.compile(r"^1(\t[^\t\n]+){9}[\t ]*$", re.MULTILINE)
_BRAT_SETTINGS = frozenset({"annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"})
_NOT_READ = {
    b"\x1f\x8b": "is a tar archive, or gzipped twice. Unpack it, or use a zip",
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Office file. Save it as .xlsx or .docx",
    b"%PDF": "is a PDF. End its name in .pdf",
    b"PK\x03\x04": "is not an Excel workbook. Save it as .xlsx, .docx, CSV or .txt",
    **dict.fromkeys(
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        "is a pickle, which could run code and is never loaded. Export it as JSON Lines",
    ),
}


class _Candidate(NamedTuple):
    """A file, and the format that its content shows, if any."""

    file: SourceFile
    format: str | None


Found = Sequence[_Candidate]


def _json_format(file: SourceFile) -> str | None:
    head = file.head
    keys = set(re.findall(r'"(\w{1,30})"\s*:', head))
    if keys & {"tokens_number", "tokens_ids", "mention_context"}:
        return "mention-json"
    if token_files.is_token_table(file):
        return "mention-json"
    for record in leading_records(file):
        if unsupported.refusal(record):
            return "native"  # whose reader gives the refusal
        if jsonlines.has_clusters(record):
            return "jsonlines"
        if doccano.is_export(record):
            return "doccano"
    has_words = re.search(r'"sentences"\s*:\s*\[\s*\[\s*"', head)
    if has_words or (keys & {"clusters", "doc_key"} and "text" not in keys):
        return "jsonlines"
    return "native" if keys & {"text", "mentions"} else None  # else settings, or statistics


def _is_formatted(file: SourceFile) -> bool:
    """Whether a file is named as Markdown, a web page, Word or PDF."""
    return file.suffix in text.FORMATTED_SUFFIXES


def _by_content(file: SourceFile) -> str | None:
    if _is_formatted(file) and file.suffix != ".md":  # which may hold a table of mentions
        return None
    if file.is_zip:
        return "table" if file.suffix == ".xlsx" or b"xl/" in file.first_bytes else None
    head = file.head.lstrip()
    if head.startswith("#FORMAT=WebAnno"):
        return "webanno"
    if head.startswith("<") and "<Document" in head:
        return "cat"
    if is_json(file):
        return _json_format(file)
    if brat.is_annotation_file(file):
        return "brat"
    if conll.BEGIN.search(head):
        return "conll"
    if find_header(head, table.header_score).score >= len(table.REQUIRED) - 1:
        return "table"
    if _CONLLU_ROW.search(head) and (file.suffix != ".conll" or "Entity=" in head):
        return "corefud"
    if conll.looks_like_rows(head.split("\n")[:-1]):
        return "conll"
    return "mention-json" if token_files.is_token_table(file) else None


def _by_suffix(file: SourceFile) -> str | None:
    return next((name for name, row in FORMATS.items() if file.suffix in row.suffixes), None)


def _is_dump(file: SourceFile, known: str | None) -> bool:
    """Whether a file is a news dump, even if its content passed for the `known` format."""
    is_named_as_table = file.suffix in (".csv", ".xlsx")  # its cells may hold anything
    return (known in (None, "native", "table") or is_named_as_table) and articles.is_dump(file)


def _format_of_one(file: SourceFile) -> str:
    format = _by_content(file)
    if _is_dump(file, format):
        return "articles"
    if format:
        return format
    if _is_formatted(file):
        return "text"
    for magic, cause in _NOT_READ.items():
        if file.first_bytes.startswith(magic):
            raise CoreflabError(f"{file.label} {cause}.")
    if format := _by_suffix(file):
        return format
    if not file.head.strip() or is_json(file):
        return "native"
    raise CoreflabError(
        f"Cannot tell the format of {file.label}. Name it with --format: {', '.join(FORMATS)}."
    )


def _is_folder_of_dumps(found: Found, plain_texts: int) -> bool:
    """Beside a corpus or a folder of texts, a table of articles is only their index."""
    dumps = {file.label for file, known in found if _is_dump(file, known)}
    pages = sum(_is_formatted(file) for file, _ in found)  # one may be a dump's documentation
    are_most = len(dumps) > plain_texts and len(dumps) >= pages
    return are_most and all(file.label in dumps for file, known in found if known)


def _examples_by_content(found: Found) -> dict[str, SourceFile]:
    """The first file of each format, less the formats that only accompany another."""
    examples = {format: file for file, format in reversed(found) if format}
    if "mention-json" in examples:
        examples.pop("conll", None)  # it holds the mentions' words
    counts = Counter(format for _, format in found if format)
    if counts["brat"] <= counts.total() / 2:  # a release's copy in a second format
        examples.pop("brat", None)
    return examples


def _examples_by_suffix(files: Sequence[SourceFile]) -> dict[str, SourceFile]:
    """The first file of each format. If any is plain text, or most are pages, text alone."""
    known = [file for file in files if _by_suffix(file)]
    # A few pages beside other files are their documentation.
    others = [file for file in known if not _is_formatted(file)]
    examples = {format: file for file in reversed(others) if (format := _by_suffix(file))}
    if "text" in examples or len(others) < len(known) / 2:
        return {"text": known[0]}
    return examples


def _format_of_many(found: Found, source: str) -> str:
    """Content decides. Extensions do only where no content is known, and plain text first."""
    plain = [file for file, known in found if not known and file.suffix in text.PLAIN_SUFFIXES]
    if _is_folder_of_dumps(found, len(plain)):
        return "articles"
    examples = _examples_by_content(found)
    recognised = [candidate for candidate in found if candidate.format]
    if len(plain) > len(recognised):  # as in a folder of articles that also holds an output
        examples["text"] = plain[0]
    examples = examples or _examples_by_suffix([candidate.file for candidate in found])
    if not examples:
        raise CoreflabError(
            f"{source} holds no file in a known format ({', '.join(FORMATS)}). Check the path, "
            "or name the format with --format."
        )
    if len(examples) > 1:
        listed = ", ".join(f"{name} ({file.name})" for name, file in sorted(examples.items()))
        raise CoreflabError(
            f"{source} holds several formats: {listed}. Choose one with --format, or name a file."
        )
    return next(iter(examples))


def _is_metadata(file: SourceFile) -> bool:
    """A JSON object beside the corpus that has nothing of a document or a mention."""
    if file.suffix != ".json" or not file.head.lstrip().startswith("{"):
        return False
    return not _by_content(file) and not re.search(r'"(doc_)?id"\s*:', file.head)


def _note_outside_project(found: Found, read: Sequence[SourceFile], problems: Problems) -> None:
    """Count the text that an export holds besides; its settings, logs and backups are no loss."""
    names = {file.name.name for file in read}
    for file, known in found:
        if file.name.parent.name == "source":
            unread = "Source documents left out because they have no annotation file"
            problems.note(file.label, unread, file.name.name not in names)
        elif known != "webanno" and file.suffix in (".tsv", ".zip", ".csv", ".xlsx"):
            problems.note(file.label, "Files left out because they are not webanno")


def _without_page_assets(files: Sequence[SourceFile], problems: Problems) -> list[SourceFile]:
    """A browser saves the pictures, scripts and frames of `a.html` in the folder `a_files`."""
    folders = {f.name.with_name(f"{f.name.stem}_files") for f in files if _is_formatted(f)}
    kept = []
    for file in files:
        if folders.isdisjoint(file.name.parents):
            kept.append(file)
        else:
            problems.note(file.label, "Files left out because they are parts of a saved web page")
    return kept


def _without_brat_companions(found: Found) -> Found:
    """brat's reader finds each `.ann` file's text itself, and needs none of the settings."""
    files = [file for file, _ in found]
    texts = {text.label for text in brat.texts_of(files, files).values()}
    return [
        candidate
        for candidate in found
        if candidate.file.label not in texts and candidate.file.name.name not in _BRAT_SETTINGS
    ]


def _files_in(format: str, found: Found) -> list[SourceFile]:
    if format == "articles":
        dumps = [file for file, known in found if _is_dump(file, known)]
        return dumps or [file for file, _ in found if _by_suffix(file) in ("native", "table")]
    # A file that only its extension speaks for is read too: if it is broken, the user must hear.
    suffixes = FORMATS[format].suffixes
    chosen = [f for f, known in found if known == format or (not known and f.suffix in suffixes)]
    chosen = chosen or [file for file, _ in found if file.suffix in suffixes]
    return chosen or [file for file, known in found if not known]


def _note_left_out(
    format: str, found: Found, chosen: Sequence[SourceFile], problems: Problems
) -> None:
    labels = {file.label for file in chosen}
    for file, known in found:
        holds_the_words = format == "mention-json" and known == "conll"
        if file.label not in labels and not holds_the_words:
            problems.note(file.label, f"Files left out because they are not {format}")


def _is_readme(candidate: _Candidate) -> bool:
    """Whether a file is a README, a licence or the like."""
    return not candidate.format and bool(_README_OR_LICENCE.match(candidate.file.name.name))


def choose_files(
    files: Sequence[SourceFile], format: str | None, problems: Problems
) -> tuple[str, list[SourceFile]]:
    """The corpus's format and its files. The other files are counted, except for READMEs."""
    files = without_ontonotes_copies(files, problems)
    files = _without_page_assets(files, problems)
    if len(files) == 1:
        return format or _format_of_one(files[0]), list(files)
    found: Found = [
        _Candidate(file, _by_content(file))
        for file in files
        if file.name.name not in _CAT_COMPANIONS
    ]
    exports = [file for file, known in found if known == "webanno" and format in (None, known)]
    if documents := project_documents(exports, problems):
        _note_outside_project(found, documents, problems)
        return "webanno", documents
    readmes = [candidate.file for candidate in found if _is_readme(candidate)]
    found = [candidate for candidate in found if not _is_readme(candidate)]
    if format is None:
        has_brat = any(candidate.format == "brat" for candidate in found)
        format = _format_of_many(
            _without_brat_companions(found) if has_brat else found, problems.source
        )
    if format == "brat":
        found = _without_brat_companions(found)
    chosen = _files_in(format, found)
    if not chosen:
        raise CoreflabError(f"{problems.source} holds no {format} file. Check --format.")
    if format != "articles":
        chosen = [file for file in chosen if not _is_metadata(file)] or chosen
    _note_left_out(format, found, chosen, problems)
    if format == "text":  # where "licence_row.txt" may well be news
        for file in readmes:
            what = "Files left out because they are named like a README or licence"
            problems.note(file.label, what)
    if format == "mention-json":  # whose reader finds the words itself
        lists = [file for file in chosen if not token_files.is_token_table(file)]
        chosen = without_unions(lists or chosen, problems)
    return format, chosen
