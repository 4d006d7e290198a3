"""The resolver's speed and memory on whole articles of ECB+, as plain text.

`python benchmarks/resolver.py models`, `growth` or `adding` runs one part. Each case has its own
process and starts with an empty cache. Loading the model is not timed.
"""

import os
import random
import string
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import torch

from coreflab.corpus import Corpus, Document, load_corpus
from coreflab.corpus.documents import Span
from coreflab.corpus.tokens import tokenise
from coreflab.device import cpu_has_bfloat16
from coreflab.evaluation.unseen.plain_text import text_only
from coreflab.features.windows import States, WindowEncoder
from coreflab.resolve import resolve
from coreflab.resolve.loading import choose_resolver
from coreflab.resolve.model import Resolver
from coreflab.tracking.resources import Usage, measure

MODELS = {"default": {}, "`--fast`": {"fast": True}, "`version1`": {"model": "version1"}}
TIMED_ARTICLES = 30
ENCODED_ARTICLES = 60  # the larger collections are disguised copies of these
LIMIT_GB = 4
WARM_UP = ["A strong earthquake struck Chile on Tuesday.", "A quake hit Chile on Tuesday."]

T = TypeVar("T")


@dataclass(frozen=True)
class Timing:
    words: int
    usage: Usage

    @property
    def words_a_second(self) -> float:
        return self.words / self.usage.seconds


def articles(count: int) -> Corpus:
    """The first ones of ECB+'s training topics, which have about ten reports of each story."""
    return text_only([d for d in load_corpus("ecbplus").documents if d.split == "train"][:count])


def timed(corpus: Corpus, **options: object) -> tuple[Corpus, Timing]:
    with measure() as usage:
        result = resolve(corpus, **options)
    words = sum(any(map(str.isalnum, w)) for d in corpus.documents for w in d.text.split())
    return result.corpus, Timing(words, usage)


def time_model(choice: dict) -> Timing:
    resolver = choose_resolver(choice.get("model"), fast=choice.get("fast", False))
    resolve(WARM_UP, model=resolver)
    last = load_corpus("ecbplus").documents[-TIMED_ARTICLES:]  # the first are unusually short
    return timed(text_only(last), model=resolver)[1]


class RememberingEncoder(WindowEncoder):
    """A window whose words lie where an earlier one's did gets that one's vectors."""

    def __init__(self, real: WindowEncoder) -> None:
        super().__init__(real.encoder, real.depth)
        self._known: dict[tuple[Span, ...], States] = {}

    def words(self, text: str, spans: list[Span]) -> States:
        if tuple(spans) not in self._known:
            self._known[tuple(spans)] = super().words(text, spans)
        return self._known[tuple(spans)]


def disguised(documents: Sequence[Document], seed: int) -> list[Document]:
    """The articles with the letters of their longer words swapped, so that they are new stories."""
    letters = "".join(random.Random(seed).sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())

    def disguise(document: Document) -> Document:
        text = list(document.text)
        for start, end in document.tokens:
            if end - start > 4:
                text[start:end] = document.text[start:end].translate(cipher)
        return replace(document, id=f"{document.id} {seed}", text="".join(text))

    return list(map(disguise, documents))


def time_collection(size: int) -> Timing:
    resolver = choose_resolver(None)
    assert isinstance(resolver, Resolver)
    resolver.encoder = RememberingEncoder(resolver.encoder)
    originals = [tokenise(d, headlines=True) for d in articles(ENCODED_ARTICLES).documents]
    resolve(Corpus("originals", tuple(originals)), model=resolver)
    copies = (disguised(originals, seed) for seed in range(size // ENCODED_ARTICLES))
    warnings.filterwarnings("ignore", ".*are read as")
    collection = Corpus("copies", tuple(d for copy in copies for d in copy))
    return timed(collection, model=resolver, language="en")[1]


def time_adding(earlier: int, added: int) -> tuple[Timing, Timing]:
    """The added articles are spread over the collection, so each joins another story."""
    resolver = choose_resolver(None)
    resolve(WARM_UP, model=resolver)
    documents = articles(earlier + added).documents
    new = documents[:: len(documents) // added]
    old = tuple(document for document in documents if document not in new)
    options = {"model": resolver, "cache": Path(os.environ["COREFLAB_HOME"], "all.jsonl")}
    result, first = timed(Corpus("old", old), **options)
    return first, timed(Corpus("new", new), add_to=result, **options)[1]


def _with_empty_cache(function: Callable[..., T], *arguments: object) -> T:
    with tempfile.TemporaryDirectory() as home:
        os.environ["COREFLAB_HOME"] = home
        return function(*arguments)


def alone(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_empty_cache, function, *arguments).result()


def models() -> None:
    print(f"{TIMED_ARTICLES} articles\n\n| Model | Words a second | Relative to the default |")
    print("|---|---:|---:|")
    rates = []
    for name, choice in MODELS.items():
        rates.append(alone(time_model, choice).words_a_second)
        print(f"| {name} | {rates[-1]:,.0f} | {rates[-1] / rates[0]:.1f} |", flush=True)


def growth() -> None:
    print("| Articles | Words | s, without the encoder | Relative time per word | Peak RAM GB |")
    print("|---:|---:|---:|---:|---:|")
    rates = []
    for size in (300, 3000):
        timing = alone(time_collection, size)
        rates.append(timing.words_a_second)
        seconds, gigabytes = timing.usage.seconds, timing.usage.peak_ram_mb / 1000
        cells = f"{size:,} | {timing.words:,} | {seconds:.0f} | {rates[0] / rates[-1]:.2f}"
        print(f"| {cells} | {gigabytes:.1f} |", flush=True)
        if gigabytes >= LIMIT_GB:
            raise SystemExit(f"The peak is over the limit of {LIMIT_GB} GB.")


def adding() -> None:
    first, later = (timing.usage.seconds for timing in alone(time_adding, 300, 10))
    print(f"300 articles take {first:.0f} s. Adding 10 takes {later:.0f} s: {later / first:.0%}.")


if __name__ == "__main__":
    print(f"{torch.get_num_threads()} threads; bfloat16: {cpu_has_bfloat16()}")
    parts = {"models": models, "growth": growth, "adding": adding}
    for part in sys.argv[1:] or parts:
        print()
        parts[part]()
