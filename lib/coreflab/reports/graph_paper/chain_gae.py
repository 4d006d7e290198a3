"""chain_gae against the controls and the paper's models, its ablations, and on other splits."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import product

from coreflab.reports.claims import NotRun
from coreflab.reports.cohorts import SCORES_NOTE, Cohort, caveats, cohorts
from coreflab.reports.evidence import TESTS_NOTE, Comparer, p_text
from coreflab.reports.graph_paper.rows import Row, counterpart, main_results, paper_rows
from coreflab.reports.leaderboard import by_split, split_id, split_title
from coreflab.reports.pages import Page, Part
from coreflab.reports.results import CONTROLS, VIEWS, Result, labels
from coreflab.reports.tables import NO_VALUE, NOT_RUN, Cell, Table
from coreflab.tracking import RunRecord

_MODEL = "chain_gae"
_FRACTIONS = (0.05, 0.25, 0.85)
_VIEWS = ("hard", "graph")
_BLANK = Cell("", {})
_INTRODUCTION = (
    "A lead is the score of `chain_gae` minus that of the other model. The settings of `chain_gae` "
    "are its usual ones, or those that a search chose on validation pairs. Its rival is the best "
    "on the test pairs of those that were run, tuned or not, which makes a lead harder to show."
)


def pages(records: Sequence[RunRecord], comparer: Comparer) -> Iterator[Page]:
    """A page for each source of runs. It lies with ECB+, or else with the first corpus."""
    found = [c for c in cohorts(records, "masked") if any(r.model == _MODEL for r in c.results)]
    for is_reference in (True, False):
        of_source = [cohort for cohort in found if cohort.results[0].is_reference == is_reference]
        if of_source:
            main = min(of_source, key=lambda c: (c.corpus != "ecbplus", c.kind != "event"))
            parts = [
                _INTRODUCTION,
                *_main_split(main, comparer),
                *_other_splits(main, of_source, comparer),
            ]
            yield Page(f"{main.folder}/chain_gae", f"chain_gae: {main.title}", parts)


def _lead(ours: Result, rival: Result, view: str, comparer: Comparer) -> tuple[Cell, Cell]:
    """The difference with its interval, and the p-value."""
    try:
        found = comparer.lead([ours], [rival], view)
    except NotRun:
        return Cell(NO_VALUE, {}), _BLANK
    text = f"{100 * found.difference:+.1f} ({100 * found.low:.1f} to {100 * found.high:.1f})"
    fields = {f"{name}_{view}": value for name, value in asdict(found).items()}
    mark = "†" if found.method == "unpaired" else ""
    return Cell(text, fields), Cell(p_text(found.p_value) + mark, {})


def _against_best(row: Row, rivals: list[Result], comparer: Comparer) -> Iterator[dict[str, str]]:
    for view, fraction in product(_VIEWS, _FRACTIONS):
        ours, metric = row.at(fraction, tuned=True) or row.at(fraction), VIEWS[view]
        scored = [r for r in rivals if r.fraction == fraction and r.values(metric)]
        rival = max(scored, key=lambda r: r.mean(metric) or 0, default=Result())
        lead, p_value = _lead(ours, rival, view, comparer)
        yield {
            "View": view,
            "Links known": f"{fraction:.0%}",
            _MODEL: ours.score(metric),
            "Rival": rival.label or NOT_RUN,
            "Its score": rival.score(metric, prefix="rival_"),
            "Lead": lead,
            "p": p_value,
        }


def _main_split(cohort: Cohort, comparer: Comparer) -> Iterator[Part]:
    results = main_results(cohort)
    own_rows = (row for row in paper_rows(cohort) if row.model == _MODEL)
    row = max(own_rows, key=lambda row: len(row.by_fraction))
    for name, title, rivals in (
        ("controls", "the best control", [r for r in results if r.model in CONTROLS]),
        ("paper", "the best of the paper's models", list(filter(counterpart, results))),
    ):
        rows = list(_against_best(row, rivals, comparer))
        notes = [SCORES_NOTE, TESTS_NOTE, *caveats(rivals)]
        yield Table(f"chain_gae_{name}", f"Against {title}, on {cohort.title}", rows, notes)

    variants = [r for r in results if r.model == _MODEL and r.fraction == _FRACTIONS[0]]
    if len(variants) > 1:
        whole = row.at(_FRACTIONS[0]) or row.at(_FRACTIONS[0], tuned=True) or variants[0]
        ranked = [result for split in by_split(variants) for result in split]
        yield _ranking("chain_gae_ablations", "Ablations", whole, ranked, comparer)
    else:
        yield f"Ablations: {NOT_RUN}."


def _other_splits(main: Cohort, of_source: list[Cohort], comparer: Comparer) -> Iterator[Part]:
    """The ranking wherever else chain_gae was run, with whole mentions held out first."""
    on_main = {split_id(result) for result in main_results(main)}
    splits = [split for cohort in of_source for split in by_split(cohort.results)]
    splits = [s for s in splits if split_id(s[0]) not in on_main and _MODEL in {r.model for r in s}]
    for split in sorted(splits, key=lambda s: ("holdout" not in s[0].split, split_title(s[0]))):
        candidates = [result for result in split if result.model == _MODEL]
        ours = min(candidates, key=lambda r: (not r.trials, len(r.own_settings), -r.start_time))
        yield _ranking(f"chain_gae_{split_id(ours)}", "Ranking", ours, split, comparer)
    if not splits:
        yield f"Held-out mentions, other splits and other corpora: {NOT_RUN}."


def _ranking(
    name: str, title: str, ours: Result, ranked: list[Result], comparer: Comparer
) -> Table:
    rows = []
    for label, result in zip(labels(ranked), ranked, strict=True):
        row = result.heading(label)
        del row["Profile"]
        for view in _VIEWS:
            row[view.title()] = result.score(VIEWS[view])
            lead = _lead(ours, result, view, comparer) if result is not ours else (_BLANK, _BLANK)
            row[f"{view.title()} lead"], row[f"{view.title()} p"] = lead
        rows.append(row)
    notes = [f"{SCORES_NOTE} Each lead is that of {ours.label}.", TESTS_NOTE, *caveats(ranked)]
    return Table(name, f"{title}: {split_title(ours)}", rows, notes)
