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
from coreflab.corpus.io.releases import (
    project_documents,
    without,
    without_ontonotes_copies,
    without_unions,
)
from coreflab.corpus.io.sheets import find_header
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError

_README_OR_LICENCE = re.compile(
    r"(LICEN[CS]E|COPYING)([-_]?[^\W_]+|_\w+)?|(?i:read_?me.*|licen[cs]es?|copying|changelog)"
)
_CAT_COMPANIONS = frozenset({ecbplus.SENTENCES_FILE, "list_instances.csv", "MEANTIME_NWR.xsd"})
_CONLLU_ROW = re.compile(r"^1(\t[^\t\n]+){5}\t(_|[0-9]+)(\t[^\t\n]+){3}[\t ]*$", re.MULTILINE)
_BRAT_SETTINGS = frozenset({"annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"})


class _Candidate(NamedTuple):
    """A file, and the format that its content shows, if any.

    A dump of articles has no `format`, because in a folder it may be a mere index.
    """

    file: SourceFile
    format: str | None
    is_dump: bool = False


Found = Sequence[_Candidate]


def _json_format(file: SourceFile) -> str | None:
    head = file.head
    keys = set(re.findall(r'"(\w{1,30})"\s*:', head))
    if keys & {"tokens_number", "tokens_ids", "mention_context"} or token_files.is_token_table(
        file
    ):
        return "mention-json"
    for record in leading_records(file):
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


def _is_readme(file: SourceFile) -> bool:
    """`LICENSE_data.txt` and `licence.txt` are, but `LICENSE-PLATE-RULING.txt` is news."""
    return _README_OR_LICENCE.fullmatch(file.name.stem) is not None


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


def _candidate(file: SourceFile) -> _Candidate:
    known = _by_content(file)
    is_named_as_table = file.suffix in (".csv", ".xlsx")  # its cells may hold anything
    may_be_dump = known in (None, "native", "table") or is_named_as_table
    if may_be_dump and not _is_formatted(file) and articles.is_dump(file):
        return _Candidate(file, None, is_dump=True)
    return _Candidate(file, known)


def _format_of_one(file: SourceFile) -> str:
    _, format, is_dump = _candidate(file)
    if is_dump or format:
        return format or "articles"
    if file.first_bytes.startswith((b"%PDF", b"PK")) and not _is_formatted(file):
        raise CoreflabError(
            f"{file.label} is a PDF or an office file. Save it as .pdf, .docx, .xlsx, CSV or .txt."
        )
    if format := _by_suffix(file):
        return format
    if not file.head.strip() or is_json(file):
        return "native"
    raise CoreflabError(
        f"Cannot tell the format of {file.label}. Name it with --format: {', '.join(FORMATS)}."
    )


def _is_folder_of_dumps(found: Found, plain_texts: int) -> bool:
    """Beside a corpus or a folder of texts, a table of articles is only their index."""
    dumps = sum(each.is_dump for each in found)
    pages = sum(_is_formatted(each.file) for each in found)  # one may be a dump's documentation
    return dumps > plain_texts and dumps >= pages and not any(each.format for each in found)


def _examples_by_content(found: Found) -> dict[str, SourceFile]:
    """The first file of each format, less the formats that only accompany another."""
    examples = {format: file for file, format, _ in reversed(found) if format}
    if "mention-json" in examples:
        examples.pop("conll", None)  # it holds the mentions' words
    counts = Counter(format for _, format, _ in found if format)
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
    unknown = [each.file for each in found if not each.format and not each.is_dump]
    plain = [file for file in unknown if file.suffix in text.PLAIN_SUFFIXES]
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
    for file, known, _ in found:
        if file.name.parent.name == "source":
            unread = "Source documents left out because they have no annotation file"
            problems.note(file.label, unread, file.name.name not in names)
        elif known != "webanno" and file.suffix in (".tsv", ".zip", ".csv", ".xlsx"):
            problems.note(file.label, "Files left out because they are not webanno")


def _without_page_assets(files: Sequence[SourceFile], problems: Problems) -> list[SourceFile]:
    """A browser saves the pictures, scripts and frames of `a.html` in the folder `a_files`."""
    folders = {f.name.with_name(f"{f.name.stem}_files") for f in files if _is_formatted(f)}
    why = "because they are parts of a saved web page"
    return without(files, lambda file: folders.intersection(file.name.parents), why, problems)


def _without_brat_companions(found: Found) -> Found:
    """brat's reader finds each `.ann` file's text itself, and needs none of the settings."""
    files = [each.file for each in found]
    texts = {text.label for text in brat.texts_of(files, files).values()}
    return [
        candidate
        for candidate in found
        if candidate.file.label not in texts and candidate.file.name.name not in _BRAT_SETTINGS
    ]


def _files_in(format: str, found: Found) -> list[SourceFile]:
    if format == "articles":
        dumps = [each.file for each in found if each.is_dump]
        return dumps or [c.file for c in found if _by_suffix(c.file) in ("native", "table")]
    # A file that only its extension speaks for is read too: if it is broken, the user must hear.
    suffixes = FORMATS[format].suffixes
    named = [each for each in found if each.file.suffix in suffixes]
    chosen = [
        c for c in found if c.format == format or (not c.format and c.file.suffix in suffixes)
    ]
    return [each.file for each in chosen or named or [c for c in found if not c.format]]


def _note_left_out(
    format: str, found: Found, chosen: Sequence[SourceFile], problems: Problems
) -> None:
    labels = {file.label for file in chosen}
    for file, known, _ in found:
        holds_the_words = format == "mention-json" and known == "conll"
        if file.label not in labels and not holds_the_words:
            problems.note(file.label, f"Files left out because they are not {format}")


def _without_unsupported(files: Sequence[SourceFile], problems: Problems) -> list[SourceFile]:
    """A file that is known not to be read is named, and is an error if no other could be."""
    causes = {file.label: cause for file in files if (cause := unsupported.refusal(file))}
    kept = [file for file in files if file.label not in causes]
    if causes and all(map(_is_readme, kept)):
        raise CoreflabError("{}: {}.".format(*next(iter(causes.items()))))
    for label, cause in causes.items():
        problems.note(label, f"Files left out ({cause})")
    return kept


def choose_files(
    files: Sequence[SourceFile], format: str | None, problems: Problems
) -> tuple[str, list[SourceFile]]:
    """The corpus's format and its files. The other files are counted, except for READMEs."""
    files = without_ontonotes_copies(files, problems)
    files = _without_page_assets(files, problems)
    is_one_file = len(files) == 1
    files = _without_unsupported(files, problems)
    if is_one_file:
        return format or _format_of_one(files[0]), list(files)
    found: Found = [_candidate(file) for file in files if file.name.name not in _CAT_COMPANIONS]
    exports = [c.file for c in found if c.format == "webanno" and format in (None, c.format)]
    if documents := project_documents(exports, problems):
        _note_outside_project(found, documents, problems)
        return "webanno", documents
    found = [c for c in found if c.format or c.is_dump or not _is_readme(c.file)]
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
    if format == "mention-json":  # whose reader finds the words itself
        lists = [file for file in chosen if not token_files.is_token_table(file)]
        chosen = without_unions(lists or chosen, problems)
    return format, chosen
