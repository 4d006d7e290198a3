"""What the departures from Barhom et al. are worth, and what joint inference is worth."""

from collections.abc import Iterator
from dataclasses import asdict

from coreflab.corpus.documents import KINDS, METRIC_PREFIXES, PLURALS, Kind
from coreflab.reports.claims import NotRun
from coreflab.reports.cohorts import Cohort, caveats
from coreflab.reports.embedding_paper.published import ORIGINAL
from coreflab.reports.embedding_paper.rows import (
    Study,
    best_on_dev,
    is_same_model,
    label,
    studies,
    variant,
)
from coreflab.reports.evidence import Comparer
from coreflab.reports.results import Result, assignments
from coreflab.reports.tables import NO_VALUE, NOT_RUN, Cell, Table

ON_DEV = {"score_on": "dev"}
DISJOINT = {"disjoint": "True"}

_DEPARTURES = ("roles", "heads", "encoder_layers", "entity_start", "epochs", "width", "disjoint")
"""The parameters that get a row even without a run."""
_CHANGE_NOTE = (
    "CoNLL F1 in percent on the dev topics, which also chose each run's epochs and thresholds. A "
    "change is the row minus the first row, with its 95% interval, paired over topics. With one "
    "seed, the interval does not cover the luck of the seed."
)
_CHOSEN_NOTE = (
    "CoNLL F1 in percent on the test topics, mean ± standard deviation over seeds. A change is the "
    "row minus the first row, with its 95% interval, which covers the topics and the seeds."
)
_RESOLVER_NOTE = (
    "The resolver that gives the entities' starting chains was trained on ECB+'s training topics "
    "and tuned on dev, so its rows may flatter it."
)
_DISJOINT_NOTE = (
    "The Disjoint model has neither role vectors nor role agreements. A lead is the joint model's "
    "CoNLL F1 minus the Disjoint model's, with its 95% interval, paired over topics. Barhom et al. "
    "report leads of 1.0 and 1.2 on the test topics (read second-hand)."
)


def tables(cohort: Cohort, comparer: Comparer) -> Iterator[Table]:
    """The changes on dev, then those that a study took up, and then the Disjoint model."""
    joint = [result for result in cohort.results if result.model == "joint"]
    on_dev = [result for result in joint if result.settings == ON_DEV]
    unchanged = [result for result in on_dev if variant(cohort, result, ON_DEV) is result]
    for number, base in enumerate(unchanged, start=1):
        if changed := _changed(cohort, base):
            name = "embeddings_departures" if number == 1 else f"embeddings_departures_{number}"
            yield _changes_table(name, cohort, base, changed, comparer)
    for study in studies(cohort):
        yield from _chosen_table(study, comparer)
    if disjoint := [result for result in joint if _has(result, DISJOINT)]:
        yield _disjoint_table(cohort, disjoint, comparer)


def _has(result: Result, settings: dict[str, str]) -> bool:
    """Whether a result on all the topics has these settings, whatever others it has."""
    return settings.items() <= result.settings.items() and "topic_limit" not in result.settings


def _changed(cohort: Cohort, base: Result) -> list[Result]:
    """The newest result of each change to `base`, single changes first."""
    changed = [
        result
        for result in cohort.results
        if is_same_model(result, base)
        and _has(result, ON_DEV)
        and result.settings != ON_DEV
        and variant(cohort, base, result.settings) is result
    ]
    return sorted(changed, key=lambda result: (len(result.settings), result.start_time))


def _changes_table(
    name: str, cohort: Cohort, base: Result, changed: list[Result], comparer: Comparer
) -> Table:
    rows = [_row(result, base, comparer) for result in (base, *changed)]
    tried = {parameter for result in changed for parameter in result.settings}
    untried = [parameter for parameter in _DEPARTURES if parameter not in tried]
    rows += [_row(Result(), base, comparer) | {"Change": parameter} for parameter in untried]
    notes = [_CHANGE_NOTE, *_seed_note(variant(cohort, base, {})), *_resolver_note(changed)]
    title = f"Changes to {label(base)}, profile {base.profile}, on dev"
    return Table(name, title, rows, [*notes, *caveats([base])])


