"""Tables with a row for every configuration: the leaderboards, the costs, and a study's summary."""

from collections.abc import Iterator, Mapping

import pandas as pd

from coreflab.corpus.documents import PLURALS
from coreflab.reports.notes import SAMPLE_NOTE, SCORES_NOTE, VIEWS_NOTE, caveats
from coreflab.reports.pages import Page
from coreflab.reports.queries import ID, corpus_name, file_name, split_title, summarise
from coreflab.reports.tables import Column, Table, joined, number, spread
from coreflab.tracking.frame import SCORES, VIEWS

HEADINGS = {view: view.title() for view in SCORES} | {str(k): v for k, v in PLURALS.items()}
WHO: dict[str, Column | str] = {"Model": "label", "Profile": "profile"}
WHO["Seeds"] = number("seeds", ".0f")
COSTS = {
    "train_seconds": ("Train s", ",.1f"),
    "train_cpu_seconds": ("Train CPU s", ",.1f"),
    "inference_seconds": ("Inference s", ",.3f"),
    "trainable_parameters": ("Parameters", ",.0f"),
    "model_mb": ("Size MB", ",.3f"),
    "peak_ram_mb": ("Peak RAM MB", ",.0f"),
}

BARHOM = "Barhom et al. 2019"
POUMAY = "Poumay and Ittoo 2021, characters only"
PUBLISHED = pd.DataFrame(
    [
        ("Min et al. 2024, with GPT-4", 0.867, None),
        ("Held et al. 2021", 0.857, 0.820),
        ("Cattan et al. 2021", 0.810, None),
        (BARHOM, 0.795, 0.712),
        ("same lemma", 0.765, 0.674),
        (POUMAY, 0.6843, None),
    ],
    columns=["label", *VIEWS["unseen"].values()],
).assign(source="published")
"""On the test topics of ECB+, as others report. Barhom's entities start without gold chains."""

_INTRODUCTION = (
    "Each table is one split, and scores compare only inside a table. A row is one configuration: "
    "the runs that differ in nothing but their seed. Your rows are never averaged with the "
    "reference rows. A rank is no test, and the interval covers the choice of test topics but not "
    "the seeds. To test two rows against each other, give their ids to `coreflab runs compare`. "
    "The CSV files of `coreflab report` also have each row's settings, costs and other intervals."
)
_PUBLISHED_NOTE = (
    "The published figures are not measured here, and were read in later papers and summaries. Our "
    "resolver is given the mentions without their types."
)
_PREDICTED_NOTE = (
    "The mentions come from the shipped detector, and need the key's exact spans, except by heads."
)
_COSTS_NOTES = (
    "Means over seeds. Times leave out feature extraction; under the masked protocol, inference is "
    "over the random view's test pairs. Other work on the machine lengthens the seconds, and far "
    "less the CPU seconds. RAM is the whole process's, libraries included.",
    "Times compare only on one machine, and a row with several averages them.",
)


def pages(runs: pd.DataFrame) -> Iterator[Page]:
    """One for each protocol and corpus."""
    for (protocol, folder), of_corpus in runs.groupby(["protocol", runs["corpus"].map(file_name)]):
        name, (usual, *others) = f"leaderboard_{protocol}", by_split(of_corpus)
        tables = [scores(usual, name), costs(usual, f"{name}_costs")]
        for split in others:
            # Runs on a few topics measure costs. Their scores would read like results.
            table = costs if "topic_limit" in split["split"].iloc[0] else scores
            tables.append(table(split, f"{name}_{split['split_id'].iloc[0]}"))
        title = f"Leaderboard of {corpus_name(usual['corpus'].iloc[0])}, {protocol} protocol"
        yield Page(f"{folder}/{name}", "Leaderboards", title, [_INTRODUCTION, *tables])


def by_split(runs: pd.DataFrame) -> list[pd.DataFrame]:
    """The runs of each split. The usual split leads, and of two such the newer one."""
    order = runs[["split_id", "split", "train_fraction", "start_time"]].assign(
        is_unknown=runs["split_fingerprint"] == "unknown",
        is_other=(runs["split"] != "") | (runs["kind"] != "event"),
        is_entity=runs["kind"] == "entity",
    )
    by = ["is_unknown", "is_other", "is_entity", "split", "train_fraction", "start_time"]
    order = order.sort_values(by, ascending=[True, True, True, True, False, False])
    return [runs[runs["split_id"] == split_id] for split_id in order["split_id"].unique()]


