"""The steps that the report's queries share. `runs` are always rows of `scored_runs`."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from coreflab.tracking.frame import SCORES
from coreflab.tracking.records import YOURS

ID = "configuration_id"
_ABOUT = ["label", "model", "reference", "profile", "settings", "trials", "corpus", "protocol"]
_ABOUT += ["train_fraction", "topics", "split", "split_fingerprint", "owner"]
_CORPORA = {"ecbplus": "ECB+", "gvc_dev": "GVC dev", "meantime_nl": "Dutch MEANTIME"}
_CORPORA |= {"meantime_en": "English MEANTIME", "wec_eng_dev": "WEC-Eng dev"}
_SPLITS = {
    r"holdout=mentions": "new mentions",
    r"mentions=predicted": "predicted mentions",
    r"test_language=(\w+)": r"language \1",
    r"split_seed=(\d+)": r"random split \1",
    r"score_on=(\w+)": r"\1 topics",
    r"\btopics=none": "no grouping",
    r"\btopics=(\w+)": r"\1 grouping",
    r"topic_limit=(\d+)": r"only \1 of each part",
    r"entity_start=gold": "gold entity chains given",
}


def summarise(runs: pd.DataFrame, metrics: Iterable[str], *also: str) -> pd.DataFrame:
    """A row for each configuration: what it is, its `seeds`, and the mean of each metric.

    The standard deviations end in `_sd`. `also` names further params to keep.
    """
    values = runs.reindex(columns=list(dict.fromkeys(metrics))).astype(float).groupby(runs[ID])
    about = runs[[ID, *_ABOUT, *also]].drop_duplicates(ID, keep="last").set_index(ID)
    numbers = [values.mean(), values.std().add_suffix("_sd")]
    return pd.concat([about.assign(seeds=values.size()), *numbers], axis=1).reset_index()


def newest(runs: pd.DataFrame, *by: str) -> pd.DataFrame:
    """The runs of the last configuration, or of the last for each value of the columns `by`."""
    last = runs[[ID, *by]].drop_duplicates(list(by), keep="last") if by else runs[[ID]].tail(1)
    return runs[runs[ID].isin(last[ID])]


def marked(runs: pd.DataFrame) -> pd.DataFrame:
    """Among reference runs, the labels of one's own say so."""
    is_plain = (runs["owner"] != YOURS) | ~runs["reference"].any()
    return runs.assign(label=runs["label"].where(is_plain, runs["label"] + ", yours"))


def means(runs: pd.DataFrame, metric: str) -> pd.Series:
    """Each configuration's mean, which is NaN where the metric was not logged."""
    values = runs[metric] if metric in runs else pd.Series(math.nan, runs.index)
    return values.groupby(runs[ID], sort=False).mean()


def best(runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The runs of the configuration with the highest mean; none, if none has the metric."""
    return runs[runs[ID].isin(means(runs, metric).dropna().nlargest(1).index)]


def param(runs: pd.DataFrame, name: str) -> str:
    """A param of the last run as text. Whole numbers are floats in a column that has gaps."""
    return str(runs[name].iloc[-1]).removesuffix(".0") if name in runs else ""


def without(settings: pd.Series, name: str) -> pd.Series:
    """The texts of `settings` or `split`, less the parameters that match `name`."""
    return settings.str.replace(rf"(^|, ){name}=[^,]*", "", regex=True).str.removeprefix(", ")


@dataclass(frozen=True)
class Cohort:
    """Runs on one version of one corpus, from one source. They share a folder of the report."""

    folder: str
    title: str
    runs: pd.DataFrame


def cohorts(runs: pd.DataFrame) -> Iterator[Cohort]:
    """Reference runs come first, and a corpus's newest content has the plain folder name."""
    folders = runs["corpus"].map(file_name)
    by = [~runs["reference"].astype(bool), "owner", folders, runs["kind"] == "entity"]
    for (_, owner, folder, is_entity), of_source in runs.groupby(by):
        whose = {"reference": "", YOURS: "-own"}.get(owner, f"-from-{file_name(owner)}")
        folder += ("-entities" if is_entity else "") + whose
        is_logged = of_source.notna().any() | of_source.columns.isin(list(SCORES.values()))
        versions = of_source.loc[:, is_logged].groupby(["corpus", "corpus_fingerprint", "language"])
        ordered = sorted(versions, key=lambda version: version[1]["start_time"].max(), reverse=True)
        yield Cohort(folder, corpus_title(ordered[0][1]), ordered[0][1])
        for number, ((_, content, language), earlier) in enumerate(ordered[1:], start=2):
            title = f"{corpus_title(earlier)} with content {content[:8]} in language {language}"
            yield Cohort(f"{folder}-{number}", title, earlier)


def corpus_name(corpus: str) -> str:
    return _CORPORA.get(corpus, corpus)


def corpus_title(runs: pd.DataFrame) -> str:
    """Such as "ECB+ entities (your runs)"."""
    corpora = " and ".join(map(corpus_name, runs["corpus"].unique()))
    kind = " entities" if set(runs["kind"]) == {"entity"} else ""
    owners = " and ".join("your" if o == YOURS else f"{o}'s" for o in runs["owner"].unique())
    return corpora + kind + ("" if runs["reference"].any() else f" ({owners} runs)")


def split_title(runs: pd.DataFrame) -> str:
    """The task of the first run in words, such as "ECB+, 5% of the links known, new mentions"."""
    run = runs.iloc[0]
    words = [corpus_name(run["corpus"]) + (" entities" if run["kind"] == "entity" else "")]
    if run["protocol"] == "masked":
        words.append(f"{100 * run['train_fraction']:g}% of the links known")
    elif not re.search("score_on|test_corpus", run["split"]):
        words.append("test topics")
    departures = re.sub(
        r"test_corpus=([^,]+)", lambda name: f"scored on {corpus_name(name[1])}", run["split"]
    )
    for pattern, phrase in _SPLITS.items():
        departures = re.sub(pattern, phrase, departures)
    return ", ".join(filter(None, [*words, departures]))


def file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text.lower())
