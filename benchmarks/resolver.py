"""The resolver's speed and memory on whole articles of ECB+, as plain text.

Each case has its own process and starts with an empty cache. Loading the model is not timed.
"""

import argparse
import json
import os
import random
import string
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

import pandas as pd
import torch
from resolver_case import WARM_UP

from coreflab.corpus import Corpus, Document, load_corpus
from coreflab.corpus.tokens import tokenise
from coreflab.device import cpu_has_bfloat16
from coreflab.evaluation.unseen.plain_text import text_only
from coreflab.resolve import resolve
from coreflab.resolve.loading import choose_resolver
from coreflab.resolve.read.analysis import Analyser, Analysis
from coreflab.tracking.resources import Usage, measure

HERE = Path(__file__).resolve().parent
MODELS = {"default": {}, "fast": {"fast": True}, "version1": {"model": "version1"}}
TIMED_ARTICLES = 30
READ_ARTICLES = 60  # the larger collections are disguised copies of these
LIMIT_GB = 4

T = TypeVar("T")


def articles(count: int) -> Corpus:
    """The first ones of ECB+'s training topics, which have about ten reports of each story."""
    return text_only([d for d in load_corpus("ecbplus").documents if d.split == "train"][:count])


def count_words(documents: Sequence[Document]) -> int:
    return sum(any(map(str.isalnum, word)) for d in documents for word in d.text.split())


def time_case(checkout: Path, model: str, documents: Sequence[Document]) -> dict[str, float]:
    """With the checkout's own code and weights."""
    with tempfile.TemporaryDirectory() as home:
        printed = subprocess.check_output(
            [sys.executable, HERE / "resolver_case.py"],
            input=json.dumps([MODELS[model], [document.text for document in documents]]),
            env=os.environ | {"PYTHONPATH": str(checkout / "lib"), "COREFLAB_HOME": home},
            text=True,
        )
    return json.loads(printed)


def speed(models: Sequence[str], against: Path | None, rounds: int) -> None:
    """The cases take turns, so that other work on the machine weighs on all alike."""
    documents = load_corpus("ecbplus").documents[-TIMED_ARTICLES:]
    checkouts = {"this": HERE.parent} | ({"other": against.resolve()} if against else {})
    cases = [
        {"model": model, "code": code, **time_case(checkouts[code], model, documents)}
        for _, model, code in product(range(rounds), models, checkouts)
    ]
    medians = pd.DataFrame(cases).groupby(["model", "code"], sort=False).median()
    words = count_words(documents)
    print(f"{TIMED_ARTICLES} articles, {words:,} words; medians of {rounds} round(s)\n")
    print("| Model | Checkout | Words a second | CPU s | Time over the encoder's ", end="")
    print("| Speed over the other's |\n|---|---|---:|---:|---:|---:|")
    for (model, code), case in medians.iterrows():
        gain = f"{medians.seconds[model, 'other'] / case.seconds:.2f}" if against else "not run"
        cells = f"{words / case.seconds:,.0f} | {case.cpu:.1f} | {case.seconds / case.encoder:.2f}"
        print(f"| {model} | {code} | {cells} | {gain} |", flush=True)


