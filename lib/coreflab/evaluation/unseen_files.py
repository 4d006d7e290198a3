"""A run of the `unseen` protocol on disk, in files that `coreflab score` and `compare` read."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from coreflab.atomic import atomic_path
from coreflab.clustering.chains import Floats, Indices
from coreflab.corpus import Corpus, write_corpus
from coreflab.evaluation.unseen import UnseenPart


def save_chains(part: UnseenPart, response: Indices, folder: Path) -> None:
    """Write the part's documents twice: as `key.jsonl`, and as `response.jsonl`."""
    for name, chains in (("key", part.key), ("response", response)):
        mentions = defaultdict(list)
        for row, (item, chain) in enumerate(zip(part.mentions, chains, strict=True)):
            mentions[item.document.id].append(
                replace(item.mention, chain=f"c{chain}", id=f"m{row}")
            )
        documents = (replace(d, mentions=tuple(mentions[d.id])) for d in part.documents)
        write_corpus(Corpus(name, tuple(documents)), folder / f"{name}.jsonl")


def save_pair_scores(scored: Iterable[tuple[Indices, Floats]], folder: Path) -> None:
    """Write `pairs.csv`. Mention 7 there has the id `m7` in the key and the response."""
    frames = [
        pd.DataFrame({"left": pairs[:, 0], "right": pairs[:, 1], "score": scores})
        for pairs, scores in scored
    ]
    with atomic_path(folder / "pairs.csv") as temporary:
        pd.concat(frames).to_csv(temporary, index=False, float_format="%.4f")
