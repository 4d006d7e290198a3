"""The resolver's speed: on ECB+ with its encoders, and on synthetic documents without one.

`python benchmarks/resolver.py encoders` or `scale` runs one half. Each case has its own process.
The synthetic documents are random words, and a word's vector is a row of a random table.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from zlib import crc32

import numpy as np
import torch

from coreflab.corpus import Corpus, Document, Mention, load_corpus
from coreflab.corpus.documents import KINDS, Span
from coreflab.evaluation.unseen.plain_text import text_only
from coreflab.resolve import resolve
from coreflab.resolve.api import WEIGHTS
from coreflab.resolve.model import Resolver
from coreflab.tracking.resources import Usage, measure

ARTICLES = 12
WORDS, MENTIONS, STORY = 60, 16, 10  # words and mentions in a document, and documents in a story
LIMIT_GB = 4


class RandomEncoder:
    """Equal words get equal vectors, which lie where the shipped scorer expects an encoder's."""

    def __init__(self, resolver: Resolver) -> None:
        mean, scale = (
            part[1].cpu().numpy() for part in (resolver.scorer.mean, resolver.scorer.scale)
        )
        noise = np.random.default_rng(0).standard_normal((8192, len(mean)))
        self.table = (mean + scale * noise).astype(np.float16)

    def phrases(self, phrases: Sequence[str]) -> np.ndarray:
        return self.table[[crc32(phrase.encode()) % len(self.table) for phrase in phrases]]

    def words(self, sentences: Sequence[tuple[str, tuple[Span, ...]]]) -> list[np.ndarray]:
        rows = (self.phrases([text[a:b] for a, b in words]) for text, words in sentences)
        return [np.repeat(vectors[:, None], 3, axis=1) for vectors in rows]


def synthetic(documents: int, story: int) -> Corpus:
    """Half of a document's words are its story's, by Zipf's law, and the rest anyone's."""
    rng, made = np.random.default_rng(0), []
    tokens = tuple((10 * n, 10 * n + 9) for n in range(WORDS))
    sentences = tuple((tokens[n][0], tokens[n + 29][1]) for n in range(0, WORDS, 30))
    for number in range(documents):
        own = 10_000 * (1 + number // story) + rng.zipf(1.3, WORDS) % 10_000
        words = np.where(rng.random(WORDS) < 0.5, own, rng.integers(10_000, size=WORDS))
        places = np.sort(rng.choice(WORDS, MENTIONS, replace=False))
        mentions = tuple(Mention((tokens[n],), KINDS[words[n] % 2]) for n in places)
        text = " ".join(f"w{word:08}" for word in words)
        made.append(Document(str(number), text, mentions, tokens=tokens, sentences=sentences))
    return Corpus("synthetic", tuple(made))


def without_encoder(documents: int, one_topic: bool) -> tuple[int, int, Usage]:
    resolver = Resolver.load(WEIGHTS / "best.safetensors")
    resolver.encoder = RandomEncoder(resolver)
    resolve(synthetic(STORY, STORY), model=resolver)
    corpus = synthetic(documents, documents if one_topic else STORY)
    with measure() as usage:
        chains = resolve(corpus, model=resolver, topics="none" if one_topic else "auto").chains()
    return len(chains), len(chains[0]), usage


def with_encoder(fast: bool) -> tuple[int, Usage, int, Usage]:
    test = tuple(d for d in load_corpus("ecbplus").documents if d.split == "test")
    articles = text_only(test[:ARTICLES])
    with measure() as marked:
        resolve(Corpus("test", test), fast=fast, given="ignore", topics="predicted")
    resolver = Resolver.load(WEIGHTS / f"{'fast' if fast else 'best'}.safetensors")
    with measure() as plain:
        resolve(articles, model=resolver)
    words = sum(any(map(str.isalnum, w)) for d in articles.documents for w in d.text.split())
    return len(test), marked, words, plain


def alone(function: Callable, *arguments: object) -> tuple:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def encoders() -> None:
    print(f"ECB+ test, nothing cached; {torch.get_num_threads()} threads\n")
    print("| Model | Marked documents | s, with loading | Words of plain text | Words a second |")
    print("|---|---:|---:|---:|---:|")
    for name, fast in (("default", False), ("`--fast`", True)):
        documents, marked, words, plain = alone(with_encoder, fast)
        cells = name, documents, f"{marked.seconds:.0f}", words, f"{words / plain.seconds:,.0f}"
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def scale() -> None:
    print(f"\nSynthetic documents, 768 random features; {torch.get_num_threads()} threads\n")
    columns = ["Topics", "Documents", "Mentions", "Chains", "Largest", "s"]
    columns += ["Relative time per mention", "Peak RAM GB"]
    print(f"| {' | '.join(columns)} |\n|---|{'---:|' * (len(columns) - 1)}")
    for one_topic, sizes in ((False, (1000, 10_000)), (True, (250, 1250))):
        rates = []
        for documents in sizes:
            chains, largest, usage = alone(without_encoder, documents, one_topic)
            rates.append(usage.seconds / documents)
            cells = ["one" if one_topic else "predicted"]
            cells += [f"{n:,.0f}" for n in (documents, MENTIONS * documents, chains, largest)]
            cells += [f"{usage.seconds:.1f}", f"{rates[-1] / rates[0]:.2f}"]
            print(f"| {' | '.join(cells)} | {usage.peak_ram_mb / 1000:.1f} |", flush=True)
            if usage.peak_ram_mb >= 1000 * LIMIT_GB:
                raise SystemExit(f"The peak is over the limit of {LIMIT_GB} GB.")


if __name__ == "__main__":
    for half in sys.argv[1:] or ("encoders", "scale"):
        {"encoders": encoders, "scale": scale}[half]()
