"""The paper's claims, each with its test.

A claim gets the verdict that the runs support, and the stand-ins that it rests on are named
beside it. A claim is not tested if a run is missing, or if no stand-in can speak for it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from coreflab.corpus.documents import KINDS, METRIC_PREFIXES, PLURALS, Kind
from coreflab.reports.claims import (
    Claim,
    Evidence,
    NotRun,
    claim,
    exact,
    gap,
    lead,
    limits,
    required,
)
from coreflab.reports.embedding_paper import published
from coreflab.reports.embedding_paper.published import ACROSS, CHAR, MOST_EPOCHS, ORIGINAL, PATIENCE
from coreflab.reports.embedding_paper.rows import (
    LARGEST,
    SMALLEST,
    best_on_dev,
    converged,
    paper_rows,
    variants,
)
from coreflab.reports.leaderboard import BARHOM, PUBLISHED
from coreflab.reports.queries import ID, param, without
from coreflab.tracking.comparing import Comparer
from coreflab.tracking.frame import SCORES

CLAIMS: list[Claim] = []

_SHARE_OF_SCORE = 0.86
_SIGNIFICANT = 0.001
_STOPPING_RULE = f"at most {MOST_EPOCHS} epochs, with a patience of {PATIENCE}"
_ENTITY_STARTS = {
    "gold": "gold entity chains",
    "resolver": "starting chains from a resolver trained on ECB+",
}


class Study:
    """The `runs` of one study, `among` all those on its corpus."""

    def __init__(self, runs: pd.DataFrame, among: pd.DataFrame, comparer: Comparer) -> None:
        self.runs, self.among, self.comparer = runs, among, comparer
        self.rows = paper_rows(runs)

    def model(self, name: str) -> pd.DataFrame:
        """The runs in a row of Table 1, and in `rests_on` how they fall short of the paper's."""
        row = self.rows.loc[name]
        if (runs := self.runs[self.runs[ID] == row[ID]]).empty:
            raise NotRun(f"Not run: {row['embeddings'] or 'the lemma rule'}")
        is_narrow = name != "lemma" and param(runs, "width") != "full"
        return runs.assign(rests_on=f"{row['stand_ins']}; {'narrow layers' if is_narrow else ''}")

    def best_full_model(self) -> pd.DataFrame:
        full = self.model(LARGEST)
        best = best_on_dev(self.among, full)
        is_other = set(best[ID]) != set(full[ID])
        return _resting(
            best, *limits(full), "the settings that are best on dev" if is_other else ""
        )

    def converged(self, name: str) -> pd.DataFrame:
        """The model in a row of Table 1, trained until the paper's rule stops it."""
        model = self.model(name)
        if (runs := converged(self.among, model)).empty:
            raise NotRun(f"Not run: {self.rows['embeddings'][name]} for {_STOPPING_RULE}")
        optimiser = "" if param(runs, "profile") == "paper" else "our own optimiser settings"
        return _resting(runs, *limits(model), optimiser, "one seed" if len(runs) == 1 else "")

    def lead(self, kind: Kind, compared: str, ours: pd.DataFrame, rival: pd.DataFrame) -> Evidence:
        return lead(f"{PLURALS[kind]}, {compared}", [(1, ours)], [(1, rival)], kind, self.comparer)

    def beats(self, kind: Kind, best: str, names: Iterable[str]) -> Iterator[Evidence]:
        """The lead of the row `best` over each of the other rows."""
        for rival in (name for name in names if name != best):
            compared = " against ".join(self.rows["embeddings"][[best, rival]])
            yield self.lead(kind, compared, self.model(best), self.model(rival))


def _resting(runs: pd.DataFrame, *also: str) -> pd.DataFrame:
    return runs.assign(rests_on="; ".join([*limits(runs), *also]))


