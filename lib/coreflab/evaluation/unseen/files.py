"""A run of the `unseen` protocol on disk, in files that `coreflab score` and `compare` read."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from coreflab.arrays import Floats, Indices, renumbered
from coreflab.atomic import atomic_path
from coreflab.corpus import Corpus, read_corpus, write_corpus
from coreflab.corpus.documents import Kind, MentionInContext
from coreflab.corpus.relabelling import with_chains
from coreflab.errors import CoreflabError
from coreflab.evaluation.overlap import ABSENT
from coreflab.evaluation.predictions import FILE_NAME, Predictions
from coreflab.evaluation.responses.given import read_chains
from coreflab.evaluation.unseen.conll import save_conll
from coreflab.evaluation.unseen.part import UnseenPart
from coreflab.evaluation.unseen.result import UnseenResult
from coreflab.evaluation.unseen.task import ALSO_FOR_DEV, UnseenTask, group

_PAIRS = "pairs.csv"


def save_result(result: UnseenResult, folder: Path) -> None:
    """Write the key and the response, as documents, in CoNLL format and as numbers."""
    for corpus in response_and_key(result.task.scored, result.response, name="response"):
        write_corpus(corpus, folder / f"{corpus.name}.jsonl")
    predictions = result.predictions()
    predictions.save(folder / FILE_NAME)
    save_conll(predictions, folder)
    if result.pair_scores is not None:
        _write_pair_scores(result.pair_scores, folder)


def load_result(
    task: UnseenTask,
    params: Mapping[str, str],
    metrics: Mapping[str, float],
    fetch: Callable[[str], Path],
    predictions: Predictions | None = None,
) -> UnseenResult:
    """A finished run's result, from its `predictions` or else from the files of `save_result`."""
    if params.get("topics") in ALSO_FOR_DEV and "topics_revision" not in params:
        task = _with_dev_in_its_own_topics(task)
    if params.get("split_fingerprint") != task.split.fingerprint:
        raise CoreflabError("That run had another split. Use its corpus, topics and split_seed.")
    part = task.scored
    if predictions is None:
        found = read_corpus(fetch("response.jsonl")).mentions()
        chain_of = {item.mention.id: item.mention.chain for item in found}
        response = np.array([chain_of[f"m{row}"] for row in range(len(part.mentions))])
    else:
        response = np.zeros(len(part.mentions), np.int64)
        for kind, alignment in part.alignments.items():
            stored, is_found = predictions.views[kind].response, alignment.rows != ABSENT
            if not np.array_equal(stored != ABSENT, is_found):
                raise CoreflabError(
                    "The detector finds other mentions here than it did in that run."
                )
            rows = alignment.rows[is_found]
            response[rows] = rows[renumbered(stored[is_found])]
    pair_scores = None
    with suppress(
        CoreflabError, FileNotFoundError
    ):  # a rule has none, and a reference run keeps none
        pair_scores = pd.read_csv(fetch(_PAIRS), dtype={"score": float})
    return UnseenResult(task, renumbered(response), dict(metrics), pair_scores)


def _with_dev_in_its_own_topics(task: UnseenTask) -> UnseenTask:
    """The task as it was up to 0.2.0, when `topics` applied to the test part alone."""
    dev = task.dev
    has_topics = all(document.topic is not None for document in dev.documents)
    topic_of = group(dev.documents, "gold" if has_topics else "predicted", dev.language)
    split = replace(task.split, dev=replace(dev, topic_of=topic_of))
    return UnseenTask(split, split.dev if task.scored is dev else split.test)


def read_response(path: Path, task: UnseenTask, kind: Kind = "event") -> Indices:
    """An outside system's chains of one kind, for `evaluate`. Other mentions stand alone."""
    part = task.scored
    chains, rows = np.arange(len(part.mentions)), part.of_kind(kind)
    chains[rows] = rows[renumbered(read_chains(path, [part.mentions[r] for r in rows], kind))]
    return chains


def response_and_key(part: UnseenPart, response: Indices, *, name: str) -> tuple[Corpus, Corpus]:
    """The part's documents twice: with the response's chains, under `name`, and with the key's."""

    def numbered(mentions: list[MentionInContext], letter: str) -> list[MentionInContext]:
        return [
            replace(item, mention=replace(item.mention, id=f"{letter}{row}"))
            for row, item in enumerate(mentions)
        ]

    labelled = numbered(part.labelled.mentions, "k" if part.detection else "m")
    return (
        with_chains(numbered(part.mentions, "m"), response, name=name, documents=part.documents),
        with_chains(labelled, part.labelled.key, name="key", documents=part.documents),
    )


def save_pair_scores(scored: Iterable[tuple[Indices, Floats]], folder: Path) -> None:
    """Write `pairs.csv`. Mention 7 there has the id `m7` in the response."""
    frames = [
        pd.DataFrame({"left": pairs[:, 0], "right": pairs[:, 1], "score": scores})
        for pairs, scores in scored
    ]
    _write_pair_scores(pd.concat(frames), folder)


def _write_pair_scores(scores: pd.DataFrame, folder: Path) -> None:
    with atomic_path(folder / _PAIRS) as temporary:
        scores.to_csv(temporary, index=False, float_format="%.5g")
