"""The resolver's stories beside the topics of plain TF-IDF, at once and in batches.

    python benchmarks/stories.py [FOLDER]

It prints the precision and recall of pairs of articles, and the size of the largest story. ECB+ dev
is scored against its subtopics. FOLDER has `wikinews_2019.csv` and `wikinews_2020.csv` of
github.com/vanatteveldt/wikinews. Their keys list rows, counted from 1, and are model-labelled from
the titles. A pair inside one of a key's `stories` is a link, and any other pair inside a `related`
group is not scored.

Batches come in the order of the file, and earlier articles keep their stories, as with `--add-to`.
"""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from coreflab.arrays import Indices, groups, renumbered
from coreflab.clustering.blocks import UNKNOWN
from coreflab.clustering.topics import predict_topics
from coreflab.corpus import Document, load_corpus, read_corpus
from coreflab.corpus.tokens import tokenise
from coreflab.resolve.loading import choose_resolver
from coreflab.resolve.stories.grouping import (
    Grouping,
    Outline,
    find_originals,
    group_stories,
    outline_articles,
)

KEYS = Path(__file__).parents[1] / "tests" / "fixtures" / "stories"
BATCH = 10  # articles

Pairs = set[tuple[int, int]]


def pairs_in(sets: Iterable[Iterable[int]]) -> Pairs:
    return {pair for members in sets for pair in combinations(sorted(members), 2)}


@dataclass(frozen=True)
class Key:
    links: Pairs
    unscored: Pairs

    @classmethod
    def read(cls, path: Path) -> "Key":
        rows = json.loads(path.read_text(encoding="utf-8"))
        links, related = (
            pairs_in([row - 1 for row in members] for members in rows[name])
            for name in ("stories", "related")
        )
        return cls(links, related - links)

    def score(self, stories: Indices) -> str:
        found = pairs_in(groups(stories)) - self.unscored
        right = len(found & self.links)
        precision, recall = right / max(len(found), 1), right / len(self.links)
        largest = np.bincount(stories).max()
        return f"precision {precision:.2f}, recall {recall:.2f}, largest story {largest}"


def in_batches(outlines: Sequence[Outline], grouping: Grouping, size: int) -> Indices:
    stories = np.zeros(0, np.int64)
    while len(stories) < len(outlines):
        so_far = outlines[: len(stories) + size]
        given = np.append(stories, np.full(len(so_far) - len(stories), UNKNOWN))
        stories = group_stories(so_far, find_originals(so_far), grouping, given)
    return stories


def report(
    name: str, documents: Sequence[Document], key: Key, models: dict[str, Grouping], *, add: bool
) -> None:
    print(f"{name}: {len(documents)} articles, {len(key.links)} links")
    print("  TF-IDF topics:", key.score(predict_topics(documents)))
    outlines = outline_articles([tokenise(d, headlines=True) for d in documents], "en")
    for model, grouping in models.items():
        print(f"  {model}:", key.score(in_batches(outlines, grouping, len(outlines))))
        if add:
            print(
                f"  {model}, {BATCH} at a time:", key.score(in_batches(outlines, grouping, BATCH))
            )


def main(folder: Path | None = None) -> None:
    models = {
        name: choose_resolver(None, fast=name == "--fast").settings.grouping
        for name in ("default", "--fast")
    }
    dev = [d for d in load_corpus("ecbplus").documents if d.split == "dev"]
    subtopics = groups(renumbered([document.topic for document in dev]))
    report("ECB+ dev", dev, Key(pairs_in(subtopics), set()), models, add=False)
    if folder:
        for name in ("wikinews_2019", "wikinews_2020"):
            documents = read_corpus(folder / f"{name}.csv").documents
            report(name, documents, Key.read(KEYS / f"{name}.stories.json"), models, add=True)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