@claim(
    CLAIMS,
    "More embeddings bring diminishing returns.",
    "Any family should add more to the model with none than any adds to one with the other two.",
)
def _diminishing_returns(study: Study) -> Iterator[Evidence]:
    models = {name: study.model(name) for name in ACROSS}
    for kind in KINDS:
        none, one, two, three = (  # the worst model with so many families
            min(
                (runs for name, runs in models.items() if ACROSS[name].families == count),
                key=lambda runs: runs[SCORES[kind]].mean(),
            )
            for count in range(4)
        )
        compared = f"{PLURALS[kind]}, a first family's least gain against a third's most"
        found = lead(
            compared, [(1, one), (-1, none)], [(1, three), (-1, two)], kind, study.comparer
        )
        yield replace(found, rests_on=limits(*models.values()))


@claim(
    CLAIMS,
    "Characters alone reach 86% of the score at 1.2% of the size.",
    "Their score on events should be at least that share of the full model's, and the size of "
    "their scorer should round to no more than that share. Both are taken from the models that "
    "were scored. Apart from any run, the paper's own widths give the share that it claims: "
    f"{CHAR.size:,} of {ORIGINAL.size:,} weights, or {CHAR.size / ORIGINAL.size:.3%}.",
)
def _characters_suffice(study: Study) -> Iterator[Evidence]:
    small, large = study.model(SMALLEST), study.model(LARGEST)
    share = small["conll_f1"].mean() / large["conll_f1"].mean()
    compared = f"Events, characters ({share:.0%} of the full model) against {_SHARE_OF_SCORE:.0%}"
    yield lead(compared, [(1, small)], [(_SHARE_OF_SCORE, large)], "event", study.comparer)
    part, whole = (required(runs, "scorer_parameters").item() for runs in (small, large))
    compared = f"Size in percent, as claimed against {part:,.0f} of {whole:,.0f} weights"
    size = round(part / whole, 3)
    yield exact(compared, published.SHARES_OF_SIZE[CHAR], size, "%", bound=-0.0005)


@claim(
    CLAIMS,
    "The larger model converges sooner.",
    f"Under the paper's rule of {_STOPPING_RULE}, it should need fewer epochs and less time than "
    f"characters alone. The paper counts {published.EPOCHS[ORIGINAL]} epochs against "
    f"{published.EPOCHS[CHAR]}.",
)
def _larger_converges_sooner(study: Study) -> Iterator[Evidence]:
    small, large = study.converged(SMALLEST), study.converged(LARGEST)
    for name, metric, form in (
        ("Best epoch", "epochs_to_converge", ".1f"),
        ("CPU seconds of training", "train_cpu_seconds", ",.0f"),
    ):
        yield gap(f"{name}, characters against the full model", small, large, metric, form)


@claim(CLAIMS, "Characters beat word2vec.", "Each alone, they should score higher on both kinds.")
def _characters_beat_word2vec(study: Study) -> Iterator[Evidence]:
    for kind in KINDS:
        yield from study.beats(kind, SMALLEST, ["Only Word2Vec"])


@claim(
    CLAIMS,
    "Of static embeddings, GloVe is best for events and fastText for entities.",
    "Each alone, they should beat the other two.",
)
def _best_static(study: Study) -> Iterator[Evidence]:
    yield from study.beats("event", "Only GloVe", published.STATIC_ALONE)
    yield from study.beats("entity", "Only FastText", published.STATIC_ALONE)


@claim(
    CLAIMS,
    "Of contextual embeddings, ELMo is best for both.",
    "Alone, it should beat the other two on both kinds.",
)
def _elmo_is_best(study: Study) -> Iterator[Evidence]:
    if study.rows["stand_ins"]["Only ELMo"]:
        raise NotRun(
            "Not run: ELMo. Its stand-in is a BERT, which cannot show that ELMo beats BERT"
        )
    for kind in KINDS:
        yield from study.beats(kind, "Only ELMo", published.CONTEXTUAL_ALONE)


@claim(
    CLAIMS,
    "BERT beats GPT-2 on events, and GPT-2 beats BERT on entities.",
    "Each alone, they should.",
)
def _bert_and_gpt2(study: Study) -> Iterator[Evidence]:
    yield from study.beats("event", "Only BERT", ["Only GPT-2"])
    yield from study.beats("entity", "Only GPT-2", ["Only BERT"])


