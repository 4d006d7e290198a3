"""The three views of the `masked` protocol: from a model's pair scores to chains and metrics."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coreflab.arrays import Floats, Indices
from coreflab.clustering.chains import AverageLink, components
from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.masked.difficulty import describe_pairs, difficulty_metrics
from coreflab.evaluation.masked.splits import LinkSplit, NonLinks, Part
from coreflab.evaluation.masked.task import MaskedTask
from coreflab.evaluation.masked.thresholds import best_f1, most_accurate, weighted_f1
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.predictions import Chains, Predictions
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
    """One model's result. `pairs` has a row for each test pair of the two pair views.

    For a tuning task, `views` and `pairs` are those of the validation part.
    """

    task: MaskedTask
    views: dict[ViewName, View]
    pairs: pd.DataFrame
    metrics: dict[str, float]

    @property
    def key(self) -> Indices:
        """The hard view's gold chain number for each of `views["hard"].mentions`."""
        return self.views["hard"].key

    @property
    def response(self) -> Indices:
        """The hard view's predicted chain number for each of the same mentions."""
        return self.views["hard"].response

    def predictions(self) -> Predictions:
        topics = self.task.split.topics
        views = {
            str(n): Chains(v.key, v.response, topics[v.mentions]) for n, v in self.views.items()
        }
        return Predictions(views, self.pairs["accepted"].to_numpy(bool))

    def summary(self) -> pd.DataFrame:
        """The main scores in percent, a row for each view."""
        columns = ["conll_f1", "conll_f1_low", "conll_f1_high", "muc_f1", "bcub_f1", "ceafe_f1"]
        columns += ["auc", "ap", "threshold"]
        if self.task.tuning:
            columns = ["validation_conll_f1", "validation_auc", "validation_ap", "threshold"]
        rows = {
            view: [self.metrics.get(c + SUFFIXES[view]) for c in columns] for view in self.views
        }
        frame = pd.DataFrame.from_dict(rows, orient="index", columns=columns, dtype=float)
        return (100 * frame).round(1).assign(threshold=frame["threshold"].round(3))

    def logged(self) -> dict[str, float]:
        """`metrics` under the run record's names, in which those of entities have a prefix.

        In the name of a validation score, that prefix follows `validation_`.
        """
        prefix = METRIC_PREFIXES[self.task.kind]

        def logged_name(name: str) -> str:
            if name.startswith("validation_") and name != "validation_links":
                return name.replace("validation_", f"validation_{prefix}", 1)
            return prefix + name

        return {logged_name(name): value for name, value in self.metrics.items()}

    def paired_test(self, other: "MaskedResult", view: ViewName = "hard") -> PairedTest:
        """This CoNLL F1 against another on the same test pairs, exchanging topics or chains."""
        if not isinstance(other, MaskedResult):
            raise CoreflabError("The two results are of different protocols, so they are no pair.")
        own_pairs = self.task.split.test.pairs("in_topic")
        if not np.array_equal(own_pairs, other.task.split.test.pairs("in_topic")):
            raise CoreflabError("The two results have different test pairs, so they are no pair.")
        if view not in self.views or view not in other.views:
            raise CoreflabError(f"One of the two results has no {view} view. Choose another.")
        mine, units = self.views[view], self.task.split.topics[self.views[view].mentions]
        return paired_test(mine.key, mine.response, other.views[view].response, units=units)


@dataclass(frozen=True)
class _Scored:
    """A part's links and then its non-links of one sort, with a model's scores for them."""

    pairs: Indices
    link: NDArray[np.bool_]
    scores: Floats

    def threshold(self, scorer: PairScorer) -> float:
        if scorer.threshold is not None:
            return scorer.threshold
        return most_accurate(self.scores[self.link], self.scores[~self.link])

    def view(self, threshold: float, size: int) -> View:
        return _view(self.pairs, self.pairs[self.link], self.pairs[self.scores >= threshold], size)

    def ranking(self) -> dict[str, float]:
        from sklearn.metrics import average_precision_score, roc_auc_score  # it loads slowly

        return {
            "auc": roc_auc_score(self.link, self.scores),
            "ap": average_precision_score(self.link, self.scores),
        }


def pair_view(split: LinkSplit, name: ViewName, accepted: Indices) -> View:
    """Over the mentions of a view's test pairs: the test links against the accepted pairs."""
    return _view(split.test.pairs(PAIR_VIEWS[name]), split.test.links, accepted, split.size)


def validation_score(scorer: PairScorer, task: MaskedTask) -> float:
    """`validation_conll_f1_hard` alone, which is cheap enough for early stopping."""
    pairs = task.split.validation.pairs("in_topic")
    scored = _scored(pairs, scorer.pairs(pairs))
    view = scored.view(scored.threshold(scorer), task.split.size)
    return score_labels(view.key, view.response).conll_f1


