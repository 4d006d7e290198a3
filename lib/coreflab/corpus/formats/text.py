"""Files of running text, without mentions: plain text, Markdown, a saved web page, Word or PDF.

- A file is one document, unless it is one of the `exports` of many articles. `pages` tells what
  each kind of file gives. Plain text is taken exactly as it is.
- A document is named by its file's stem, or by its path where stems repeat. In a folder, a file
  without an article, such as a picture, a scan or an empty file, is left out and counted.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence

from coreflab.corpus.formats import exports, pages
from coreflab.corpus.io.article_rows import ArticleRow, ArticleTables
from coreflab.corpus.io.markup import joined_paragraphs, repaired
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.records import Record
from coreflab.corpus.io.sources import SourceFile, document_ids
from coreflab.errors import CoreflabError

_EXTRACTORS = {
    **dict.fromkeys((".md", ".markdown"), pages.markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), pages.whole_page),
    ".docx": pages.word,
    ".pdf": pages.pdf,
}
PLAIN_SUFFIXES = (".txt", ".text")
FORMATTED_SUFFIXES = tuple(_EXTRACTORS)
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html)[\s>]", re.IGNORECASE)


def _extractor(file: SourceFile) -> Callable[[SourceFile, Problems], Record] | None:
    """None for plain text."""
    return _EXTRACTORS.get(file.suffix, pages.whole_page if _WEB_PAGE.match(file.head) else None)


def _whole_file(file: SourceFile, problems: Problems) -> Record:
    """All the file's text, and what else it says of itself."""
    extractor = _extractor(file)
    if extractor not in (pages.word, pages.pdf):
        if "\0" in file.head:
            raise Malformed("the file is not text inside")
        return extractor(file, problems) if extractor else {"text": file.text(problems)}
    try:
        return _EXTRACTORS[file.suffix](file, problems)
    except ImportError as error:
        raise Malformed("Word and PDF files need `pip install 'coreflab[documents]'`") from error
    except (CoreflabError, MemoryError):
        raise
    except Exception as error:  # both libraries let whatever a damaged file provokes escape
        raise Malformed("the file is damaged, or locked with a password") from error


def _one_article(file: SourceFile, record: Record) -> Record:
    if (extractor := _extractor(file)) is None:
        return record
    if extractor is pages.whole_page:
        record = pages.page_article(file, record["text"])
    text = record["text"]
    if file.suffix == ".pdf":
        text = joined_paragraphs(text.split("\n\n"))
    first_paragraph, _, rest = text.partition("\n\n")
    repeats_title = first_paragraph.split() == str(record.get("title")).split()
    return record | {"text": repaired(rest if repeats_title else text)}


def _add(file: SourceFile, id: str, tables: ArticleTables) -> None:
    """`Malformed` tells why a file gives no article."""
    record = _whole_file(file, tables.reading.problems)
    articles = exports.articles(record["text"])
    if articles:
        places = (f"{file.label}, article {number}" for number in range(1, len(articles) + 1))
        tables.add(list(map(ArticleRow, places, articles)), file.label)
    elif articles is None and (record := _one_article(file, record))["text"].strip():
        tables.add_file(ArticleRow(file.label, record, id))
    else:
        raise Malformed("no article's text was found in the file")


def _ids(files: Sequence[SourceFile]) -> dict[str, str]:
    """Beside `a.txt`, which is `a`, the id of `a.pdf` keeps its extension."""
    formatted = [file for file in files if file.suffix in FORMATTED_SUFFIXES]
    ids = document_ids([file for file in files if file.suffix not in FORMATTED_SUFFIXES])
    ids |= document_ids(formatted)
    uses = Counter(ids.values())
    return ids | {
        f.label: ids[f.label] + f.name.suffix for f in formatted if uses[ids[f.label]] > 1
    }


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    for library in ("trafilatura", "htmldate", "pdfminer"):  # they log what we report ourselves
        logging.getLogger(library).setLevel(logging.CRITICAL)
    ids, tables, skipped = _ids(files), ArticleTables(reading), {}
    for file in reading.each(files):
        try:
            _add(file, ids[file.label], tables)
        except Malformed as cause:
            skipped[file.label] = cause
    for label, reason in skipped.items():
        if len(skipped) < len(files):
            reading.problems.note(label, f"Files left out ({reason})")
        else:
            reading.problems.error(label, f"{reason}.")
