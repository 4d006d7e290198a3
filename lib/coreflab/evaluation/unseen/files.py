"""A run of the `unseen` protocol on disk, in files that `coreflab score` and `compare` read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from coreflab.arrays import Floats, Indices, renumbered
from coreflab.atomic import atomic_path
from coreflab.corpus import Corpus, read_corpus, write_corpus
from coreflab.corpus.documents import KINDS
from coreflab.corpus.relabelling import with_chains
from coreflab.errors import CoreflabError
from coreflab.evaluation.predictions import FILE_NAME, Predictions
from coreflab.evaluation.unseen.conll import save_conll
from coreflab.evaluation.unseen.result import UnseenResult
from coreflab.evaluation.unseen.task import UnseenPart, UnseenTask


def save_result(result: UnseenResult, folder: Path) -> None:
    """Write the key and the response, as documents, in CoNLL format and as numbers."""
    for corpus in response_and_key(result.task.scored, result.response, name="response"):
        write_corpus(corpus, folder / f"{corpus.name}.jsonl")
    predictions = result.predictions()
    predictions.save(folder / FILE_NAME)
    save_conll(predictions, folder)


def load_result(
    task: UnseenTask,
    params: Mapping[str, str],
    metrics: Mapping[str, float],
    fetch: Callable[[str], Path],
    predictions: Predictions | None = None,
) -> UnseenResult:
    """A finished run's result, from its `predictions` or else from the files of `save_result`."""
    if params.get("split_fingerprint") != task.split.fingerprint:
        raise CoreflabError("That run had another split. Use its corpus, topics and split_seed.")
    part = task.scored
    if predictions is None:
        found = read_corpus(fetch("response.jsonl")).mentions()
        chain_of = {item.mention.id: item.mention.chain for item in found}
        response = np.array([chain_of[f"m{row}"] for row in range(len(part.mentions))])
    else:
        response = np.zeros(len(part.mentions), np.int64)
        for kind in KINDS:
            if len(rows := part.of_kind(kind)):
                response[rows] = rows[renumbered(predictions.views[kind].response)]
    return UnseenResult(task, renumbered(response), dict(metrics))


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


def save_pair_scores(scored: Iterable[tuple[Indices, Floats]], folder: Path) -> None:
    """Write `pairs.csv`. Mention 7 there has the id `m7` in the key and the response."""
    frames = [
        pd.DataFrame({"left": pairs[:, 0], "right": pairs[:, 1], "score": scores})
        for pairs, scores in scored
    ]
    with atomic_path(folder / "pairs.csv") as temporary:
        pd.concat(frames).to_csv(temporary, index=False, float_format="%.4f")
