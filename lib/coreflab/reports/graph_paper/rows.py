"""Which runs fill the rows of this paper's tables, and the order of those rows."""

from collections.abc import Iterable
from typing import get_args

import pandas as pd

from coreflab.parameters.masked import Control
from coreflab.reports.graph_paper.published import ENCODERS, PUBLISHED
from coreflab.reports.notes import caveats
from coreflab.reports.queries import newest, summarise
from coreflab.tracking.naming import label

CONTROLS = get_args(Control)

_WHOLE_SENTENCE_NOTE = (
    'A model marked "sentence" has one vector for a whole sentence, so it cannot tell two events '
    "of one sentence apart. It is not one of the paper's models, and is in no family's mean."
)
_ORDER = (*CONTROLS, "mention_pair", "gae", "vgae", "chain_gae")
_MODEL = ["model", "encoder", "layers", "variant", "profile"]
_PUBLISHED = PUBLISHED.to_dict("records")
_COUNTERPARTS = {
    (p["model"], encoder, p["detail"]): p["published"]
    for p in _PUBLISHED
    for encoder in ENCODERS[p["encoder"]]
}


def with_counterparts(runs: pd.DataFrame) -> pd.DataFrame:
    """The column `published` names the paper's model that a standard run is or stands in for."""
    published = [
        _COUNTERPARTS.get((model, str(encoder).rpartition("/")[2], variant or layers), "")
        for model, encoder, layers, variant, _ in runs[_MODEL].to_numpy()
    ]
    return runs.assign(published=pd.Series(published, runs.index).where(runs["standard"].eq(1), ""))


def main_split(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs on the split that has the most models, and if possible holds out links."""
    models = runs.drop_duplicates(["split", *_MODEL])["split"].value_counts()
    chosen = min(models.index, key=lambda s: ("holdout" in s, -models[s], len(s), s))
    return runs[runs["split"] == chosen]


def usual_and_tuned(runs: pd.DataFrame) -> pd.DataFrame:
    """Each model at its usual settings, or failing those at its newest, and its tuned runs."""
    plain = untuned(runs).assign(is_usual=lambda runs: runs["settings"] == "")
    preferred = plain.sort_values(["is_usual", "model_version"], kind="stable")
    labels = preferred.drop_duplicates(_MODEL, keep="last")["label"]
    kept = runs.index.isin(plain.index[plain["label"].isin(labels)]) | (runs["trials"] > 0)
    return newest(runs[kept], "label", "train_fraction")


def untuned(runs: pd.DataFrame) -> pd.DataFrame:
    """A search may choose the usual settings, and its runs are then the untuned ones too."""
    plain = runs[(runs["trials"] == 0) | (runs["settings"] == "")]
    return plain.assign(label=plain["label"].str.replace(", tuned", ""))


def paper_rows(runs: pd.DataFrame, metrics: Iterable[str], *, whole: bool = False) -> pd.DataFrame:
    """`summarise` in the paper's order, with the column `published`. Other models come last.

    A `whole` table also has rows for the models that were not run.
    """
    rows = summarise(with_counterparts(runs), metrics, "published")
    if whole and (absent := _absent(rows, runs)):
        not_run = pd.DataFrame(absent, columns=["model", "published", "label"]).assign(seeds=0)
        rows = pd.concat([rows, not_run], ignore_index=True)
    places = {name: place for place, name in enumerate([*_ORDER, *PUBLISHED["published"]])}
    order = [
        (places.get(model, len(places)), places.get(published, len(places)), label)
        for model, published, label in rows[["model", "published", "label"]].to_numpy()
    ]
    return rows.iloc[sorted(range(len(rows)), key=order.__getitem__)]


def _absent(rows: pd.DataFrame, runs: pd.DataFrame) -> list[tuple[str, str, str]]:
    """The controls and chain_gae, and the paper's 15 where its corpus or encoders are in use."""
    absent = [(m, "", m) for m in (*CONTROLS, "chain_gae") if m not in set(rows["model"])]
    encoders = {name for names in ENCODERS.values() for name in names} - {"featureless"}
    loaded = {str(encoder).rpartition("/")[2] for encoder in runs["encoder"]}
    if loaded & encoders or runs["corpus"].str.lower().isin(["ecbplus", "encore"]).any():
        is_dutch, present = set(runs["language"]) == {"nl"}, set(rows["published"])
        for p in (p for p in _PUBLISHED if p["published"] not in present):
            english, dutch = ENCODERS[p["encoder"]]
            params = {"encoder": dutch if is_dutch else english, "variant": p["detail"]}
            absent.append((p["model"], p["published"], label({"model": p["model"], **params})))
    return absent


def row_notes(runs: pd.DataFrame) -> list[str]:
    """The caveats of these runs, and their split if it is not the usual one."""
    splits = [f"The split has {split}." for split in runs["split"].unique() if split]
    sentences = [_WHOLE_SENTENCE_NOTE] if runs["layers"].eq("sentence").any() else []
    return [*splits, *sentences, *caveats(runs)]


def budget_note(runs: pd.DataFrame) -> str:
    """How much tuning each family had. The trials are counted in the store."""
    sentences = []
    for family, models in (("graph", ("gae", "vgae")), ("mention-pair", ("mention_pair",))):
        trials = set(runs.loc[runs["model"].isin(models), "trials"]) - {0}
        if count := " or ".join(f"{number:.0f}" for number in sorted(trials)):
            sentences.append(
                f"Each tuned {family} model had a search of {count} trials at that share of links, "
                "scored on validation pairs alone."
            )
        else:
            sentences.append(f"The {family} models had no search.")
    sentences.append(
        "The mention-pair models' usual learning rates in the cpu profile come from a few short "
        "trials on validation pairs."
    )
    return " ".join(sentences)
