"""The three views of the `masked` protocol: from a model's pair scores to chains and metrics."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import AverageLink, components
from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.masked.difficulty import describe_pairs, difficulty_metrics
from coreflab.evaluation.masked.splits import LinkSplit, NonLinks
from coreflab.evaluation.masked.task import MaskedTask
from coreflab.evaluation.masked.thresholds import best_f1, most_accurate
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.significance import PairedTest, confidence_interval, paired_test
from coreflab.models.scorers import PairScorer

ViewName = Literal["random", "hard", "graph"]
SUFFIXES: dict[ViewName, str] = {"random": "", "hard": "_hard", "graph": "_graph"}
"""What each view adds to the names of its metrics and files."""

PAIR_VIEWS: dict[ViewName, NonLinks] = {"random": "stored", "hard": "in_topic"}
MAX_GRAPH_TOPIC = 15_000  # mentions; average link holds a topic's scores, 4 GB at this size


@dataclass(frozen=True)
class View:
    """The mentions that a view scores, with their chain numbers in the key and the response."""

    mentions: Indices
    key: Indices
    response: Indices


@dataclass(frozen=True)
class MaskedResult:
    """One model's result. `pairs` has a row for each test pair of the two pair views."""

    task: MaskedTask
    views: dict[ViewName, View]
    pairs: pd.DataFrame
    metrics: dict[str, float]

    def summary(self) -> pd.DataFrame:
        """The main scores, a row for each view."""
        columns = ["conll_f1", "conll_f1_low", "conll_f1_high", "muc_f1", "bcub_f1", "ceafe_f1"]
        columns += ["auc", "ap", "threshold"]
        rows = {
            view: [self.metrics.get(c + SUFFIXES[view]) for c in columns] for view in self.views
        }
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).round(3)

    def logged(self) -> dict[str, float]:
        """`metrics` under the run record's names, in which those of entities have a prefix."""
        prefix = METRIC_PREFIXES[self.task.kind]
        return {prefix + name: value for name, value in self.metrics.items()}

    def paired_test(self, other: "MaskedResult", view: ViewName = "hard") -> PairedTest:
        """This CoNLL F1 against another on the same test pairs, exchanging topics or chains."""
        tests = [result.task.split.test.pairs("in_topic") for result in (self, other)]
        if not np.array_equal(tests[0], tests[1]):
            raise CoreflabError("The two results have different test pairs, so they are no pair.")
        if view not in self.views or view not in other.views:
            raise CoreflabError(f"One of the two results has no {view} view. Choose another.")
        mine, units = self.views[view], self.task.split.topics[self.views[view].mentions]
        return paired_test(mine.key, mine.response, other.views[view].response, units=units)


def pair_view(split: LinkSplit, name: ViewName, accepted: Indices) -> View:
    """Over the mentions of a view's test pairs: the test links against the accepted pairs."""
    mentions = np.unique(split.test.pairs(PAIR_VIEWS[name]))
    key, response = (components(links, split.size) for links in (split.test.links, accepted))
    return View(mentions, key[mentions], response[mentions])


def evaluate(
    scorer: PairScorer,
    task: MaskedTask,
    *,
    test_scores: Floats | None = None,
    graph_view: bool = True,
) -> MaskedResult:
    """Choose each view's threshold on validation pairs, then score the test pairs.

    `test_scores` are the scorer's own for `split.test.pairs()`, if they were taken already to
    time inference. The graph view scores every pair inside a topic, which a slow model may skip.
    """
    split, test, validation = task.split, task.split.test, task.split.validation

    def scored(pairs: Indices, known: Floats | None = None) -> Floats:
        scores = np.asarray(scorer.pairs(pairs) if known is None else known, dtype=np.float64)
        if not np.isfinite(scores).all():
            raise CoreflabError("The model's scores are not all finite. Check its features.")
        return scores

    link_scores, random_scores = np.split(scored(test.pairs(), test_scores), 2)
    validation_links = scored(validation.links)
    views: dict[ViewName, View] = {}
    metrics: dict[str, float] = {}
    frames = []
    for name, sort in PAIR_VIEWS.items():
        threshold = scorer.threshold
        if threshold is None:
            threshold = most_accurate(validation_links, scored(validation.non_links(sort)))
        others = random_scores if sort == "stored" else scored(test.non_links(sort))
        pairs, scores = test.pairs(sort), np.concatenate([link_scores, others])
        is_link, accepted = np.arange(len(pairs)) < len(test.links), scores >= threshold
        views[name] = pair_view(split, name, pairs[accepted])
        frame = describe_pairs(pairs, task.mentions, language=task.language)
        frames.append(frame.assign(view=name, link=is_link, score=scores, accepted=accepted))
        found = {
            "threshold": threshold,
            "auc": roc_auc_score(is_link, scores),
            "ap": average_precision_score(is_link, scores),
            **difficulty_metrics(frames[-1], slices=name == "hard"),
        }
        metrics |= {key + SUFFIXES[name]: float(value) for key, value in found.items()}

    if graph_view and (largest := np.bincount(split.topics).max()) > MAX_GRAPH_TOPIC:
        warn(f"No graph view: a topic has {largest:,} mentions; the limit is {MAX_GRAPH_TOPIC:,}.")
    elif graph_view:
        views["graph"], metrics["threshold_graph"] = _graph_view(scorer, split)

    for name, view in views.items():
        suffix = SUFFIXES[name]
        metrics |= score_labels(view.key, view.response).as_metrics(suffix=suffix)
        low, high = confidence_interval(view.key, view.response, units=split.topics[view.mentions])
        metrics |= {f"conll_f1_low{suffix}": low, f"conll_f1_high{suffix}": high}
    metrics |= {"mentions": split.size, "train_links": len(split.train.links)}
    metrics |= {"validation_links": len(validation.links), "test_links": len(test.links)}
    return MaskedResult(task, views, pd.concat(frames, ignore_index=True), metrics)


def _graph_view(scorer: PairScorer, split: LinkSplit) -> tuple[View, float]:
    tree = AverageLink(scorer.block, split.topics)
    threshold = scorer.threshold
    if threshold is None:
        merges = np.split(tree.merge_scores(split.validation.pairs("in_topic")), 2)
        threshold = best_f1(merges[0], merges[1], odds=split.topic_odds)
    return View(np.arange(split.size), split.chains, tree.cut(threshold)), threshold
