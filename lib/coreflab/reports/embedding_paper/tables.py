"""Table 1, the replications and sizes, and what the departures from Barhom et al. are worth."""

from dataclasses import replace

import pandas as pd

from coreflab.corpus.documents import KINDS, METRIC_PREFIXES, PLURALS
from coreflab.reports.claims import lead_column, leads
from coreflab.reports.embedding_paper import published
from coreflab.reports.embedding_paper.rows import STAND_IN, paper_rows, variants
from coreflab.reports.leaderboard import POUMAY, PUBLISHED, WHO, costs
from coreflab.reports.notes import SCORES_NOTE, TESTS_NOTE, caveats
from coreflab.reports.queries import ID, newest, split_title, summarise, without
from coreflab.reports.tables import Column, Table, joined, number, spread
from coreflab.tracking.comparing import Comparer
from coreflab.tracking.frame import SCORES
from coreflab.tracking.naming import RECIPES, assignments

_KINDS = {PLURALS[kind]: spread(SCORES[kind]) for kind in KINDS}
_CPU_SECONDS = {"Train CPU s": number("train_cpu_seconds", ",.0f")}
_RESOLVER_NOTE = (
    "The resolver that gives the entities' starting chains was trained on ECB+'s training topics "
    "and tuned on dev, so the rows with entity_start=resolver may flatter it."
)
_PUBLISHED_NOTE = (
    "Published is what the paper's text gives; its other scores are only drawn. Lower means lower "
    "than the original, whose 79.5 it quotes from Barhom et al. It does not define its average "
    "score, which we read as our Mean. By its text, its entities start from gold chains inside "
    "each document. Its BERT is bert-large-uncased, and its 1.1 is the least loss that it gives "
    "for leaving out one family, which we take to be that of the characters."
)
_NO_EMBEDDING = "-"


def table1(runs: pd.DataFrame, name: str = "table1") -> Table:
    """The lemma rule, the paper's three groups, and below them any other model among the runs."""
    rows = paper_rows(runs).reset_index()
    missing, rows = rows[rows["seeds"] == 0], rows[rows["seeds"] > 0]
    named = [
        (model.static, model.contextual, "yes" if model.characters else None)
        if isinstance(model, published.Model)
        else (None, None, None)
        for model in rows.pop("named")
    ]
    families = {"Static": "static_name", "Contextual": "contextual_name"}
    families["Char"] = "has_characters"
    rows = rows.join(pd.DataFrame(named, rows.index, list(families.values())).fillna(_NO_EMBEDDING))
    rows["mean_conll_f1"] = rows[[SCORES[kind] for kind in KINDS]].mean(axis=1, skipna=False)
    firsts = set(rows.drop_duplicates("group")["row"])
    columns: dict[str, Column | str] = {"Group": lambda r: r["group"] if r["row"] in firsts else ""}
    columns |= {"Model": "row", **families, "Seeds": WHO["Seeds"]}
    for kind, prefix in METRIC_PREFIXES.items():
        columns[PLURALS[kind]] = spread(f"{prefix}conll_f1")
    columns["Mean"] = number("mean_conll_f1")
    notes = [
        f"{SCORES_NOTE} Mean is the mean of the two scores, and the CSV file has MUC too. As in "
        "the paper, some models are in several groups.",
        stand_ins_note(rows),
        f"Not run: {', '.join(missing['row'])}." if len(missing) else "",
    ]
    if set(runs["corpus"]) == {"ecbplus"}:
        models = {row: model for group in published.GROUPS.values() for row, model in group.items()}
        rows["published"] = [
            published.SCORES.get(models[r]) if r in models else None for r in rows["row"]
        ]
        columns["Published"] = "published"
        notes.append(_PUBLISHED_NOTE)
    notes.append(
        "Barhom et al. use a role labeller, a parser and pretrained character vectors. We use gold "
        "mention types, and neither a role labeller nor such vectors."
    )
    title = f"Table 1: embeddings on {split_title(runs)}"
    return Table(name, title, rows, columns, [*filter(None, notes), *study_notes(runs)])