@claim(
    CLAIMS,
    "A difference of one point is significant.",
    f"Every run that is a point or more from the lemma rule should have p < {_SIGNIFICANT} in a "
    "paired test over topics.",
)
def _one_point_is_significant(study: Study) -> Iterator[Evidence]:
    logged = (
        study.runs.reindex(columns=[f"{prefix}lemma_difference", f"{prefix}lemma_p_value"])
        for prefix in METRIC_PREFIXES.values()
    )
    gaps = pd.concat(gaps.set_axis(["points", "p"], axis=1) for gaps in logged).dropna().abs()
    if (large := gaps[100 * gaps["points"] >= 1]).empty:
        raise NotRun("Not run: no model is a point away from the lemma rule")
    failed = large[large["p"] >= _SIGNIFICANT].sort_values("points")
    compared = "Significant differences against all"
    if not failed.empty:
        points, p_value = failed.iloc[-1]
        compared += f"; the largest other has {100 * points:.1f} points and p = {p_value:.3f}"
    found = exact(compared, len(large) - len(failed), len(large), ".0f", bound=-0.5)
    is_narrow = param(study.runs[study.runs["model"] == "joint"], "width") != "full"
    yield replace(found, rests_on=("narrow layers",) if is_narrow else ())


@claim(
    CLAIMS,
    "Our full model reaches Barhom et al. (Our question.)",
    "It should reach their published scores, with entities that start without gold chains.",
)
def _reaches_barhom(study: Study) -> Iterator[Evidence]:
    full = study.best_full_model()
    full = _resting(full, _ENTITY_STARTS.get(param(full, "entity_start"), ""))
    for kind in KINDS:
        score = SCORES[kind]
        theirs = full.assign(**{score: PUBLISHED.set_index("label")[score][BARHOM]})
        yield gap(f"{PLURALS[kind]}, ours against theirs", full, theirs, score, "%")


@claim(
    CLAIMS,
    "Joint inference adds something. (Our question.)",
    "The full model should beat the Disjoint model, which has no roles in its input.",
)
def _beats_disjoint(study: Study) -> Iterator[Evidence]:
    full = study.model(LARGEST)
    alike = _with_either(study, full, "disjoint")
    for split, limit in ((param(full, "split"), ""), ("score_on=dev", "dev topics only")):
        runs = alike[alike["split"] == split]
        is_disjoint = runs["settings"].str.contains("disjoint=True")
        if is_disjoint.nunique() == 2:
            one_seed = "one seed" if is_disjoint.sum() == 1 else ""
            joint = _resting(runs[~is_disjoint], *limits(full), limit, one_seed)
            for kind in KINDS:
                yield study.lead(kind, "joint against Disjoint", joint, runs[is_disjoint])
            return
    raise NotRun("Not run: the Disjoint model")


@claim(
    CLAIMS,
    "Merging the two kinds in turns adds something. (Our question.)",
    "The full model should beat the same network when that merges each kind once.",
)
def _beats_merging_once(study: Study) -> Iterator[Evidence]:
    full = study.model(LARGEST)
    alike = _with_either(study, full, "joint")
    once = alike[alike["split"].isin(full["split"]) & alike["settings"].str.contains("joint=False")]
    if once.empty:
        raise NotRun("Not run: the full model with joint=False")
    for kind in KINDS:
        yield study.lead(kind, "in turns against once", full, once)


def _with_either(study: Study, model: pd.DataFrame, name: str) -> pd.DataFrame:
    """The runs of a model on any split, with either value of the setting `name`."""
    runs = variants(study.among, model)
    return runs[without(runs["settings"], name).isin(model["settings"])]


@claim(
    CLAIMS,
    "The joint model beats the lemma rule. (Our question.)",
    "The full model should score higher on both kinds.",
)
def _beats_lemma(study: Study) -> Iterator[Evidence]:
    full, lemma = study.best_full_model(), study.model("lemma")
    for kind in KINDS:
        yield study.lead(kind, "joint against lemma", full, lemma)
