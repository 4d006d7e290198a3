"""A run of the `unseen` protocol on disk, in files that `coreflab score` and `compare` read."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from coreflab.arrays import Floats, Indices
from coreflab.atomic import atomic_path
from coreflab.corpus import Corpus, write_corpus
from coreflab.corpus.relabelling import with_chains
from coreflab.evaluation.unseen.task import UnseenPart


def response_and_key(part: UnseenPart, response: Indices, *, name: str) -> tuple[Corpus, Corpus]:
    """The part's documents twice: with the response's chains, under `name`, and with the key's."""
    numbered = [
        replace(item, mention=replace(item.mention, id=f"m{row}"))
        for row, item in enumerate(part.mentions)
    ]
    return (
        with_chains(numbered, response, name=name, documents=part.documents),
        with_chains(numbered, part.key, name="key", documents=part.documents),
    )


def save_chains(part: UnseenPart, response: Indices, folder: Path) -> None:
    """Write the part's documents twice: as `response.jsonl`, and as `key.jsonl`."""
    for corpus in response_and_key(part, response, name="response"):
        write_corpus(corpus, folder / f"{corpus.name}.jsonl")


def save_pair_scores(scored: Iterable[tuple[Indices, Floats]], folder: Path) -> None:
    """Write `pairs.csv`. Mention 7 there has the id `m7` in the key and the response."""
    frames = [
        pd.DataFrame({"left": pairs[:, 0], "right": pairs[:, 1], "score": scores})
        for pairs, scores in scored
    ]
    with atomic_path(folder / "pairs.csv") as temporary:
        pd.concat(frames).to_csv(temporary, index=False, float_format="%.4f")
