"""Where a run's wrong and missing links lie, from the `pairs` of a result of either protocol."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from coreflab.corpus import MentionInContext
from coreflab.evaluation.masked.difficulty import SLICES, slices_of
from coreflab.reports.style import PALETTE, canvas

Pairs = Mapping[str, pd.DataFrame]
"""Each system's pairs of one view."""

_GROUPS_DRAWN = 12


def by_mention(
    pairs: Pairs,
    mentions: Sequence[MentionInContext],
    label: Callable[[MentionInContext], str | None],
) -> pd.DataFrame:
    """Each system's errors for each label. A pair with two labels counts under both."""
    labels = pd.Series([label(item) or "(none)" for item in mentions])

    def labelled(own: pd.DataFrame) -> pd.DataFrame:
        left, right = (own.assign(group=own[side].map(labels)) for side in ("left", "right"))
        return pd.concat([left, right[right["group"] != left["group"]]])

    table = _counts({name: labelled(own) for name, own in pairs.items()})
    return table.sort_values(["links", "group"], ascending=[False, True], kind="stable")


def by_sort_of_pair(pairs: Pairs) -> pd.DataFrame:
    """The same by the distance of a pair's spans, by its lemmas and by its documents."""

    def labelled(own: pd.DataFrame) -> pd.DataFrame:
        slices = slices_of(own).items()
        return pd.concat(own[inside].assign(group=SLICES[name]) for name, inside in slices)

    table = _counts({name: labelled(own) for name, own in pairs.items()})
    return table.reindex(list(SLICES.values()), level="group")


def _counts(labelled: Pairs) -> pd.DataFrame:
    """A row for each group and system, with precision and recall in percent."""
    pairs = pd.concat(labelled, names=["system"]).reset_index("system")
    link, accepted = pairs["link"], pairs["accepted"]
    outcomes = pairs.assign(links=link, missed=link & ~accepted, false=accepted & ~link)
    table = outcomes.groupby(["group", "system"], sort=False)[["links", "missed", "false"]].sum()
    right = table["links"] - table["missed"]
    rates = {"recall": right / table["links"], "precision": right / (right + table["false"])}
    return table.assign(**{name: (100 * rate).round(1) for name, rate in rates.items()})


def bars(table: pd.DataFrame, *, label: str) -> Figure:
    """The missed and the false links in the groups of such a table that have most of them."""
    totals = table[["missed", "false"]].sum(axis=1).groupby("group", sort=False).sum()
    groups = totals.nlargest(_GROUPS_DRAWN).index.tolist()
    rows = table.reset_index().sort_values("system")
    look = {"hue": "system", "order": groups, "palette": PALETTE[: rows["system"].nunique()]}
    with canvas(1, 2, size=(10, 1.2 + 0.35 * len(groups)), sharey=True) as (figure, panels):
        for axes, error in zip(panels, ("missed", "false"), strict=True):
            sns.barplot(rows, x=error, y="group", legend=error == "false", ax=axes, **look)
            axes.set(xlabel=f"{error.title()} links", ylabel=label)
        for tick in panels[0].get_yticklabels():
            tick.set_parse_math(False)  # a corpus's labels are text, dollar signs included
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def wrong_in_only(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The pairs that one system gets wrong, and that the other gets right."""
    mistakes, others = (own[own["link"] != own["accepted"]] for own in (one, other))
    places = [pd.MultiIndex.from_frame(own[["left", "right"]]) for own in (mistakes, others)]
    return mistakes[~places[0].isin(places[1])]
