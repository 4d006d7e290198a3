"""What the names of files and folders say, in a corpus's release or a project's export."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from coreflab.corpus.io.labels import SPLITS
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.sources import SourceFile

_CURATED, _IMPORTED = "CURATION_USER", "INITIAL_CAS"
_SOURCE_DOCUMENT = re.compile(r".+\.(txt|tsv|xm[il]|html?|pdf|conllu?|json|tcf)", re.IGNORECASE)
_ONTONOTES_COPY = re.compile(r".*_(auto_conll|skel)")


def _split_folder(names: Sequence[str]) -> str | None:
    return next((SPLITS[n.lower()] for n in reversed(names[:-1]) if n.lower() in SPLITS), None)


def _split_named(names: Sequence[str]) -> str | None:
    for name in reversed(names):
        splits = {SPLITS[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLITS}
        if len(splits) == 1:
            return splits.pop()
    return None


def named_splits(files: Sequence[SourceFile]) -> dict[str, str]:
    """Each file's split by label, if all are named for one, as `en-dev.conllu` or `dev/a.xml` is.

    Nothing if any file is not, since `train_crash.txt` may be news; nor if there is only one split.
    """
    for rule in (_split_folder, _split_named):  # `test/train_crash.txt` is a test document
        splits = {f.label: split for f in files if (split := rule(f.name.parts))}
        if len(splits) == len(files) and len(set(splits.values())) > 1:
            return splits
    return {}


def without(
    files: Sequence[SourceFile], test: Callable[[SourceFile], object], why: str, problems: Problems
) -> list[SourceFile]:
    """The files that fail the test. The others are counted, with the reason."""
    for file in filter(test, files):
        problems.note(file.label, f"Files left out {why}")
    return [file for file in files if not test(file)]


def without_ontonotes_copies(files: Sequence[SourceFile], problems: Problems) -> list[SourceFile]:
    """OntoNotes holds each document again with a parser's syntax, and again without words."""
    if not any(file.suffix.endswith("gold_conll") for file in files):
        return list(files)
    why = "in favour of OntoNotes' gold_conll"
    return without(files, lambda file: _ONTONOTES_COPY.fullmatch(file.suffix), why, problems)


def without_unions(files: Sequence[SourceFile], problems: Problems) -> list[SourceFile]:
    """Beside a file for each split, a release may have one of them all: `ECB_All_Event...`."""

    def is_union(file: SourceFile) -> bool:
        return "all" in re.findall("[a-z]+", file.name.stem.lower())

    if not named_splits([file for file in files if not is_union(file)]):
        return list(files)
    return without(files, is_union, "in favour of each split's own", problems)


def project_documents(exports: Sequence[SourceFile], problems: Problems) -> list[SourceFile]:
    """One of the WebAnno files for each document of a project export; none if it is no such export.

    There a folder is named for the document, and each file in it for an annotator. The files
    are given their documents' names.
    """
    folders: dict[str, list[SourceFile]] = defaultdict(list)
    for file in exports:
        if file.name.parent.name != "source":  # the documents as they were imported
            folders[file.name.parent.name].append(file)
    if not all(
        _SOURCE_DOCUMENT.fullmatch(name) or {f.name.stem for f in files} & {_CURATED, _IMPORTED}
        for name, files in folders.items()
    ):
        return []
    chosen = []
    for name, files in folders.items():
        curated = [file for file in files if file.name.stem == _CURATED]
        versions = curated or [file for file in files if file.name.stem != _IMPORTED] or files
        first = versions[0]
        # An export may hold the curated file twice, under `annotation` and under `curation`.
        if any(file.data() != first.data() for file in versions[1:]):
            problems.error(
                first.label,
                f"the document {quote(name or first.name.stem)} comes in several versions: "
                f"{quote([str(file.name) for file in versions])}. Curate it, or keep one file.",
            )
        if any(file.name.stem not in (first.name.stem, _IMPORTED) for file in files) and curated:
            problems.note(first.label, "Documents read as curated, without their annotators' files")
        chosen.append(replace(first, name=PurePosixPath(name)) if name else first)
    return chosen
