"""The rows that this paper's tables share: the controls, the paper's 15 models, and chain_gae."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.cohorts import Cohort, caveats
from coreflab.reports.graph_paper.published import ENCODERS, PUBLISHED, Published
from coreflab.reports.results import CONTROLS, MODELS, Result, assignments, model_name

_ALONG_CURVE = ("seed", "train_fraction", "split_fingerprint")


@dataclass(frozen=True)
class Row:
    """A model, with a result for each share of links that it was run on, and tuned on."""

    label: str
    model: str
    published: Published | None = None
    profile: str = ""
    by_fraction: dict[float, Result] = field(default_factory=dict)
    tuned: dict[float, Result] = field(default_factory=dict)

    def at(self, fraction: float = TRAIN_FRACTION, *, tuned: bool = False) -> Result:
        return (self.tuned if tuned else self.by_fraction).get(fraction, Result())

    def heading(self, fraction: float = TRAIN_FRACTION) -> dict[str, str]:
        return self.at(fraction).heading(self.label, self.profile)


def counterpart(result: Result) -> Published | None:
    """The paper's model that this one is, or stands in for."""
    encoder = result.params.get("encoder", "").rpartition("/")[2]
    identity = result.model, result.params.get("variant") or result.params.get("layers", "")
    matches = (p for p in PUBLISHED if (p.model, p.detail) == identity)
    return next((p for p in matches if encoder in ENCODERS[p.encoder]), None)


def _test_pairs(result: Result) -> tuple[str, ...]:
    """What decides them inside a cohort. They are the same at every share of links."""
    departures = result.split.items()
    return tuple(assignments({k: v for k, v in departures if k not in ("train_fraction", "kind")}))


def main_results(cohort: Cohort) -> list[Result]:
    """The results on the split with the most models, if possible one that holds out links."""
    splits = defaultdict(list)
    for result in cohort.results:
        splits[_test_pairs(result)].append(result)

    def preference(departures: tuple[str, ...]) -> tuple[object, ...]:
        holds_out_mentions = "holdout=mentions" in departures
        models = {result.name for result in splits[departures]}
        return holds_out_mentions, -len(models), len(departures), departures

    return splits[min(splits, key=preference)]


def _row(results: list[Result]) -> Row:
    """One model's row. It has the usual settings, or failing those the ones that were run most."""
    curves: dict[object, dict[float, Result]] = defaultdict(dict)
    tuned = {}
    for result in sorted(results, key=lambda result: result.start_time):
        if result.trials:
            tuned[result.fraction] = result
        if result.trials == 0 or not result.own_settings:
            settings = {k: v for k, v in result.params.items() if k not in _ALONG_CURVE}
            curves[frozenset(settings.items())][result.fraction] = result

    def preference(curve: dict[float, Result]) -> tuple[object, ...]:
        some = curve[max(curve)]
        return not some.own_settings, some.version, len(curve), some.start_time

    usual = max(curves.values(), key=preference, default={})
    some = usual[max(usual)] if usual else results[0]
    label = ", ".join([some.name, *assignments(some.own_settings if usual else {})])
    return Row(label, some.model, counterpart(some), some.profile, usual, tuned)


def paper_rows(cohort: Cohort) -> list[Row]:
    """A row for each model on the main split. The leaderboard has all the other results.

    Where the paper's encoders or their counterparts are in use, its models that were not run get
    empty rows.
    """
    by_model = defaultdict(list)
    for result in main_results(cohort):
        by_model[result.name, result.profile].append(result)
    rows = [_row(results) for results in by_model.values()]

    present = {row.published for row in rows}
    is_papers_corpus = cohort.corpus.lower() in ("ecbplus", "encore")
    if is_papers_corpus or any(p and p.encoder != "NoFeatures" for p in present):
        is_dutch = cohort.results[0].params.get("language") == "nl"
        for p in PUBLISHED:
            if p not in present:
                english, dutch = ENCODERS[p.encoder]
                label = model_name(p.model, dutch if is_dutch else english, p.detail)
                rows.append(Row(label, p.model, p))
    models = {row.model for row in rows}
    rows += [Row(name, name) for name in (*CONTROLS, "chain_gae") if name not in models]

    def table_order(row: Row) -> tuple[int, int, str]:
        in_paper = PUBLISHED.index(row.published) if row.published else len(PUBLISHED)
        return MODELS.index(row.model), in_paper, row.label

    return sorted(rows, key=table_order)


def row_notes(rows: Iterable[Row]) -> list[str]:
    """The caveats of these rows, and their split if it is not the usual one."""
    results = [result for row in rows for result in (row.by_fraction | row.tuned).values()]
    split = _test_pairs(results[0]) if results else ()
    return [f"The split has {', '.join(split)}.", *caveats(results)] if split else caveats(results)


def budget_note(rows: list[Row]) -> str:
    """How much tuning each family had. The trials are counted in the store."""
    sentences = []
    for family, models in (("graph", ("gae", "vgae")), ("mention-pair", ("mention_pair",))):
        trials = sorted(
            {r.trials for row in rows if row.model in models for r in row.tuned.values()}
        )
        if trials:
            count = " or ".join(map(str, trials))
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