def study_costs(runs: pd.DataFrame, name: str) -> Table:
    """The costs of a study's models, under the paper's names for their embeddings."""
    table, rows = costs(runs, name, {"scorer_parameters": "Scorer size"}), paper_rows(runs)
    names = table.data[ID].map(dict(zip(rows[ID], rows["embeddings"], strict=True)))
    labels = names.mask(names == "").fillna(table.data["label"])
    # The notes that explain the leaderboard's names do not hold here, where BERT is the large one.
    notes = [note for note in table.notes if not note.startswith('"')]
    notes = list(filter(None, [stand_ins_note(rows), *notes]))
    return replace(table, data=table.data.assign(label=labels), notes=notes)


def stand_ins_note(rows: pd.DataFrame) -> str:
    """What the marked names among these `paper_rows` stand for; nothing, if none is marked."""
    stand_ins = dict.fromkeys(one for text in rows["stand_ins"] for one in text.split("; ") if one)
    return f"A {STAND_IN} marks a stand-in: {', '.join(stand_ins)}." if stand_ins else ""


def study_notes(runs: pd.DataFrame) -> list[str]:
    """For a table with the paper's names, in which BERT is not the leaderboard's BERT-base."""
    return [basis(runs), *caveats(runs.assign(static="none", encoder="none", label=""))]


def basis(runs: pd.DataFrame) -> str:
    """The protocol, profile and settings that a study's scores rest on."""
    joint = runs[runs["model"] == "joint"]
    settings = sorted({one for text in joint["settings"] for one in text.split(", ") if one})
    profiles, topics = (" and ".join(joint[name].unique()) for name in ("profile", "topics"))
    return (
        f"The protocol is unseen, with {topics} topics. The joint models have the {profiles} "
        f"profile, with {', '.join(settings) or 'its usual settings'}."
    )


def changes(runs: pd.DataFrame, name: str, comparer: Comparer) -> Table:
    """One joint model on one split: each of its settings against the usual ones."""
    base = runs[runs["settings"] == ""]
    dev_scores = [f"{kind}_dev_score" for kind in KINDS]
    rows = summarise(runs, [*(SCORES[kind] for kind in KINDS), "train_cpu_seconds", *dev_scores])
    rows = rows.sort_values("settings", key=lambda s: s.str.count("="), kind="stable")
    rows = rows.reset_index(drop=True).assign(change=lambda rows: _unnamed(rows["label"]))
    columns: dict[str, Column | str] = {"Model": "change", "Seeds": WHO["Seeds"]}
    for kind in KINDS:
        pairs = [(runs[runs[ID] == short_id], base) for short_id in rows[ID]]
        rows = rows.join(leads(pairs, kind, comparer))
        columns[PLURALS[kind]] = _KINDS[PLURALS[kind]]
        columns[f"{PLURALS[kind]}, change"] = lead_column(f"_{kind}")
    notes = [
        "CoNLL F1 in percent, mean ± standard deviation over seeds. A change is the row minus the "
        "first row. The dev topics chose each run's epochs and thresholds.",
        TESTS_NOTE,
    ]
    events, entities = (100 * rows[f"{score}_sd"][0] for score in dev_scores)
    if pd.notna(events + entities):
        notes.append(
            f"Over {len(base)} seeds, the dev scores of the unchanged model have a standard "
            f"deviation of {events:.1f} on events and {entities:.1f} on entities."
        )
    notes += [_RESOLVER_NOTE] if rows["settings"].str.contains("start=resolver").any() else []
    title = f"Changes to {rows['label'][0]}, on {split_title(runs)}"
    return Table(name, title, rows, columns | _CPU_SECONDS, [*notes, *caveats(runs)])