def scores(runs: pd.DataFrame, name: str = "leaderboard") -> Table:
    """The configurations among the runs of one split, best first."""
    run = runs.iloc[0]
    views = VIEWS[run["protocol"]]
    ranking = list(views.values())
    bounds = [score.replace("f1", f"f1_{end}") for score in ranking for end in ("low", "high")]
    no_singletons = [f"{score}_no_singletons" for score in VIEWS["unseen"].values()]
    by_heads = [f"{score}_heads" for score in ranking if "mentions=predicted" in run["split"]]
    rows = _with_source(summarise(runs, [*ranking, *bounds, *no_singletons, *by_heads, *COSTS]))
    rows = rows.sort_values(ranking, ascending=False).assign(rank=range(1, len(rows) + 1))

    first, *others = ((HEADINGS[view], spread(score)) for view, score in views.items())
    columns = {"Rank": number("rank", ".0f"), **WHO, "Id": ID, "Source": "source"}
    columns |= dict([first, ("95% interval", joined(bounds[0], "to", bounds[1])), *others])
    notes = [f"{SCORES_NOTE} {VIEWS_NOTE}"]
    if run["protocol"] == "unseen":
        columns["No singletons"] = joined(no_singletons[0], "/", no_singletons[1])
        notes = [SCORES_NOTE]
        if by_heads:
            columns["By heads"] = joined(by_heads[0], "/", by_heads[1])
            notes.append(_PREDICTED_NOTE)
        if (run["corpus"], run["split"]) == ("ecbplus", ""):
            rows = pd.concat([rows, PUBLISHED])
            notes.append(_PUBLISHED_NOTE)
    notes += [*caveats(runs), f"Split {run['split_fingerprint']}."]
    return Table(name, split_title(runs), rows, columns, notes)


def costs(runs: pd.DataFrame, name: str = "costs", also: Mapping[str, str] | None = None) -> Table:
    """The time, size and memory of each configuration. `also` has headings for further counts."""
    shown = {metric: (heading, ",.0f") for metric, heading in (also or {}).items()} | COSTS
    rows = _with_source(summarise(runs, shown)).sort_values("label")
    columns: dict[str, Column | str] = {"Model": "label", "Id": ID, "Seeds": WHO["Seeds"]}
    columns |= {"Source": "source"} if not rows["reference"].all() else {}
    columns |= {heading: number(metric, form) for metric, (heading, form) in shown.items()}
    codes, machines = pd.factorize(runs["hardware"])
    if len(machines) > 1:
        used = pd.Series(codes + 1, runs[ID]).groupby(ID).unique()
        rows["machines"] = [", ".join(map(str, sorted(used[row]))) for row in rows[ID]]
        columns["Machine"] = "machines"
    setups = runs["run_setup"].value_counts().items()
    notes = [
        *_COSTS_NOTES,
        " ".join(f"Machine {n}: {machine}." for n, machine in enumerate(machines, start=1)),
        " ".join(f"{count} runs had {setup}." for setup, count in setups),
    ]
    return Table(name, f"Costs on {split_title(runs)}", rows, columns, [*notes, *caveats(runs)])


def summary(runs: pd.DataFrame) -> Table:
    """What `coreflab run` prints when a study is done."""
    logged = [score for score in dict.fromkeys(SCORES.values()) if runs[score].notna().any()]
    if set(runs["kind"]) == {"entity"}:
        logged.remove(SCORES["entity"])  # these are also under the plain names
    rows = summarise(runs, [*logged, "train_seconds"])
    tasks = {short_id: split_title(seeds) for short_id, seeds in runs.groupby(ID)}
    rows["task"] = rows[ID].map(tasks)
    columns = WHO | ({"Task": "task"} if rows["task"].nunique() > 1 else {}) | {"Id": ID}
    columns |= {score: spread(score) for score in logged}
    columns["Train s"] = number("train_seconds", ",.1f")
    corpora, protocols = (sorted(runs[name].unique()) for name in ("corpus", "protocol"))
    title = f"Corpus {', '.join(corpora)}, protocol {', '.join(protocols)}"
    notes = [SCORES_NOTE, SAMPLE_NOTE] if "sample" in corpora else [SCORES_NOTE]
    return Table("summary", title, rows, columns, notes)


def _with_source(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(source=rows["owner"])
