"""Results of the `masked` protocol on disk: a run's own files, and an outside system's."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from coreflab.atomic import atomic_path, write_text
from coreflab.corpus import Corpus
from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.corpus.relabelling import with_chains
from coreflab.errors import CoreflabError
from coreflab.evaluation.masked.difficulty import describe_pairs
from coreflab.evaluation.masked.task import MaskedTask
from coreflab.evaluation.masked.views import PAIR_VIEWS, SUFFIXES, MaskedResult, View, pair_view
from coreflab.evaluation.predictions import FILE_NAME, Predictions
from coreflab.evaluation.responses.given import read_chains
from coreflab.models.scorers import SameLabel


def save_result(result: MaskedResult, folder: Path) -> None:
    """Write the test pairs' scores, and each view's key and response.

    Those have one mention a line, named by its number, so the reference scorer reads them.
    """
    with atomic_path(folder / "pairs.csv") as temporary:
        columns = ["view", "left", "right", "link", "score", "accepted"]
        result.pairs[columns].to_csv(temporary, index=False)
    result.predictions().save(folder / FILE_NAME)
    for name, view in result.views.items():
        for side, chains in (("key", view.key), ("response", view.response)):
            lines = (f"m{m}\t({c})\n" for m, c in zip(view.mentions, chains, strict=True))
            text = f"#begin document ({name}); part 000\n{''.join(lines)}#end document\n"
            write_text(folder / f"{side}{SUFFIXES[name]}.conll", text)


def response_and_key(result: MaskedResult, *, name: str) -> tuple[Corpus, Corpus]:
    """The graph view as documents: with the response's chains, under `name`, and with the key's."""
    view, mentions = result.views["graph"], result.task.mentions
    return (
        with_chains(mentions, view.response, name=name),
        with_chains(mentions, view.key, name="key"),
    )


def load_result(
    task: MaskedTask,
    params: Mapping[str, str],
    metrics: Mapping[str, float],
    fetch: Callable[[str], Path],
    predictions: Predictions | None = None,
) -> MaskedResult:
    """A finished run's result, from its record and a way to fetch the files of `save_result`.

    `predictions` stand in for those files. They hold decisions and no scores, so each score is NaN.
    """
    split = task.split
    if params.get("split_fingerprint") != split.fingerprint:
        names = ("corpus", "protocol", "kind", "topics", "holdout", "split_seed")
        theirs = ", ".join(f"{name}={params[name]}" for name in names if name in params)
        raise CoreflabError(
            f"That run had another split ({theirs}), so its pairs are not these. Use the same "
            "corpus and split for both runs and for the analysis."
        )
    stored = _decisions(task, predictions) if predictions else pd.read_csv(fetch("pairs.csv"))
    numbers = stored[["left", "right"]].to_numpy()
    described = describe_pairs(numbers, task.mentions, language=task.language)
    pairs = described.join(stored.drop(columns=["left", "right"]))
    views = {
        name: pair_view(split, name, numbers[(stored["view"] == name) & stored["accepted"]])
        for name in PAIR_VIEWS
    }
    metrics = {name.replace(METRIC_PREFIXES["entity"], ""): v for name, v in metrics.items()}
    if "conll_f1_graph" in metrics:
        if predictions:
            chains = predictions.views["graph"].response
        else:
            chains = read_response(fetch("response_graph.conll"), task).labels
        views["graph"] = View(np.arange(split.size), split.chains, chains)
    return MaskedResult(task, views, pairs, dict(metrics))


def _decisions(task: MaskedTask, predictions: Predictions) -> pd.DataFrame:
    """The columns of `pairs.csv`, in its order."""
    test, frames = task.split.test, []
    for name, sort in PAIR_VIEWS.items():
        frame = pd.DataFrame(test.pairs(sort), columns=["left", "right"])
        frames.append(frame.assign(view=name, link=frame.index < len(test.links), score=np.nan))
    return pd.concat(frames, ignore_index=True).assign(accepted=predictions.accepted)


def read_response(path: Path, task: MaskedTask) -> SameLabel:
    """A system's chains as a rule that links whatever they link, to be evaluated like any model."""
    return SameLabel(read_chains(path, task.mentions, task.kind))
