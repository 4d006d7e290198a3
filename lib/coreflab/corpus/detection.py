"""Telling a file's format from its content, and picking a corpus out of a folder."""

import re
from collections import defaultdict
from collections.abc import Sequence

from coreflab.corpus import ecbplus
from coreflab.corpus.formats import FORMATS, conll
from coreflab.corpus.problems import Problems
from coreflab.corpus.sources import SourceFile
from coreflab.errors import CoreflabError

_PAPERWORK = re.compile(r"(read_?me|licen[cs]e|copying|changelog|citation|notice)", re.IGNORECASE)


def detect_format(file: SourceFile) -> str | None:
    head = file.head.lstrip()
    if head.startswith("<") and "<Document" in head:
        return "cat"
    if re.match(r'\[?\s*\{\s*"', head):
        return "mention-json" if re.search(r'"(coref_chain|tokens_number)"\s*:', head) else "native"
    if conll.BEGIN.search(head):
        return "conll"
    return next((name for name, row in FORMATS.items() if file.suffix in row.suffixes), None)


def choose_files(
    files: Sequence[SourceFile], format: str | None, problems: Problems
) -> tuple[str, list[SourceFile]]:
    """The corpus's format and its files."""
    if len(files) == 1 and format:
        return format, list(files)
    found: dict[str, list[SourceFile]] = defaultdict(list)
    for file in files:
        aside = _PAPERWORK.match(file.name.name) or file.name.name == ecbplus.SENTENCES_FILE
        if (len(files) == 1 or not aside) and (name := detect_format(file)):
            found[name].append(file)
    if format:
        return format, found[format]
    if "mention-json" in found:
        found.pop("conll", None)
    if len(found) != 1:
        raise CoreflabError(f"Cannot tell the format of {problems.source}. Name it with --format.")
    return found.popitem()