def evaluate(
    scorer: PairScorer,
    task: MaskedTask,
    *,
    test_scores: Floats | None = None,
    graph_view: bool = True,
) -> MaskedResult:
    """Choose each view's threshold on validation pairs, then score those and the test pairs.

    `test_scores` are the scorer's own for `split.test.pairs()`, if they were taken already to
    time inference. The graph view scores every pair inside a topic, which a slow model may skip.
    A tuning task gets thresholds and `validation_` scores only.

    A pair view's threshold decides the most validation pairs of its own sort rightly. The graph
    view's maximises the clustering's pairwise F1 on the validation links and in-topic non-links,
    which is logged as `validation_f1_graph`. Those non-links are weighted by the odds of a non-link
    inside a topic, counted over the whole corpus because the threshold is applied to all of it.
    A yes-or-no rule keeps its own threshold.
    """
    split = task.split
    test = _score_part(scorer, split.test, test_scores)
    validation = test if task.tuning else _score_part(scorer, split.validation)
    views: dict[ViewName, View] = {}
    metrics: dict[str, float] = {}
    frames = []
    for name, scored in test.items():
        threshold = validation[name].threshold(scorer)
        view = validation[name].view(threshold, split.size)
        found = {f"validation_{key}": value for key, value in validation[name].ranking().items()}
        found["validation_conll_f1"] = score_labels(view.key, view.response).conll_f1
        found["threshold"] = threshold
        views[name] = scored.view(threshold, split.size)
        frame = pd.DataFrame(scored.pairs, columns=["left", "right"])
        if not task.tuning:
            frame = describe_pairs(scored.pairs, task.mentions, language=task.language)
        accepted = scored.scores >= threshold
        frames.append(
            frame.assign(view=name, link=scored.link, score=scored.scores, accepted=accepted)
        )
        if not task.tuning:
            found |= scored.ranking() | difficulty_metrics(frames[-1], slices=name == "hard")
        metrics |= {key + SUFFIXES[name]: float(value) for key, value in found.items()}

    if graph_view and (largest := np.bincount(split.topics).max()) > MAX_GRAPH_TOPIC:
        warn(f"No graph view: a topic has {largest:,} mentions; the limit is {MAX_GRAPH_TOPIC:,}.")
    elif graph_view:
        tree, odds = AverageLink(scorer.block, split.topics), split.topic_odds
        links, non_links = np.split(tree.merge_scores(split.validation.pairs("in_topic")), 2)
        cut = best_f1(links, non_links, odds=odds) if scorer.threshold is None else scorer.threshold
        metrics["threshold_graph"] = cut
        metrics["validation_f1_graph"] = weighted_f1(links, non_links, cut, odds=odds)
        if not task.tuning:
            views["graph"] = View(np.arange(split.size), split.chains, tree.cut(cut))

    metrics |= {"mentions": split.size, "train_links": len(split.train.links)}
    metrics["validation_links"] = len(split.validation.links)
    if not task.tuning:
        metrics["test_links"] = len(split.test.links)
        for name, view in views.items():
            metrics |= _chain_metrics(view, split.topics, SUFFIXES[name])
    return MaskedResult(task, views, pd.concat(frames, ignore_index=True), metrics)


def _score_part(
    scorer: PairScorer, part: Part, random_view: Floats | None = None
) -> dict[ViewName, _Scored]:
    """Score each pair of a part once; the two views share their links."""
    scores = np.asarray(scorer.pairs(part.pairs()) if random_view is None else random_view)
    hard_scores = np.concatenate([scores[: len(part.links)], scorer.pairs(part.topic_non_links)])
    return {
        "random": _scored(part.pairs(), scores),
        "hard": _scored(part.pairs("in_topic"), hard_scores),
    }


def _scored(pairs: Indices, scores: Floats) -> _Scored:
    if not np.isfinite(scores).all():
        raise CoreflabError("The model's scores are not all finite. Check its features.")
    return _Scored(pairs, np.arange(len(pairs)) < len(pairs) // 2, np.asarray(scores, np.float64))


def _view(pairs: Indices, links: Indices, accepted: Indices, size: int) -> View:
    mentions = np.unique(pairs)
    return View(mentions, components(links, size)[mentions], components(accepted, size)[mentions])


def _chain_metrics(view: View, topics: Indices, suffix: str) -> dict[str, float]:
    low, high = confidence_interval(view.key, view.response, units=topics[view.mentions])
    interval = {f"conll_f1_low{suffix}": low, f"conll_f1_high{suffix}": high}
    return score_labels(view.key, view.response).as_metrics(suffix=suffix) | interval
