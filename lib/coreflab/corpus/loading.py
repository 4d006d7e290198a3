"""From a study's `corpus:` to a corpus that is ready for features and models."""

from dataclasses import replace
from pathlib import Path

from coreflab.corpus import ecbplus
from coreflab.corpus.documents import Corpus, Kind
from coreflab.corpus.download import download_ecbplus, download_files
from coreflab.corpus.files import read_corpus
from coreflab.corpus.io.reading import ChainScope
from coreflab.corpus.published import DOWNLOADS
from coreflab.corpus.tokens import tokenise_corpus
from coreflab.corpus.whole_texts import RELEASES, read_release
from coreflab.errors import CoreflabError
from coreflab.workspace import Workspace

SAMPLE = Path(__file__).parent / "sample" / "sample.jsonl"


def locate_corpus(source: str | Path) -> Path:
    """The path that `source` means. A published corpus is downloaded if it is not there."""
    workspace = Workspace.find()
    if source == "sample":
        return SAMPLE
    data = workspace.data
    is_name = isinstance(source, str) and source == Path(source).name and source.strip(".")
    if is_name and data and (data / source).exists():
        return data / source
    if source == ecbplus.NAME:
        return download_ecbplus(workspace.cache / "corpora" / ecbplus.NAME)
    path = workspace.resolve(source)
    if str(source).strip() and path.exists():
        return path
    if release := RELEASES.get(str(source)) or DOWNLOADS.get(str(source)):
        folder = workspace.cache / "corpora" / str(source)
        return download_files(release.title, release.url, release.files, folder)
    under_data = f"is not in COREFLAB_DATA ({data})" if data else "COREFLAB_DATA is not set"
    raise CoreflabError(
        f"There is no corpus {str(source)!r}: {path} does not exist"
        + (f", and {'it ' if data else ''}{under_data}" if is_name else "")
        + f". Give one of {', '.join(['sample', ecbplus.NAME, *DOWNLOADS, *RELEASES])}, a folder's "
        "name under COREFLAB_DATA, or a path."
    )


def load_corpus(
    source: str | Path,
    *,
    language: str = "en",
    format: str | None = None,
    kind: Kind | None = None,
    chain_scope: ChainScope | None = None,
) -> Corpus:
    """Read a corpus by name or path, and give every document tokens and sentences.

    `source` is "sample", a published corpus such as "ecbplus", the name of a folder under
    `COREFLAB_DATA`, or a path; a relative one starts at the workspace's root. The other options
    are those of `read_corpus`.
    """
    path = locate_corpus(source)
    is_release = isinstance(source, str) and source in RELEASES
    corpus = None
    if is_release and not (format or kind or chain_scope):
        corpus = read_release(str(source), path)
    corpus = corpus or read_corpus(path, format=format, kind=kind, chain_scope=chain_scope)
    if corpus.name == "sample" and path != SAMPLE:  # reports would call it fictional
        corpus = replace(corpus, name="own_sample")
    return tokenise_corpus(corpus, language=language)
