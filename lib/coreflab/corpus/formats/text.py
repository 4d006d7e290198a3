"""Plain text: one document a file, without mentions."""

from collections.abc import Sequence

from coreflab.corpus.documents import Document
from coreflab.corpus.io.reading import Reading
from coreflab.corpus.io.sources import SourceFile, document_ids


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    file_ids = document_ids(files)
    binary = {file.label for file in files if "\0" in file.head}
    for file in reading.each(files):
        if file.label in binary and len(binary) < len(files):
            reading.problems.note(file.label, "Files left out because they are not text inside")
            continue
        text = file.text(reading.problems)
        reading.problems.note(file.label, "Files without any text", not text.strip())
        reading.add(Document(file_ids[file.label], text), file.label)
