"""The paper's sizes, and its two models that need no pretrained embedding, beside our own."""

from coreflab.reports.cohorts import Cohort, caveats
from coreflab.reports.embedding_paper import published
from coreflab.reports.embedding_paper.published import ACROSS, CHAR, NO_EMBEDDING, ORIGINAL, Model
from coreflab.reports.embedding_paper.rows import loaded, newest
from coreflab.reports.published import ECB_PLUS, POUMAY
from coreflab.reports.results import Result, assignments
from coreflab.reports.tables import NO_VALUE, NOT_RUN, Cell, Table

_AS_THE_AUTHORS = {"roles": "parse", "heads": "parse", "entity_start": "resolver"}
_NOTES = (
    "CoNLL F1 in percent on the test topics. The interval covers the choice of topics, and not the "
    f"seed. Our rows have the paper profile, with {', '.join(assignments(_AS_THE_AUTHORS))}. A row "
    "that departs from those settings says how.",
    "The best epoch is the later of the two scorers' best ones, and training goes on until its "
    "patience runs out. The paper does not say which of the two counts it gives, and its text "
    "gives no score for the model without embeddings.",
)


def tables(cohort: Cohort) -> list[Table]:
    return [_replications(cohort), _sizes()]


def _replications(cohort: Cohort) -> Table:
    characters, nothing = _results(cohort, CHAR), _results(cohort, NO_EMBEDDING)
    score, epochs = ECB_PLUS[POUMAY]["Events"], published.CHAR_EPOCHS
    theirs = {
        "Model": CHAR.label,
        "Source": "published",
        "Events": Cell(f"{score}", {"conll_f1": round(score / 100, 4)}),
        "Best epoch": Cell(f"{epochs}", {"epochs_to_converge": epochs}),
    }
    rows = [_row(CHAR, result) for result in characters]
    rows += [theirs, *(_row(NO_EMBEDDING, result) for result in nothing)]
    title = "The models that need no pretrained word embedding, at full width"
    return Table("embeddings_replication", title, rows, [*_NOTES, *caveats(characters + nothing)])


def _results(cohort: Cohort, model: Model) -> list[Result]:
    """The model as the authors ran it, which may have no run, and then with other settings."""
    tested = [
        result
        for result in cohort.results
        if result.model == "joint"
        and result.profile == "paper"
        and loaded(result) == model
        and {"score_on", "topic_limit", "width"}.isdisjoint(result.settings)
    ]
    exact = newest([result for result in tested if not _departures(result)])
    return [exact, *(result for result in tested if _departures(result))]


def _departures(result: Result) -> dict[str, str]:
    """The settings in which a result differs from the authors'."""
    settings = {name: result.params.get(name, "default") for name in _AS_THE_AUTHORS}
    settings |= result.settings
    return {name: value for name, value in settings.items() if _AS_THE_AUTHORS.get(name) != value}


def _row(model: Model, result: Result) -> dict[str, str]:
    bounds = ("conll_f1_low", "conll_f1_high")
    interval = " to ".join(map(result.text, bounds)) if result else NOT_RUN
    departures = assignments(_departures(result)) if result else []
    return {
        "Model": ", ".join([model.label, *departures]),
        "Source": "ours",
        "Seeds": str(len(result.runs)),
        "Events": result.score("conll_f1"),
        "95% interval": Cell(interval, {name: result.mean(name) for name in bounds}),
        "Entities": result.score("entity_conll_f1"),
        "Best epoch": result.cell("epochs_to_converge", ".3g"),
        "Epochs run": result.cell("epochs_run", ".3g"),
        "Train CPU s": result.cell("train_cpu_seconds", ",.0f"),
    }


def _sizes() -> Table:
    rows = []
    for name, model in ACROSS.items():
        share, theirs = model.size / ORIGINAL.size, published.SHARES_OF_SIZE.get(model)
        rows.append(
            {
                "Model": name,
                "Embeddings": model.label,
                "Inputs": Cell(f"{model.inputs:,}", {"inputs": model.inputs}),
                "Weights": Cell(f"{model.size:,}", {"scorer_parameters": model.size}),
                "Share": Cell(f"{share:.3%}", {"share": share}),
                "Published": Cell(
                    f"{theirs:.1%}" if theirs else NO_VALUE, {"published_share": theirs}
                ),
            }
        )
    note = (
        "The weights and biases of one scorer's three layers, whose hidden width is half the "
        "inputs. They follow from the embeddings' widths, and need no run."
    )
    return Table("embeddings_sizes", "Sizes at full width", rows, [note])
