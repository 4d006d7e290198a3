"""chain_gae against the controls and the paper's models, its ablations, and on other splits."""

from collections.abc import Iterator, Sequence
from itertools import product

import pandas as pd

from coreflab.reports.claims import lead_column, leads, p_column
from coreflab.reports.graph_paper.rows import CONTROLS, main_split, with_counterparts
from coreflab.reports.leaderboard import WHO, by_split
from coreflab.reports.notes import SCORES_NOTE, TESTS_NOTE, caveats
from coreflab.reports.pages import Part
from coreflab.reports.queries import ID, Cohort, best, newest, split_title, summarise
from coreflab.reports.tables import NOT_RUN, Column, Table, spread
from coreflab.tracking.comparing import Comparer
from coreflab.tracking.frame import SCORES

_FRACTIONS = (0.05, 0.25, 0.85)
_VIEWS = ("hard", "graph")
_INTRODUCTION = (
    "A lead is the score of `chain_gae` minus that of the other model. The settings of `chain_gae` "
    "are its usual ones, or those that a search chose on validation pairs. Its rival is the best "
    "on the test pairs of those that were run, tuned or not, which makes a lead harder to show."
)


def parts(main: Cohort, cohorts: Sequence[Cohort], comparer: Comparer) -> Iterator[Part]:
    """The comparisons on the `main` cohort's main split, and a ranking on every other split."""
    runs = with_counterparts(main_split(main.runs))
    ours = runs[runs["model"] == "chain_gae"]
    yield _INTRODUCTION
    for name, title, rivals in (
        ("controls", "the best control", runs[runs["model"].isin(CONTROLS)]),
        ("paper", "the best of the paper's models", runs[runs["published"] != ""]),
    ):
        title = f"Against {title}, on {main.title}"
        yield _against_best(f"chain_gae_{name}", title, ours, rivals, comparer)

    variants = ours[ours["train_fraction"] == _FRACTIONS[0]]
    if variants[ID].nunique() > 1:
        whole = _preferred(variants, tuned=False)
        yield _ranking("chain_gae_ablations", "Ablations", whole, variants, comparer)
    else:
        yield f"Ablations: {NOT_RUN}."

    elsewhere = pd.concat([cohort.runs for cohort in cohorts])
    with_ours = elsewhere.loc[elsewhere["model"] == "chain_gae", "split_id"]
    splits = by_split(elsewhere[elsewhere["split_id"].isin({*with_ours} - {*runs["split_id"]})])
    for split in sorted(
        splits, key=lambda s: ("holdout" not in s["split"].iloc[0], split_title(s))
    ):
        chosen = _preferred(split[split["model"] == "chain_gae"], tuned=True)
        yield _ranking(f"chain_gae_{split['split_id'].iloc[0]}", "Ranking", chosen, split, comparer)
    if not splits:
        yield f"Held-out mentions, other splits and other corpora: {NOT_RUN}."


def _preferred(runs: pd.DataFrame, *, tuned: bool) -> pd.DataFrame:
    """The tuned configuration if that is wanted, or else the one nearest to the usual settings."""
    rank = runs["settings"].str.count("=").where((runs["trials"] == 0) | (not tuned), -1)
    return newest(runs[rank == rank.min()])


def _against_best(
    name: str, title: str, ours: pd.DataFrame, rivals: pd.DataFrame, comparer: Comparer
) -> Table:
    rows = []
    for view, fraction in product(_VIEWS, _FRACTIONS):
        own = _preferred(ours[ours["train_fraction"] == fraction], tuned=True)
        rival = best(rivals[rivals["train_fraction"] == fraction], SCORES[view])
        row = {"view": view, "known": f"{fraction:.0%}", "seeds": len(own)}
        row["rival"] = next(iter(rival["label"]), NOT_RUN)
        for side, runs in (("score", own), ("rival_score", rival)):
            row |= {side: runs[SCORES[view]].mean(), f"{side}_sd": runs[SCORES[view]].std()}
        found = leads([(own, rival)], view, comparer).iloc[0]
        rows.append(row | {str(k).removesuffix(f"_{view}"): v for k, v in found.items()})
    columns: dict[str, Column | str] = {"View": "view", "Links known": "known"}
    columns |= {"chain_gae": spread("score"), "Rival": "rival", "Its score": spread("rival_score")}
    columns |= {"Lead": lead_column(""), "p": p_column()}
    notes = [SCORES_NOTE, TESTS_NOTE, *caveats(rivals)]
    return Table(name, title, pd.DataFrame(rows), columns, notes)


def _ranking(
    name: str, title: str, ours: pd.DataFrame, runs: pd.DataFrame, comparer: Comparer
) -> Table:
    rows = summarise(runs, [SCORES[view] for view in _VIEWS])
    rows = rows.sort_values(SCORES["hard"], ascending=False, ignore_index=True)
    pairs = [(ours, runs[runs[ID] == short_id]) for short_id in rows[ID]]
    columns = {heading: WHO[heading] for heading in ("Model", "Seeds")}
    for view in _VIEWS:
        rows = rows.join(leads(pairs, view, comparer))
        columns[view.title()] = spread(SCORES[view])
        columns[f"{view.title()} lead"] = lead_column(f"_{view}")
        columns[f"{view.title()} p"] = p_column(f"_{view}")
    notes = [f"{SCORES_NOTE} Each lead is that of {ours['label'].iloc[0]}.", TESTS_NOTE]
    return Table(name, f"{title}: {split_title(ours)}", rows, columns, [*notes, *caveats(runs)])
