"""Table 1, and the table of runs whose settings depart from it."""

from coreflab.reports.graph_paper import published
from coreflab.reports.graph_paper.rows import VIEWS, VIEWS_NOTE, Row, caveats, varied_results
from coreflab.reports.results import Cohort, Result, labels
from coreflab.reports.tables import NOT_RUN, Table

_COSTS = {
    "Train s": ("train_seconds", ",.1f"),
    "Train CPU s": ("train_cpu_seconds", ",.1f"),
    "Inference s": ("inference_seconds", ",.3f"),
    "Parameters": ("trainable_parameters", ",.0f"),
    "Size MB": ("model_mb", ",.3f"),
    "Peak RAM MB": ("peak_ram_mb", ",.0f"),
}
_PUBLISHED = ("conll_f1", "train_seconds", "inference_seconds", "parameters", "model_mb")


def _score_cells(result: Result) -> dict[str, str]:
    cells = {"Profile": result.params["profile"], "Seeds": str(len(result.runs))}
    for view, metric in VIEWS.items():
        cells[f"F1 {view}"] = result.cell(metric, spread=True) if result.values(metric) else NOT_RUN
    return cells


def _numbers(result: Result) -> dict[str, object]:
    names = ("corpus", "protocol", "profile", "train_fraction", "split_fingerprint")
    numbers: dict[str, object] = {name: result.params.get(name) for name in names}
    numbers |= {"seeds": len(result.runs), "machines": "; ".join(result.machines)}
    for metric in VIEWS.values():
        numbers |= {metric: result.mean(metric), f"{metric}_sd": result.deviation(metric)}
    return numbers | {metric: result.mean(metric) for metric, _ in _COSTS.values()}


def table1(cohort: Cohort, rows: list[Row]) -> Table:
    """Scores and costs with 85% of the links known, the published figures beside them."""
    empty = dict.fromkeys(["Profile", "Seeds", *(f"F1 {view}" for view in VIEWS), *_COSTS], "")
    results = [row.result for row in rows if row.result]
    machines = list(dict.fromkeys(name for result in results for name in result.machines))
    if len(machines) > 1:
        empty["Machine"] = ""
    shown, data = [], []
    for row in rows:
        cells = {"Model": row.label, **empty, "Seeds": "0"}
        cells |= {f"F1 {view}": NOT_RUN for view in VIEWS}
        numbers: dict[str, object] = {"model": row.label, "status": NOT_RUN}
        if row.result:
            cells |= _score_cells(row.result)
            cells |= {column: row.result.cell(*how) for column, how in _COSTS.items()}
            numbers |= {"status": "run", **_numbers(row.result)}
            if len(machines) > 1:
                used = sorted(machines.index(name) + 1 for name in row.result.machines)
                cells["Machine"] = ", ".join(map(str, used))
        if row.published:
            f1, *costs = row.published.table1
            cells["Published model (ENCORE)"] = row.published.name
            cells["Published F1"] = f1
            cells["Published train s / inference s / parameters / MB"] = " / ".join(costs)
            numbers["published_encore_model"] = row.published.name
            figures = zip(_PUBLISHED, row.published.table1, strict=True)
            numbers |= {f"published_encore_{name}": figure for name, figure in figures}
        shown.append(cells)
        data.append(numbers)

    notes = [
        f"{VIEWS_NOTE} Mean ± standard deviation over seeds.",
        "The rows from closure to propagated are controls: they are not trained, and no seed "
        "changes them.",
        *caveats(rows),
        "Times leave out feature extraction; inference is over the random view's test pairs. "
        "Other work on the machine lengthens the seconds, and far less the CPU seconds. RAM is "
        "the whole process's, libraries included.",
        *[_machines_note(machines)] * (len(machines) > 1),
        *[published.NOTE] * any(row.published for row in rows),
        *_split_notes(results),
        *cohort.notes(results),
    ]
    return Table("table1", f"Table 1: scores and costs on {cohort.title}", shown, notes, data)


def _machines_note(machines: list[str]) -> str:
    named = "".join(f" Machine {n}: {name}." for n, name in enumerate(machines, start=1))
    return f"Times compare only on one machine, and a row with several averages them.{named}"


def _split_notes(results: list[Result]) -> list[str]:
    splits = {result.params.get("split_fingerprint"): result for result in results}
    return [
        f"Split {fingerprint}: {result.cell('mentions', ',.0f')} mentions, with "
        f"{result.cell('train_links', ',.0f')} training, "
        f"{result.cell('validation_links', ',.0f')} validation and "
        f"{result.cell('test_links', ',.0f')} test links."
        for fingerprint, result in splits.items()
    ]


def variations(cohort: Cohort) -> Table | None:
    """Every result that the other tables leave out, beside that model's main result."""
    varied = {(r.name, r.params["train_fraction"]) for r in varied_results(cohort)}
    results = [r for r in cohort.results if (r.name, r.params["train_fraction"]) in varied]
    if not results:
        return None
    rows, data = [], []
    for fraction in sorted({float(result.params["train_fraction"]) for result in results}):
        at_fraction = sorted(
            (result for result in results if float(result.params["train_fraction"]) == fraction),
            key=lambda r: (int(r.params["split_seed"]), r.name, sorted(r.settings.items())),
        )
        for label, result in zip(labels(at_fraction), at_fraction, strict=True):
            rows.append({"Links known": f"{fraction:.0%}", "Model": label, **_score_cells(result)})
            data.append({"model": label, **_numbers(result)})
    notes = [
        f"{VIEWS_NOTE} Mean ± standard deviation over seeds.",
        "A label names each setting that is not the default. Rows with different values of "
        "split_seed have different test pairs.",
        *cohort.notes(results),
    ]
    return Table("variations", f"Other settings on {cohort.title}", rows, notes, data)
