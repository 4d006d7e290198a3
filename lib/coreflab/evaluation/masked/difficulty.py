"""How hard a pair of mentions is on its surface, and how a model does on each sort of pair."""

from collections.abc import Sequence

import Levenshtein
import numpy as np
import pandas as pd

from coreflab.arrays import Indices
from coreflab.corpus import MentionInContext
from coreflab.features.lexical import head_lemmas

DISTANCES = ("span_distance", "normalised_distance", "sentence_distance")

SLICES = {
    "identical": "distance 0",
    "near": "distance to 0.5",
    "far": "distance to 0.75",
    "farthest": "distance to 1",
    "same_lemma": "same lemma",
    "other_lemma": "different lemma",
    "within": "within a document",
    "across": "across documents",
}
"""Sorts of pair, by their name in metrics. The distance is the normalised one, which means the
same for one-word triggers and for whole clauses."""


def describe_pairs(
    pairs: Indices, mentions: Sequence[MentionInContext], *, language: str = "en"
) -> pd.DataFrame:
    """A row for each of (n, 2) pairs, with its Levenshtein distances and what it shares.

    Distances count edits of characters, case included. The normalised one is divided by the
    longer span's length.
    """
    used, positions = np.unique(pairs, return_inverse=True)
    items = [mentions[number] for number in used]
    left, right = positions.reshape(pairs.shape).T

    def distances(texts: list[str]) -> list[int]:
        return [Levenshtein.distance(texts[i], texts[j]) for i, j in zip(left, right, strict=True)]

    def same(values: list[str]) -> pd.Series:
        column = np.array(values, dtype=object)
        return pd.Series(column[left] == column[right], dtype=bool)

    spans = [item.text for item in items]
    lengths, edits = np.array([len(span) for span in spans]), np.array(distances(spans))
    return pd.DataFrame(
        {
            "left": pairs[:, 0],
            "right": pairs[:, 1],
            "span_distance": edits,
            "normalised_distance": edits / np.maximum(lengths[left], lengths[right]).clip(min=1),
            "sentence_distance": distances([item.sentence for item in items]),
            "same_lemma": same(head_lemmas(items, language=language)),
            "same_document": same([item.document.id for item in items]),
        }
    )


def difficulty_metrics(pairs: pd.DataFrame, *, slices: bool = True) -> dict[str, float]:
    """Summarise described pairs that also have the columns `link` and `accepted`.

    Gives the mean distances of all links and of the true positives, and for each of `SLICES` the
    recall and the false-positive rate with the counts behind them. A mean of nothing is left out.
    """
    links, found = pairs["link"], pairs["link"] & pairs["accepted"]
    metrics = {}
    for distance in DISTANCES:
        metrics[f"link_{distance}"] = pairs.loc[links, distance].mean()
        metrics[f"tp_{distance}"] = pairs.loc[found, distance].mean()
    selections = slices_of(pairs) if slices else {}
    for name, inside in selections.items():
        metrics[f"links_{name}"] = (inside & links).sum()
        metrics[f"non_links_{name}"] = (inside & ~links).sum()
        metrics[f"recall_{name}"] = pairs.loc[inside & links, "accepted"].mean()
        metrics[f"false_positive_rate_{name}"] = pairs.loc[inside & ~links, "accepted"].mean()
    return {name: float(value) for name, value in metrics.items() if not pd.isna(value)}


def slices_of(pairs: pd.DataFrame) -> dict[str, pd.Series]:
    """Which of the described pairs are in each of `SLICES`."""
    distance = pairs["normalised_distance"]
    return {
        "identical": distance == 0,
        "near": distance.between(0, 0.5, inclusive="right"),
        "far": distance.between(0.5, 0.75, inclusive="right"),
        "farthest": distance > 0.75,
        "same_lemma": pairs["same_lemma"],
        "other_lemma": ~pairs["same_lemma"],
        "within": pairs["same_document"],
        "across": ~pairs["same_document"],
    }