def disguised(document: Document, copy: int) -> Document:
    """With the letters of its longer words swapped, and years later: a report of another story."""
    letters = "".join(random.Random(copy).sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
    text = list(document.text)
    for start, end in document.tokens:
        if end - start > 4:
            text[start:end] = document.text[start:end].translate(cipher)
    day = date(1800 + 4 * copy, 1, 1).isoformat()
    return replace(document, id=f"{document.id} {copy}", text="".join(text), date=day)


@dataclass(frozen=True)
class Collection:
    words: int
    largest_story: int
    usage: Usage


def resolve_copies(size: int) -> Collection:
    """A copy is not read, but gets its original's analysis. All else runs as it does for a user."""
    resolver = choose_resolver(None)
    originals = [tokenise(d, headlines=True) for d in articles(READ_ARTICLES).documents]
    readings = {document.id: resolver.analyser()(document).arrays() for document in originals}
    resolve(WARM_UP, model=resolver)

    def remembered(_: Analyser, document: Document) -> Analysis:
        arrays = readings[document.id.split()[0]]
        # Copied, so that a vector that the resolver holds on to counts.
        return Analysis.from_arrays(document, {name: each.copy() for name, each in arrays.items()})

    copies = [disguised(originals[n % READ_ARTICLES], n // READ_ARTICLES) for n in range(size)]
    warnings.filterwarnings("ignore", ".*are read as")
    with patch.object(Analyser, "__call__", remembered), measure() as usage:
        result = resolve(Corpus("copies", tuple(copies)), model=resolver, language="en")
    stories = Counter(document.topic for document in result.corpus.documents)
    return Collection(count_words(copies), max(stories.values()), usage)


def memory(sizes: Sequence[int]) -> None:
    print("| Articles | Words | Largest story | s, without reading | Peak RAM GB |")
    print("|---:|---:|---:|---:|---:|")
    found = []
    for size in sizes:
        found.append(each := alone(resolve_copies, size))
        cells = f"{size:,} | {each.words:,} | {each.largest_story} | {each.usage.seconds:.0f}"
        print(f"| {cells} | {each.usage.peak_ram_mb / 1000:.2f} |", flush=True)
    first, last = found[0], found[-1]
    if more_words := last.words - first.words:
        more_bytes = 1e6 * (last.usage.peak_ram_mb - first.usage.peak_ram_mb)
        print(f"\nEach further word takes {more_bytes / more_words:,.0f} bytes.")
    if last.usage.peak_ram_mb >= 1000 * LIMIT_GB:
        raise SystemExit(f"The peak is over the limit of {LIMIT_GB} GB.")


def time_adding(earlier: int, added: int) -> tuple[float, float]:
    """The added articles are spread over the collection, so each joins another story."""
    resolver = choose_resolver(None)
    resolve(WARM_UP, model=resolver)
    documents = articles(earlier + added).documents
    new = documents[:: len(documents) // added][:added]
    old = tuple(document for document in documents if document not in new)
    options = {"model": resolver, "cache": Path(os.environ["COREFLAB_HOME"], "all.jsonl")}
    with measure() as first:
        result = resolve(Corpus("old", old), **options)
    with measure() as later:
        resolve(Corpus("new", new), add_to=result.corpus, **options)
    return first.seconds, later.seconds


def adding(size: int) -> None:
    added = max(size // 30, 1)
    first, later = alone(time_adding, size, added)
    print(f"{size} articles take {first:.0f} s. Adding {added} takes {later:.0f} s.")


def _with_empty_cache(function: Callable[..., T], *arguments: object) -> T:
    with tempfile.TemporaryDirectory() as home:
        os.environ["COREFLAB_HOME"] = home
        return function(*arguments)


def alone(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_empty_cache, function, *arguments).result()


def main() -> None:
    parts = {
        "speed": lambda: speed(given.models, given.against, given.rounds),
        "memory": lambda: memory(given.sizes),
        "adding": lambda: adding(given.sizes[0]),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("against", nargs="?", type=Path, help="another checkout, for `speed`")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--rounds", type=int, default=3)
    sizes = "articles for `memory`; `adding` takes the first"
    parser.add_argument("--sizes", nargs="+", type=int, default=[300, 3000], help=sizes)
    given = parser.parse_args()
    if given.against and not (given.against / "lib" / "coreflab").is_dir():
        parser.error(f"{given.against} has no lib/coreflab.")
    print(f"{torch.get_num_threads()} threads; bfloat16: {cpu_has_bfloat16()}")
    for part in given.only:
        print()
        parts[part]()


if __name__ == "__main__":
    main()
