"""One document a file, without mentions: text, Markdown, a saved web page, Word or PDF.

- A document is named by its file's stem, or by its path where stems repeat. In a folder, a file
  without an article, such as a picture, a scan or an empty file, is left out and counted.
- Markdown gives its text without marks, a first heading as the title, and its front matter.
- A web page gives the article, title, date and url that trafilatura finds in it.
- Word and PDF give their paragraphs, and Word its title too.
"""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

from coreflab.corpus.documents import Document
from coreflab.corpus.io.article_rows import ArticleRow, describe
from coreflab.corpus.io.columns import find_columns
from coreflab.corpus.io.markup import html_text, joined_paragraphs
from coreflab.corpus.io.problems import Problems
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.records import Record
from coreflab.corpus.io.sources import SourceFile, document_ids
from coreflab.errors import CoreflabError

_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w -]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"<h1>.*?</h1>", re.DOTALL)
_NEEDS_EXTRA = "Word and PDF files need `pip install 'coreflab[documents]'`"


def _plain(file: SourceFile, problems: Problems) -> Record:
    return {"text": file.text(problems)}


def _markdown(file: SourceFile, problems: Problems) -> Record:
    """The title is the front matter's, or else that of a first heading."""
    from markdown_it import MarkdownIt
    from ruamel.yaml import YAML, YAMLError

    source, record = file.text(problems), {}
    if front_matter := _FRONT_MATTER.match(source):
        source = source[front_matter.end() :]
        try:
            loaded = YAML(typ="base").load(front_matter[1])
        except YAMLError:
            loaded = None
        if isinstance(loaded, dict):
            record = {str(key): value for key, value in loaded.items()}
        else:
            what = 'Front matter kept whole in "meta" because it is not valid YAML'
            problems.note(file.label, what)
            record = {"front_matter": front_matter[1]}
    html = MarkdownIt().enable(["table", "strikethrough"]).render(source)
    if heading := _HEADING.match(html):
        record.setdefault("title", html_text(heading[0]))
        html = html[heading.end() :]
    return record | {"text": html_text(html)}


def _web_page(file: SourceFile, problems: Problems) -> Record:
    """The article alone, without menus, advertisements and comments."""
    with warnings.catch_warnings(action="ignore"):  # of a downloader that is never used here
        from trafilatura import bare_extraction

    # Only a date that the page states counts, and the result must not depend on today's date.
    dating = {"extensive_search": False, "original_date": True, "max_date": "2099-12-31"}
    page: Any = bare_extraction(
        file.data(),
        favor_precision=True,
        include_comments=False,
        with_metadata=True,
        date_extraction_params=dating,
    )
    if page is None:
        return {"text": ""}
    text = joined_paragraphs((page.text or "").split("\n"))
    return {"text": text, "title": page.title, "date": page.date, "url": page.url}


def _word(file: SourceFile, problems: Problems) -> Record:
    import docx

    paragraphs = [p for p in docx.Document(BytesIO(file.data())).paragraphs if p.text.strip()]
    style = paragraphs[0].style if paragraphs else None
    has_title = style is not None and style.name in ("Title", "Heading 1")
    text = joined_paragraphs([paragraph.text for paragraph in paragraphs])
    return {"text": text, "title": paragraphs[0].text if has_title else None}


def _pdf(file: SourceFile, problems: Problems) -> Record:
    from pdfminer.high_level import extract_text

    return {"text": joined_paragraphs(extract_text(BytesIO(file.data())).split("\n\n"))}


_EXTRACTORS: dict[str, Callable[[SourceFile, Problems], Record]] = {
    **dict.fromkeys((".md", ".markdown"), _markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _web_page),
    ".docx": _word,
    ".pdf": _pdf,
}
PLAIN_SUFFIXES = (".txt", ".text")
FORMATTED_SUFFIXES = tuple(_EXTRACTORS)


def _extract(file: SourceFile, problems: Problems) -> Record:
    """The file's text and what else it says of itself. `Malformed` tells why there is none."""
    extractor = _EXTRACTORS.get(file.suffix, _plain)
    if extractor in (_word, _pdf):
        try:
            record = extractor(file, problems)
        except ImportError as error:
            raise Malformed(_NEEDS_EXTRA) from error
        except CoreflabError:
            raise
        except Exception as error:  # both libraries let whatever a damaged file provokes escape
            raise Malformed("the file is damaged, or locked with a password") from error
    elif "\0" in file.head:
        raise Malformed("the file is not text inside")
    else:
        record = extractor(file, problems)
    first_paragraph, _, rest = record["text"].partition("\n\n")
    title = record.get("title")
    if isinstance(title, str) and first_paragraph.split() == title.split():
        record["text"] = rest
    if not record["text"].strip():
        raise Malformed("no article's text was found in the file")
    return record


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
    ids, problems = _ids(files), reading.problems
    if len(files) == 1 and files[0].suffix not in FORMATTED_SUFFIXES:
        (file,) = files
        text = file.text(problems)
        problems.note(file.label, "Files without any text", not text.strip())
        reading.add(Document(ids[file.label], text), file.label)
        return
    rows, skipped = [], {}
    for file in reading.each(files):
        try:
            rows.append(ArticleRow(file.label, _extract(file, problems)))
        except Malformed as cause:
            skipped[file.label] = cause
    for label, reason in skipped.items():
        if rows:
            problems.note(label, f"Files left out ({reason})")
        else:
            problems.error(label, f"{reason}.")
    columns = find_columns([row.record for row in rows], {}, ("title", "date", "url"))
    columns.names["text"] = ["text"]
    with reading.at(str(reading.path)):
        for row, fields in zip(rows, describe(rows, columns, reading), strict=True):
            text, split = row.record["text"], reading.splits.get(row.place)
            reading.add(Document(ids[row.place], text, split=split, **fields), row.place)