def _chosen_table(study: Study, comparer: Comparer) -> Iterator[Table]:
    """The study's full model, and any that is better on dev, against the usual settings."""
    chosen = study.row("", ORIGINAL).result
    if chosen and chosen.settings and (base := variant(study.cohort, chosen, {})):
        shown = [base, chosen]
        if (best := best_on_dev(study.cohort, chosen)) not in shown:
            shown.append(best)
        rows = [_row(result, base, comparer) for result in shown]
        title = f"The chosen changes to {label(base)}, profile {base.profile}, on test"
        notes = [_CHOSEN_NOTE, *_resolver_note([chosen]), *caveats([base])]
        yield Table(f"embeddings_{study.name}_changes", title, rows, notes)


def _row(result: Result, base: Result, comparer: Comparer) -> dict[str, str]:
    cells = {"Change": _changes(result.settings) or "none", "Seeds": str(len(result.runs))}
    for kind, prefix in METRIC_PREFIXES.items():
        cells[PLURALS[kind]] = result.score(f"{prefix}conll_f1")
        cells[f"{PLURALS[kind]}, change"] = (
            Cell("", {}) if result is base else _lead(result, base, kind, comparer)
        )
    return cells | {"Train CPU s": result.cell("train_cpu_seconds", ",.0f")}


def _resolver_note(results: list[Result]) -> Iterator[str]:
    if any(result.settings.get("entity_start") == "resolver" for result in results):
        yield _RESOLVER_NOTE


def _seed_note(tested: Result) -> Iterator[str]:
    """The runs that were scored on the test topics logged their dev scores too."""
    events, entities = (tested.deviation(f"{kind}_dev_score") for kind in KINDS)
    if events is not None and entities is not None:
        yield (
            f"Over {len(tested.runs)} seeds, the dev scores of the unchanged model have a standard "
            f"deviation of {100 * events:.1f} on events and {100 * entities:.1f} on entities."
        )


def _disjoint_table(cohort: Cohort, disjoint: list[Result], comparer: Comparer) -> Table:
    rows = []
    for result in disjoint:
        settings = {name: value for name, value in result.settings.items() if name not in DISJOINT}
        joint = variant(cohort, result, settings)
        row: dict[str, str] = {
            "Model": label(result),
            "Settings": _changes(settings) or "usual",
            "Scored on": result.params.get("score_on", "test"),
            "Seeds": str(len(result.runs)),
        }
        leads = {f"Lead, {PLURALS[k].lower()}": _lead(joint, result, k, comparer) for k in KINDS}
        rows.append(row | leads)
    if all(row["Scored on"] != "test" for row in rows):
        untested = {f"Lead, {PLURALS[kind].lower()}": Cell(NOT_RUN, {}) for kind in KINDS}
        rows.append(rows[-1] | {"Scored on": "test", "Seeds": "0", **untested})
    title = "The joint model against the Disjoint model"
    return Table("embeddings_disjoint", title, rows, [_DISJOINT_NOTE])


def _changes(settings: dict[str, str]) -> str:
    changes = {name: value for name, value in settings.items() if name not in ON_DEV}
    return ", ".join(assignments(changes))


def _lead(ours: Result, rival: Result, kind: Kind, comparer: Comparer) -> Cell:
    if not ours or not rival:
        return Cell(NOT_RUN, {})
    if not comparer.is_paired([ours, rival], kind):
        return Cell(NO_VALUE, {})
    try:
        found = comparer.lead([ours], [rival], kind)
    except NotRun:
        return Cell(NO_VALUE, {})
    text = f"{100 * found.difference:+.1f} ({100 * found.low:+.1f} to {100 * found.high:+.1f})"
    return Cell(text, {f"{kind}_{name}": value for name, value in asdict(found).items()})
