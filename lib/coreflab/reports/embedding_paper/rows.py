"""Which runs fill which rows of the paper."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

import pandas as pd

from coreflab.corpus.documents import METRIC_PREFIXES
from coreflab.reports.embedding_paper.published import GROUPS, Model, is_original, paper_name
from coreflab.reports.leaderboard import COSTS
from coreflab.reports.queries import ID, marked, means, newest, summarise, without
from coreflab.reports.tables import Row

SAME_MODEL = ["static", "encoder", "characters", "profile", "model_version"]
"""Joint models that agree in these differ only in their settings."""
SCORES = [
    prefix + score
    for prefix in METRIC_PREFIXES.values()
    for score in ("conll_f1", "muc_f1", "conll_f1_no_singletons")
]

_MEASURED = [*SCORES, *COSTS, "scorer_parameters", "epoch_seconds", "epochs_to_converge"]
_MEASURED += ["train_peak_ram_mb", "inference_peak_ram_mb"]
_NOT_JOINT = r"joint=False|disjoint=True"


def studies(runs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The tested runs of one profile that differ only in their embeddings, with the lemma rule.

    The study with the most runs comes first, and of two such the newer. A single model is a study
    only where there is no other, and only the newest `model_version` counts.
    """
    tested = runs[~runs["split"].str.contains("score_on|topic_limit")]
    joint = tested[(tested["model"] == "joint") & ~tested["settings"].str.contains(_NOT_JOINT)]
    joint = joint[
        joint["model_version"] == joint.groupby("profile")["model_version"].transform("max")
    ]
    shared = without(joint["settings"], r"encoder_\w+")  # how it is read belongs to an embedding
    found = [study for _, study in joint.groupby(["profile", "split", shared])]
    found.sort(key=lambda study: (len(study), study["start_time"].max()), reverse=True)
    for study in [s for s in found if len(s.drop_duplicates(SAME_MODEL)) > 1] or found[:1]:
        lemma = tested[(tested["model"] == "lemma") & tested["split_id"].isin(study["split_id"])]
        yield pd.concat([newest(lemma), study])


def paper_rows(runs: pd.DataFrame) -> pd.DataFrame:
    """The lemma rule, the paper's 20 rows and any other model, by name, with their means.

    A row has the paper's own model if it was run, and else the nearest with `stand_ins`.
    `embeddings` says what it loaded, or would have to. Among reference runs, one's own come last.
    """
    ours = summarise(marked(runs), _MEASURED, "static", "encoder", "characters").to_dict("records")
    for row in ours:
        features = re.search(r"\((.*?)\)", row["label"]) if row["model"] == "joint" else None
        row |= {"embeddings": features[1] if features else "", "stand_ins": ""}
    newest_first = ([row for row in ours if row["reference"]] or ours)[::-1]
    lemma = next((row for row in newest_first if row["model"] == "lemma"), {"seeds": 0})
    rows = {"lemma": lemma | {"group": "Baseline"}}
    for group, models in GROUPS.items():
        # Where BERT has a row of its own, it does not also fill ELMo's.
        bert_for_elmo = all(model.contextual != "BERT" for model in models.values())
        for name, model in models.items():
            fitting = [
                row | {"stand_ins": "; ".join(stand_ins)}
                for row in newest_first
                if (stand_ins := _stand_ins(row, model, bert_for_elmo)) is not None
            ]
            not_run = {"embeddings": model.label, "seeds": 0}
            nearest = min(fitting, key=lambda row: row["stand_ins"].count(" for "), default=not_run)
            rows[name] = nearest | {"group": group}
    placed = {row.get(ID) for row in rows.values()}
    for row in (row for row in ours if row[ID] not in placed):
        rows[row["label"]] = row | {"group": "Other"}
    frame = pd.DataFrame(rows.values(), index=pd.Index(rows, name="row"))
    return frame.reindex(columns=frame.columns.union([ID, *_MEASURED], sort=False)).fillna(
        {"stand_ins": "", "embeddings": ""}
    )


def _stand_ins(row: Row, model: Model, bert_for_elmo: bool) -> list[str] | None:
    """What a configuration loaded in place of the model's embeddings; `None` if it is another."""
    if row["model"] != "joint" or (str(row["characters"]) == "True") != model.characters:
        return None
    found = []
    for wanted, loaded in ((model.static, row["static"]), (model.contextual, row["encoder"])):
        accepted = (wanted or "none", "BERT" if wanted == "ELMo" and bert_for_elmo else None)
        if paper_name(str(loaded)) not in accepted:
            return None
        if wanted and not is_original(loaded, wanted):
            found.append(f"{PurePosixPath(loaded).name} for {wanted}")
    return found


def variants(runs: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """The runs of the same joint model as those of `model`, with whatever settings and split."""
    is_same = (runs[SAME_MODEL] == model[SAME_MODEL].iloc[0]).all(axis=1)
    return newest(runs[is_same & (runs["model"] == "joint")], "split", "settings")


def best_on_dev(runs: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """Of the settings with which this joint model was tested on its split, the best on dev."""
    others = variants(runs, model)
    others = others[others["split"].isin(model["split"]) & ~others[ID].isin(model[ID])]
    tested = pd.concat([model, others[~others["settings"].str.contains(_NOT_JOINT)]])
    events, entities = (means(tested, f"{kind}_dev_score").fillna(0) for kind in METRIC_PREFIXES)
    return tested[tested[ID] == (events + entities).idxmax()]
