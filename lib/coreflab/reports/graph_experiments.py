"""The tables and verdicts of `score_confident_links` and `score_known_links`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from coreflab.reports.notes import SCORES_NOTE, caveats
from coreflab.reports.pages import Part
from coreflab.reports.queries import ID, split_title
from coreflab.reports.tables import NO_VALUE, Column, Row, Table, markdown_text, number, spread

_AUTOENCODERS = {"gae": "GAE", "chain_gae": "chain_gae"}
_CONTROLS = {name: name for name in ("closure", "propagated", "pooled")}
_SYSTEMS = {"pairs": "pair model", **_CONTROLS, **_AUTOENCODERS}
_SIGNIFICANT = 0.05
_TESTS_NOTE = (
    "A lead is over the pair model with the same links known. Each seed has its own paired test "
    "over topics (or chains, where topics are few), and p is the largest of them. A lead is clear "
    f"if it has the same sign and p < {_SIGNIFICANT} in every seed."
)


@dataclass(frozen=True)
class _Experiment:
    name: str
    title: str
    prefix: str  # a pattern for the start of its metrics' names, which may capture a percentage
    links: Mapping[str, Column | str]  # the column that says which links a row had
    note: str

    def rows(self, models: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        """A row for each model, share of known links and system, from the models' seeds."""
        rows = []
        for label, runs in models.items():
            logged = runs.dropna(axis=1, how="all")
            found = (re.fullmatch(f"({self.prefix})_pairs_conll_f1", name) for name in logged)
            starts = {int(match["percent"] or 0): match[1] for match in found if match}
            for percent, start in sorted(starts.items()):
                rows += [
                    {"label": label, "percent": percent, "system": name}
                    | _over_seeds(logged, f"{start}_{system}_")
                    for system, name in _SYSTEMS.items()
                    if f"{start}_{system}_conll_f1" in logged
                ]
        return pd.DataFrame(rows)

    def table(self, rows: pd.DataFrame, notes: Sequence[str] = ()) -> Table:
        columns: dict[str, Column | str] = {"Model": "label"} if rows["label"].any() else {}
        columns |= {**self.links, "System": "system", "Events": spread("score")}
        columns |= {"Lead": number("difference", "+%"), "p": _p_value}
        return Table(self.name, self.title, rows, columns, [self.note, _TESTS_NOTE, *notes])


_EXPERIMENTS = (
    _Experiment(
        "confident_links",
        "A pair model's confident links, given to an autoencoder",
        "confident(?P<percent>)",
        {"Links given": lambda row: row["shares"] or NO_VALUE},
        "No true link is known. A system is given the surest of the pair model's links: the share "
        "that was best for it on dev, in each seed. propagated is an untrained control.",
    ),
    _Experiment(
        "known_links",
        "With some links known",
        r"known_(?P<percent>\d+)",
        {"Links known": lambda row: f"{row['percent']}%"},
        "Topics are gold. Every system gets the same links, drawn by the seed, and they count in "
        "its score: closure shows what they give alone. So these scores cannot be set beside the "
        "leaderboard's. propagated and pooled are untrained controls.",
    ),
)


def _over_seeds(runs: pd.DataFrame, prefix: str) -> dict[str, object]:
    names = ["conll_f1", "difference", "p_value", "share"]
    seeds = runs.reindex(columns=[prefix + name for name in names]).set_axis(names, axis=1)
    seeds = seeds.dropna(subset="conll_f1")
    agree = (seeds["difference"] > 0).all() or (seeds["difference"] < 0).all()
    return {
        "seeds": len(seeds),
        "shares": ", ".join(f"{share:.0%}" for share in seeds["share"].dropna()),
        "score": seeds["conll_f1"].mean(),
        "score_sd": seeds["conll_f1"].std(),
        "difference": seeds["difference"].mean(),
        "p_value": seeds["p_value"].max(),
        "disputed": bool(seeds["difference"].min() < 0 < seeds["difference"].max()),
        "clear": bool(agree and (seeds["p_value"] < _SIGNIFICANT).all()),
    }


def _p_value(row: Row) -> str:
    return "<0.001" if row["p_value"] < 0.001 else number("p_value", ".3f")(row)


def _verdict(rows: pd.DataFrame) -> str:
    """On one model's rows with one share of known links."""

    def standing(row: pd.Series) -> str:
        side = "better" if row["difference"] > 0 else "worse"
        outcome = f"clearly {side}" if row["clear"] else "not clearly different"
        doubt = " since the seeds disagree in sign" if row["disputed"] else ""
        return (
            f"{markdown_text(row['system'])} is {outcome} ({100 * row['difference']:+.1f}){doubt}"
        )

    learnt = rows[rows["system"].isin(_AUTOENCODERS.values())]
    control = rows.loc[rows.loc[rows["system"].isin(_CONTROLS), "score"].idxmax()]
    if (learnt["clear"] & (learnt["difference"] > 0)).any():
        outcome = "an autoencoder beats the pair model"
    elif learnt["clear"].all():
        outcome = "the pair model beats both autoencoders"
    else:
        outcome = "no autoencoder clearly beats the pair model"
    known = f", {percent}% of the links known" if (percent := control["percent"]) else ""
    return (
        f"- {markdown_text(control['label'])}{known}: **{outcome}**. "
        f"{', and '.join(standing(row) for _, row in learnt.iterrows())}. "
        f"The best untrained control: {standing(control)}."
    )


def graph_tables(metrics: Mapping[str, float]) -> list[Table]:
    """What a notebook shows of its own run: a table for each experiment in these metrics."""
    found = ((each, each.rows({"": pd.DataFrame([metrics])})) for each in _EXPERIMENTS)
    return [experiment.table(rows) for experiment, rows in found if not rows.empty]


def parts(runs: pd.DataFrame) -> Iterator[Part]:
    """Each experiment's table and verdicts, from the runs on test, or else from those on dev."""
    for experiment in _EXPERIMENTS:
        scores = runs.filter(regex=f"^{experiment.prefix}_pairs_conll_f1$")
        shown = runs[scores.notna().any(axis=1)]
        if shown.empty:
            yield f"{markdown_text(experiment.title)}: not run."
            continue
        on_test = shown[~shown["split"].str.contains("score_on")]
        shown = shown if on_test.empty else on_test
        models = {
            f"{seeds['label'].iloc[0]} ({split_title(seeds)})": seeds.sort_values("seed")
            for _, seeds in shown.groupby(ID, sort=False)
        }
        rows = experiment.rows(models)
        yield experiment.table(rows, [SCORES_NOTE, *caveats(shown)])
        settings = (setting for _, setting in rows.groupby(["label", "percent"], sort=False))
        yield "### Verdict"
        yield "\n".join(_verdict(setting) for setting in settings if len(setting) > 1)
