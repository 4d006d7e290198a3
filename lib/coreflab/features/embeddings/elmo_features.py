"""ELMo vectors for mentions: finding the model's two files, and caching what it gives.

Nothing here imports torch until the cache misses.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coreflab.atomic import atomic_path
from coreflab.corpus.documents import MentionInContext
from coreflab.errors import CoreflabError
from coreflab.features.cache import Arrays, cached_arrays
from coreflab.features.embeddings.local_files import PLACES, content_hash, find_local
from coreflab.features.lexical import token_spans
from coreflab.progress import trange
from coreflab.workspace import Workspace

VERSION = 1
"""Part of every cache key. Raise it with any change that moves the vectors."""

OFFICIAL_NAME = "elmo_2x4096_512_2048cnn_2xhighway_5.5B"
OFFICIAL_URL = "https://allennlp.s3.amazonaws.com/models/elmo/2x4096_512_2048cnn_2xhighway_5.5B/"

_ENDINGS = ("options.json", "weights.hdf5")
_SENTENCES_AT_ONCE = 32


class _InSentence(NamedTuple):
    """A sentence's words, and the positions of a mention's among them."""

    words: tuple[str, ...]
    positions: tuple[int, ...]


@dataclass(frozen=True)
class ElmoSource:
    """A model as a run records it. It has no `files` yet if they are to be downloaded."""

    name: str
    revision: str
    files: tuple[Path, ...] = field(default=(), compare=False)


def is_elmo(source: str) -> bool:
    return source.partition(":")[0] == "elmo"


def locate_elmo(source: str) -> ElmoSource:
    """`elmo` is the model that Barhom et al. use; `elmo:FOLDER` is any in the official format."""
    if source == "elmo":
        return ElmoSource(OFFICIAL_NAME, OFFICIAL_NAME)
    name = source.removeprefix("elmo:")
    folder = find_local(name)
    found = [sorted(folder.glob(f"*{ending}")) if folder else [] for ending in _ENDINGS]
    if any(len(files) != 1 for files in found):
        raise CoreflabError(
            f"There is no folder {name!r} with one *options.json and one *weights.hdf5 {PLACES}. "
            f"The official files are at {OFFICIAL_URL}."
        )
    options, weights = (files[0] for files in found)
    official = weights.name == f"{OFFICIAL_NAME}_weights.hdf5"
    name = OFFICIAL_NAME if official else f"elmo:{weights.parent.name}"
    return ElmoSource(name, content_hash([options, weights]), (options, weights))


def elmo_features(mentions: Sequence[MentionInContext], source: str) -> NDArray[np.float32]:
    """A (mentions, width) array: the mean of all layers over the span's words, in its sentence."""
    model, places = locate_elmo(source), [_place(item) for item in mentions]
    rows = {place: row for row, place in enumerate(sorted(set(places)))}
    inputs = [VERSION, model.revision, list(rows)]
    arrays = cached_arrays("elmo", inputs, lambda: _encode(rows, model.files or _download()))
    return arrays["vectors"][[rows[place] for place in places]]


def _place(item: MentionInContext) -> _InSentence:
    tokens = token_spans(item.document, item.sentence_span) or [item.sentence_span]
    inside = [
        position
        for position, (left, right) in enumerate(tokens)
        if any(left < end and start < right for start, end in item.mention.spans)
    ]
    if not inside:  # a mention of white space alone takes the word before it
        words_before = sum(left < item.mention.start for left, _ in tokens)
        inside = [max(words_before - 1, 0)]
    words = tuple(item.document.text[left:right] for left, right in tokens)
    return _InSentence(words, tuple(inside))


def _encode(rows: dict[_InSentence, int], files: Sequence[Path]) -> Arrays:
    from coreflab.device import default_device
    from coreflab.features.embeddings.elmo import Elmo

    elmo = Elmo(*files).to(default_device())
    places_in = defaultdict(list)
    for place in rows:
        places_in[place.words].append(place)
    sentences = sorted(places_in, key=len)
    vectors = np.zeros((len(rows), elmo.width), np.float32)
    for start in trange(0, len(sentences), _SENTENCES_AT_ONCE, desc="ELMo", leave=False, delay=2):
        batch = sentences[start : start + _SENTENCES_AT_ONCE]
        layers_by_sentence, _ = elmo(batch)
        for words, layers in zip(batch, layers_by_sentence, strict=True):
            by_word = layers.mean(dim=0).cpu().numpy()
            for place in places_in[words]:
                vectors[rows[place]] = by_word[list(place.positions)].mean(axis=0)
    return {"vectors": vectors}


def _download() -> list[Path]:
    from coreflab.fetching import fetch  # requests is slow to import

    folder = Workspace.find().cache / "vectors" / OFFICIAL_NAME
    files = [folder / f"{OFFICIAL_NAME}_{ending}" for ending in _ENDINGS]
    for path in (path for path in files if not path.is_file()):
        url = OFFICIAL_URL + path.name
        with atomic_path(path) as temporary:
            try:
                fetch(url, temporary)
            except OSError as error:
                raise CoreflabError(
                    f"Cannot download {url} ({type(error).__name__}). Fetch it elsewhere and put "
                    f"it in {folder}, or name another ELMo model as elmo:FOLDER."
                ) from error
    return files
