"""Which runs fill which rows of the paper."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.reports.embedding_paper.published import (
    GROUPS,
    MOST_EPOCHS,
    PATIENCE,
    Model,
    is_original,
    paper_name,
)
from coreflab.reports.queries import ID, marked, means, newest, summarise, without
from coreflab.reports.tables import Row

SAME_MODEL = ["static", "encoder", "characters", "profile", "model_version"]
"""Joint models that agree in these differ only in their settings."""
SCORES = [
    prefix + score
    for prefix in METRIC_PREFIXES.values()
    for score in ("conll_f1", "muc_f1", "conll_f1_no_singletons")
]
LARGEST, SMALLEST = "Original (2019)", "Char"
STAND_IN = "*"
"""Follows the paper's name of an embedding, where a run loaded another in its place."""

_MEASURED = [*SCORES, "scorer_parameters", "epochs_to_converge", "epochs_run"]
_MEASURED += ["train_cpu_seconds", "inference_cpu_seconds"]
_MEASURED += ["train_peak_ram_mb", "inference_peak_ram_mb"]
_NOT_JOINT = r"joint=False|disjoint=True"


def studies(runs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The tested runs of one profile that differ only in their embeddings, with the lemma rule.

    The study with the most runs comes first, and of two such the newer. One or two models are a
    study only where there is no other, and only the newest `model_version` counts.
    """
    tested = runs[~runs["split"].str.contains("score_on|topic_limit")]
    joint = tested[(tested["model"] == "joint") & ~tested["settings"].str.contains(_NOT_JOINT)]
    joint = joint[
        joint["model_version"] == joint.groupby("profile")["model_version"].transform("max")
    ]
    shared = without(joint["settings"], r"encoder_\w+")  # how it is read belongs to an embedding
    found = [study for _, study in joint.groupby(["profile", "split", shared])]
    found.sort(key=lambda study: (len(study), study["start_time"].max()), reverse=True)
    for study in [s for s in found if len(s.drop_duplicates(SAME_MODEL)) > 2] or found[:1]:
        lemma = tested[(tested["model"] == "lemma") & tested["split_id"].isin(study["split_id"])]
        yield pd.concat([newest(lemma), study])


def paper_rows(runs: pd.DataFrame) -> pd.DataFrame:
    """The lemma rule, the paper's 20 rows and any other model, by name, with their means.

    A row has the paper's own model if it was run, and else the nearest with `stand_ins`. `named` is
    that model with its stand-ins marked. Among reference runs, one's own come last.
    """
    ours = summarise(marked(runs), _MEASURED, "static", "encoder", "characters").to_dict("records")
    newest_first = ([row for row in ours if row["reference"]] or ours)[::-1]
    lemma = next((row for row in newest_first if row["model"] == "lemma"), {"seeds": 0})
    rows: dict[str, dict[Any, Any]] = {"lemma": lemma | {"group": "Baseline"}}
    for group, models in GROUPS.items():
        for name, model in models.items():
            fitting = [_in_place_of(model, row) for row in newest_first if _fits(model, row)]
            not_run = {"named": model, "seeds": 0}
            nearest = min(fitting, key=lambda row: row["stand_ins"].count(" for "), default=not_run)
            rows[name] = nearest | {"group": group}
    placed = {row.get(ID) for row in rows.values()}
    for row in (row for row in ours if row[ID] not in placed):
        rows[row["label"]] = row | {"group": "Other", "named": _loaded(row)}
    for row in rows.values():
        row["embeddings"] = row["named"].label if row.get("named") else ""
    frame = pd.DataFrame(rows.values(), index=pd.Index(rows, name="row"))
    columns = frame.columns.union([ID, "stand_ins", *_MEASURED], sort=False)
    return frame.reindex(columns=columns).astype({"stand_ins": object}).fillna({"stand_ins": ""})


def _loaded(row: Row) -> Model | None:
    """A joint model, with its embeddings under their own names."""
    if row["model"] != "joint":
        return None
    static, contextual = (
        None if row[name] == "none" else PurePosixPath(row[name]).name
        for name in ("static", "encoder")
    )
    return Model(static, contextual, str(row["characters"]) == "True")


def _fits(model: Model, row: Row) -> bool:
    """Whether a configuration loaded the model's embeddings, or stand-ins for them."""
    if row["model"] != "joint" or (str(row["characters"]) == "True") != model.characters:
        return False
    wanted = [model.static or "none", model.contextual or "none"]
    return [paper_name(row["static"]), paper_name(row["encoder"])] == wanted


def _in_place_of(model: Model, row: Row) -> dict[str, Any]:
    """A configuration that fits the model, with its `stand_ins` and the model `named` by them."""
    names, stand_ins = [], []
    for wanted, loaded in ((model.static, row["static"]), (model.contextual, row["encoder"])):
        if wanted and not is_original(loaded, wanted):
            stand_ins.append(f"{PurePosixPath(loaded).name} for {wanted}")
            wanted += STAND_IN
        names.append(wanted)
    static, contextual = names
    named = Model(static, contextual, model.characters)
    return {**row, "named": named, "stand_ins": "; ".join(stand_ins)}


def variants(runs: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """The runs of the same joint model as those of `model`, with whatever settings and split."""
    is_same = (runs[SAME_MODEL] == model[SAME_MODEL].iloc[0]).all(axis=1)
    return newest(runs[is_same & (runs["model"] == "joint")], "split", "settings")


def converged(runs: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """The runs of this joint model that stop by the paper's rule, and differ in nothing else."""
    if model.empty:
        return model
    same = variants(runs, model)
    same = same[same["split"].isin(model["split"])]
    theirs, its_own = (without(one["settings"], "(epochs|patience)") for one in (same, model))
    epochs, patience = (
        pd.to_numeric(same[name], errors="coerce") for name in ("epochs", "patience")
    )
    follows_rule = (epochs == MOST_EPOCHS) & (patience == PATIENCE)
    return same[follows_rule & theirs.isin(its_own)]


def best_on_dev(runs: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """Of the settings with which this joint model was tested on its split, the best on dev.

    Settings with fewer seeds than `model` do not compete, as luck has more part in their mean.
    """
    others = variants(runs, model)
    others = others[others.groupby(ID)[ID].transform("size") >= len(model)]
    others = others[others["split"].isin(model["split"]) & ~others[ID].isin(model[ID])]
    tested = pd.concat([model, others[~others["settings"].str.contains(_NOT_JOINT)]])
    events, entities = (means(tested, f"{kind}_dev_score").fillna(0) for kind in METRIC_PREFIXES)
    return tested[tested[ID] == (events + entities).idxmax()]
