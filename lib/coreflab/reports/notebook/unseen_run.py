"""What the notebook shows of a single run of the `unseen` protocol."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coreflab.corpus import Kind
from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.evaluation.unseen.task import UnseenSplit
from coreflab.reports.style import canvas, model_bars
from coreflab.reports.tables import Table

Scores = Mapping[str, Mapping[str, float]]
"""Each model's metrics."""

_SHOWN = {
    "MUC": "muc_f1",
    "B-cubed": "bcub_f1",
    "CEAF-e": "ceafe_f1",
    "CoNLL": "conll_f1",
    "CoNLL, no singletons": "conll_f1_no_singletons",
}


def split_table(split: UnseenSplit) -> Table:
    rows = [
        {
            "Part": name,
            "Documents": f"{len(part.documents):,}",
            "Topics": f"{len(set(part.topics)):,}",
            **{plural: f"{len(part.of_kind(kind)):,}" for kind, plural in PLURALS.items()},
        }
        for name, part in (("train", split.train), ("dev", split.dev), ("test", split.test))
    ]
    return Table("split", f"Split {split.fingerprint}", pd.DataFrame(rows))


def learning_curves(
    losses: Sequence[float], dev_scores: Mapping[Kind, Sequence[float]], selection: str
) -> Figure:
    epochs = np.arange(1, len(losses) + 1)
    with canvas(1, 2, size=(8, 3), sharex=True) as (figure, (left, right)):
        left.plot(epochs, losses, marker="o", color="0.3")
        for (kind, scores), marker in zip(sorted(dev_scores.items())[::-1], "so", strict=False):
            right.plot(epochs, 100 * np.array(scores), marker=marker, label=PLURALS[kind])
        left.set(xlabel="Epoch", ylabel="Training loss")
        right.set(xlabel="Epoch", ylabel=f"Dev {'CoNLL' if selection == 'conll' else 'B-cubed'} F1")
        right.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        right.legend(frameon=False)
    return figure


def score_table(scores: Scores) -> Table:
    rows = [
        {
            "Mentions": PLURALS[kind],
            "Model": model,
            **{column: f"{100 * found[prefix + name]:.1f}" for column, name in _SHOWN.items()},
            "95% interval of CoNLL": " to ".join(
                f"{100 * found[f'{prefix}conll_f1_{end}']:.1f}" for end in ("low", "high")
            ),
        }
        for kind, prefix in _scored_kinds(scores).items()
        for model, found in scores.items()
    ]
    return Table("scores", "F1 in percent", pd.DataFrame(rows))


def score_bars(scores: Scores) -> Figure:
    kinds = _scored_kinds(scores)
    with canvas(1, len(kinds), size=(8, 3), sharey=True, squeeze=False) as (figure, panels):
        for axes, (kind, prefix) in zip(panels[0], kinds.items(), strict=True):
            model_bars(axes, scores, {column: prefix + name for column, name in _SHOWN.items()})
            axes.set(title=PLURALS[kind], xlabel="F1 (%)")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def _scored_kinds(scores: Scores) -> dict[Kind, str]:
    some = next(iter(scores.values()))
    return {kind: prefix for kind, prefix in METRIC_PREFIXES.items() if f"{prefix}conll_f1" in some}
