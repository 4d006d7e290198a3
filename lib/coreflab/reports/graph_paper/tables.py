"""Tables 1 to 3. Each has a row for every model among the runs that it is given.

With `whole`, the paper's other models get rows too, which read "not run".
"""

import pandas as pd

from coreflab.evaluation.masked.difficulty import SLICES
from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.graph_paper.published import FRACTIONS, NOTE, PUBLISHED
from coreflab.reports.graph_paper.rows import (
    budget_note,
    paper_rows,
    row_notes,
    untuned,
)
from coreflab.reports.leaderboard import COSTS, WHO
from coreflab.reports.notes import SCORES_NOTE, VIEWS_NOTE
from coreflab.reports.queries import corpus_title, marked, split_title, summarise
from coreflab.reports.tables import NO_VALUE, NOT_RUN, Column, Table, number, spread
from coreflab.tracking.frame import SCORES

VIEWS = {view: SCORES[view] for view in ("random", "hard", "graph")}
DISTANCES = {"span": ".2f", "normalised": ".3f", "sentence": ".1f"}

_THEIRS = PUBLISHED.set_index("published").add_prefix("published_")


def table1(runs: pd.DataFrame, name: str = "table1", *, whole: bool = False) -> Table:
    """The scores on one split, with those of each tuned model beside those of the untuned one."""
    tuned = runs[runs["trials"] > 0]
    tuned = marked(runs).loc[tuned.index].replace({"label": {", tuned": ""}}, regex=True)
    rows = paper_rows(untuned(marked(runs)), [*VIEWS.values(), *COSTS], whole=whole)
    theirs = summarise(tuned, VIEWS.values()).set_index("label").filter(regex="conll_f1|trials")
    order = dict.fromkeys([*rows["label"], *theirs.index])
    rows = (
        pd.DataFrame({"label": list(order)})
        .merge(rows, how="left")
        .fillna({"seeds": 0, "published": ""})
    )
    rows = rows.join(theirs.add_prefix("tuned_"), on="label")

    columns = WHO | {view.title(): spread(score) for view, score in VIEWS.items()}
    notes = [
        f"{SCORES_NOTE} {VIEWS_NOTE}",
        "The rows from closure to random_gcn are controls, which are not trained.",
        "The first three scores are at the paper's settings, unless a label names others. "
        + budget_note(runs),
    ]
    if not tuned.empty:
        columns |= {f"Tuned {view}": spread(f"tuned_{VIEWS[view]}") for view in ("hard", "graph")}
        columns["Trials"] = number("tuned_trials", ".0f")
    if rows["published"].any() and set(runs["train_fraction"]) == {TRAIN_FRACTION}:
        rows = rows.join(_THEIRS[["published_f1"]], on="published")
        rows["published_f1_sd"] = rows["published"].map(_THEIRS["published_sd"])
        columns["Published (ENCORE)"] = _of_the_paper(spread("published_f1"))
        notes.append(NOTE)
    counts = ["mentions", "train_links", "validation_links", "test_links"]
    sizes = runs.select_dtypes("number").reindex(columns=counts).iloc[0]
    if sizes.notna().all():
        notes.append(
            "The split has {:,.0f} mentions, with {:,.0f} training, {:,.0f} validation and "
            "{:,.0f} test links.".format(*sizes)
        )
    title = f"Table 1: scores on {split_title(runs)}"
    return Table(name, title, rows, columns, [*notes, *row_notes(runs)])


def _of_the_paper(column: Column) -> Column:
    return lambda row: column(row) if row["published"] else NO_VALUE


def published_table1() -> Table:
    columns: dict[str, Column | str] = {"Model": "published", "CoNLL F1": spread("f1")}
    columns |= {"Train s": number("train", ","), "Inference s": "infer", "Parameters": "weights"}
    columns["Size MB"] = number("mb", "g")
    rows = PUBLISHED[["published", "f1", "sd", "train", "infer", "weights", "mb"]]
    rows = rows.rename(columns={"sd": "f1_sd"})
    return Table("table1_published", "Table 1: the published figures", rows, columns, [NOTE])