def against_disjoint(runs: pd.DataFrame, comparer: Comparer) -> Table:
    """The lead of each joint model over its Disjoint form among the runs."""
    disjoint = runs[runs["settings"].str.contains("disjoint=True")]
    rows = summarise(disjoint, [])
    pairs = []
    for short_id, split, settings in zip(
        rows[ID], rows["split"], without(rows["settings"], "disjoint"), strict=True
    ):
        alone = disjoint[disjoint[ID] == short_id]
        same = variants(runs, alone)
        pairs.append((same[(same["split"] == split) & (same["settings"] == settings)], alone))
    rows["label"] = without(rows["label"], "disjoint")
    rows["scored_on"] = ["dev" if "score_on=dev" in split else "test" for split in rows["split"]]
    columns: dict[str, Column | str] = {"Model": "label", "Scored on": "scored_on"}
    columns["Seeds"] = WHO["Seeds"]
    for kind in KINDS:
        rows = rows.join(leads(pairs, kind, comparer))
        columns[f"Lead, {PLURALS[kind].lower()}"] = lead_column(f"_{kind}")
    if "test" not in set(rows["scored_on"]):
        untested = rows.tail(1)[["label"]].assign(scored_on="test", seeds=0)
        rows = pd.concat([rows, untested])
    note = (
        "The Disjoint model has neither role vectors nor role agreements. A lead is the joint "
        "model's CoNLL F1 minus the Disjoint model's, with its 95% interval. Barhom et al. report "
        "leads of 1.0 and 1.2 on the test topics (read second-hand)."
    )
    title = "The joint model against the Disjoint model"
    return Table("embeddings_disjoint", title, rows, columns, [note, *caveats(disjoint)])


def _unnamed(labels: pd.Series) -> pd.Series:
    """Without the embeddings, which the table's title has."""
    return labels.str.replace(r" \(.*?\)", "", n=1, regex=True)


def replications(runs: pd.DataFrame) -> Table:
    """The paper's two models that need no pretrained word embedding, beside its own figures."""
    authors = assignments(dict(sorted(RECIPES["Parsed joint"].items())))
    tested = runs.query("profile == 'paper' and static == 'none' and encoder == 'none'")
    tested = tested[~(tested["split"] + tested["settings"]).str.contains("score_on|limit|width")]
    epochs = {"Best epoch": "epochs_to_converge", "Epochs run": "epochs_run"}
    metrics = ["conll_f1", "conll_f1_low", "conll_f1_high", "entity_conll_f1", "train_cpu_seconds"]
    parts = []
    for has_characters, features in ((True, "chars"), (False, "no embedding")):
        of_model = newest(tested[tested["characters"] == has_characters], "settings")
        if authors not in set(of_model["settings"]):
            label = f"Parsed joint ({features}), paper profile"
            parts.append(pd.DataFrame({"label": [label], "source": "ours", "seeds": 0}))
        parts.append(summarise(of_model, [*metrics, *epochs.values()]).assign(source="ours"))
        if has_characters:
            theirs = PUBLISHED[PUBLISHED["label"] == POUMAY]
            parts.append(theirs.assign(epochs_to_converge=published.EPOCHS[published.CHAR]))
    columns: dict[str, Column | str] = {"Model": "label", "Source": "source", "Seeds": WHO["Seeds"]}
    columns |= {"Events": _KINDS["Events"], "95% interval": joined(metrics[1], "to", metrics[2])}
    columns |= _KINDS | {heading: number(name, ".3g") for heading, name in epochs.items()}
    notes = [
        "CoNLL F1 in percent on the test topics. The interval covers the choice of topics, and not "
        f"the seed. The authors' settings are the paper profile, with {authors}.",
        "The best epoch is the later of the two scorers' best ones, and training goes on until its "
        "patience runs out. The paper does not say which of the two counts it gives, and its text "
        "gives no score for the model without embeddings.",
        *caveats(tested),
    ]
    title = "The models that need no pretrained word embedding, at full width"
    return Table("embeddings_replication", title, pd.concat(parts), columns | _CPU_SECONDS, notes)


def sizes() -> Table:
    rows = pd.DataFrame(
        [
            (name, model.label, model.inputs, model.size, published.SHARES_OF_SIZE.get(model))
            for name, model in published.ACROSS.items()
        ],
        columns=["row", "embeddings", "inputs", "scorer_parameters", "published_share"],
    )
    rows["share"] = rows["scorer_parameters"] / published.ORIGINAL.size
    columns: dict[str, Column | str] = {"Model": "row", "Embeddings": "embeddings"}
    columns |= {"Inputs": number("inputs", ","), "Weights": number("scorer_parameters", ",")}
    columns["Share, %"] = lambda row: f"{100 * row['share']:.3f}"
    columns["Published, %"] = number("published_share")
    note = (
        "The weights and biases of one scorer's three layers, whose hidden width is half the "
        "inputs. They follow from the embeddings' widths, and need no run."
    )
    return Table("embeddings_sizes", "Sizes at full width", rows, columns, [note])
