"""Whatever a caller has, as a corpus."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from coreflab.corpus import Corpus, read_corpus
from coreflab.corpus.files import corpus_from_rows
from coreflab.corpus.io.article_rows import ArticleRow
from coreflab.corpus.io.columns import distinct_names
from coreflab.errors import CoreflabError

Source = str | Path | Mapping[str, str] | Sequence[str] | pd.Series | pd.DataFrame | Corpus


def as_corpus(
    source: object, *, columns: Mapping[str, str] | None = None, dayfirst: bool | None = None
) -> Corpus:
    """A path, a DataFrame of articles, a list of texts or texts under their ids, as a corpus.

    `columns` and `dayfirst` are as in `read_corpus`.
    """
    if isinstance(source, pd.DataFrame):
        rows = _frame_rows(source)
        source = corpus_from_rows(rows, "The DataFrame", columns=columns, dayfirst=dayfirst)
    elif isinstance(source, Path) or (isinstance(source, str) and not _is_prose(source)):
        source = read_corpus(source, columns=columns, dayfirst=dayfirst)
    elif columns:
        raise CoreflabError("`columns` is for a DataFrame or a file of articles. Leave it out.")
    elif isinstance(source, list | tuple | pd.Series):
        source = corpus_from_rows(_text_rows(list(source)), "The list", dayfirst=dayfirst)
    elif isinstance(source, Mapping) and all(isinstance(text, str) for text in source.values()):
        rows = [ArticleRow(f"text {key!r}", {"text": source[key]}, str(key)) for key in source]
        source = corpus_from_rows(rows, "The mapping", dayfirst=dayfirst)
    if not isinstance(source, Corpus):
        raise CoreflabError(
            "Give a path, a corpus, a DataFrame, a list of texts, or texts under their ids: "
            "{'a': 'Some text.'}."
        )
    seen: set[str] = set()
    for document in source.documents:
        if document.id in seen:
            raise CoreflabError(f"Two documents have the id {document.id!r}. Rename one.")
        seen.add(document.id)
    return source


def _is_prose(source: str) -> bool:
    return len(source.split()) > 5 and not os.path.exists(source)  # noqa: PTH110 (may be too long)


def _frame_rows(frame: pd.DataFrame) -> list[ArticleRow]:
    """An index counts as a column if it has a name, as after `set_index("id")`."""
    labels = frame.index
    if any(name is not None for name in labels.names):
        frame = frame.reset_index(
            drop=set(labels.names) <= set(frame.columns), allow_duplicates=True
        )
    names = distinct_names(map(str, frame.columns))
    values = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return [
        ArticleRow(f"row {label!r}", dict(zip(names, map(_unboxed, row), strict=True)))
        for label, row in zip(labels, values, strict=True)
    ]


def _unboxed(value: object) -> object:
    """A list read from Parquet is a NumPy array."""
    return value.tolist() if hasattr(value, "tolist") else value


def _text_rows(texts: list[object]) -> list[ArticleRow]:
    rows = []
    for number, text in enumerate(texts):
        is_missing = pd.isna(text) is True
        if not is_missing and not isinstance(text, str):
            raise CoreflabError(
                f"Item {number} of the list is of type {type(text).__name__}. Give a list of "
                "texts, a DataFrame, or the path of one file or folder."
            )
        rows.append(ArticleRow(f"item {number}", {"text": None if is_missing else text}))
    if texts and all(os.path.isfile(str(text)) for text in texts):  # noqa: PTH113 (may be too long)
        raise CoreflabError("The list holds names of files. Give their texts, or their folder.")
    return rows