def table2(runs: pd.DataFrame, *, whole: bool = False) -> Table:
    """How far apart the mentions of each model's true positives lie."""
    shown = {"Span, random": number("tp_span_distance", DISTANCES["span"])}
    shown |= {
        f"{d.title()}, hard": number(f"tp_{d}_distance_hard", f) for d, f in DISTANCES.items()
    }
    metrics = [f"{distance}_distance{view}" for distance in DISTANCES for view in ("", "_hard")]
    rows = _below_all_pairs(runs, "all test links", "link", "tp", metrics, whole)
    notes = [
        "Edits between the two spans, the same over the longer span's length, and edits between "
        "the two sentences; means over true positives and then over seeds. The random and hard "
        "views have the same links and their own thresholds.",
        "A model that finds every link has the first row's figures, whatever else it accepts. "
        "Read this table with the false-positive rates.",
    ]
    if rows["published"].any():
        rows = rows.join(_THEIRS["published_edits"], on="published")
        shown["Published"] = _of_the_paper(number("published_edits", ".2f"))
        notes.append(f"The published distance is between spans. {NOTE}")
    title = f"Table 2: distance of true positives on {corpus_title(runs)}"
    return Table("table2", title, rows, WHO | shown, [*notes, *row_notes(runs)])


def rates(runs: pd.DataFrame, rate: str, *, whole: bool = False) -> Table:
    """The `recall` or the `false_positive_rate` for each sort of pair, in the hard view."""
    pairs, title = ("links", "Recall by sort of link")
    if rate != "recall":
        pairs, title = ("non_links", "False positives by sort of non-link")
    rows = _below_all_pairs(
        runs, "number of pairs", pairs, rate, [f"{s}_hard" for s in SLICES], whole
    )

    def column(metric: str) -> Column:
        count, share = number(metric, ",.0f"), number(metric)
        return lambda row: count(row) if pd.isna(row["seeds"]) else share(row)

    columns = dict(WHO)
    for name, sort in SLICES.items():
        short = (
            sort.removeprefix("distance ").removesuffix(" documents").removesuffix(" a document")
        )
        columns[short] = column(f"{rate}_{name}_hard")
    note = (
        "The percentage of test pairs that each model accepts, in the hard view; means over seeds. "
        "The first four columns are buckets of normalised distance, and the last two are within "
        "and across documents. Non-links at distance 0 or with the same lemma are the look-alikes."
    )
    return Table(rate, title, rows, columns, [note, *row_notes(runs)])


def _below_all_pairs(
    runs: pd.DataFrame, label: str, of_pairs: str, of_model: str, metrics: list[str], whole: bool
) -> pd.DataFrame:
    """The models' metrics, below a row with those of the test pairs, which every run logs."""
    names = {f"{of_pairs}_{metric}": f"{of_model}_{metric}" for metric in metrics}
    first = runs.reindex(columns=list(names)).head(1).rename(columns=names).assign(label=label)
    rows = paper_rows(untuned(marked(runs)), names.values(), whole=whole)
    return pd.concat([first, rows], ignore_index=True)[rows.columns].fillna({"published": ""})


def table3(runs: pd.DataFrame, view: str = "hard", *, whole: bool = False) -> Table:
    """The score at each share of links known. The deviations and seeds are in the CSV file."""
    score = VIEWS[view]
    points = paper_rows(untuned(marked(runs)), [score], whole=whole)
    fractions = set(runs["train_fraction"])
    fractions |= {*FRACTIONS, TRAIN_FRACTION} if whole and points["published"].any() else set()
    rows = points.drop_duplicates("label").set_index("label")[["profile"]]
    rows["seeds"] = points.groupby("label")["seeds"].agg(lambda n: "/".join(map(str, sorted({*n}))))
    columns: dict[str, Column | str] = WHO | {"Seeds": "seeds"}

    def column(share: str) -> Column:
        return lambda row: NOT_RUN if pd.isna(row[f"{share}_seeds"]) else number(share)(row)

    curves = points.dropna(subset="train_fraction").pivot_table(
        [score, f"{score}_sd", "seeds"], "label", "train_fraction", aggfunc="last"
    )
    cells = {}
    for fraction in sorted(fractions):
        share = f"{100 * fraction:g}%"
        for suffix, name in (("", score), ("_sd", f"{score}_sd"), ("_seeds", "seeds")):
            cells[share + suffix] = curves.get((name, fraction))
        columns[share] = column(share)
    rows = rows.join(pd.DataFrame(cells, index=rows.index))
    notes = [
        f"CoNLL F1 in percent, as means over seeds. {VIEWS_NOTE}",
        "The validation and test links are the same in every column. At 5% the validation links, "
        "which set the threshold, are as many as the training links.",
    ]
    title = f"Table 3: scores in the {view} view, on {corpus_title(runs)}"
    return Table(f"table3_{view}", title, rows.reset_index(), columns, [*notes, *row_notes(runs)])


def published_table3() -> Table:
    scores = PUBLISHED.set_index("published").filter(regex=r"^\d+$").add_suffix("%") / 1000
    columns: dict[str, Column | str] = {"Model": "published"}
    columns |= {share: number(share) for share in scores.columns}
    title = "Table 3: the published scores"
    return Table("table3_published", title, scores.reset_index(), columns, [NOTE])
