"""`coreflab score` and `coreflab compare`."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coreflab.cli.corpus import FormatOption, KindChoice, ScopeOption
from coreflab.cli.terminal import print_grid
from coreflab.errors import CoreflabWarning

if TYPE_CHECKING:
    from coreflab.evaluation.metrics import Scores
    from coreflab.evaluation.responses.scoring import Comparison


class UnitChoice(StrEnum):
    topics = "topics"
    chains = "chains"


class MatchChoice(StrEnum):
    exact = "exact"
    head = "head"


KeyArgument = Annotated[Path, typer.Argument(help="The gold chains: a file, a folder or a zip.")]
ResponseArgument = Annotated[Path, typer.Argument(help="Predicted chains, in any format.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, from 0 to 1.")]
NoSingletonsOption = Annotated[
    bool, typer.Option("--no-singletons", help="Remove chains of one mention from every file.")
]
KindOption = Annotated[
    KindChoice | None,
    typer.Option(help="Score only this kind. Mentions whose file gives no kind are of this kind."),
]
SplitOption = Annotated[str | None, typer.Option(help="Score only this split of the key.")]
MatchOption = Annotated[
    MatchChoice,
    typer.Option(help="Match mentions by all their words, or by their head word as CorefUD does."),
]

_METRICS = {
    "muc": "MUC",
    "bcub": "B-cubed",
    "ceafe": "CEAF-e",
    "ceafm": "CEAF-m",
    "blanc": "BLANC",
    "lea": "LEA",
}


def _values(**options: StrEnum | None) -> dict[str, Any]:
    return {name: choice.value if choice else None for name, choice in options.items()}


@contextmanager
def _noting_warnings() -> Iterator[list[str]]:
    """Collect our warnings, and show them as usual. Whoever reads the JSON sees no stderr."""
    noted, show = [], warnings.showwarning

    def note_and_show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if issubclass(category, CoreflabWarning):
            noted.append(str(message))
        show(message, category, *place)

    with warnings.catch_warnings():
        warnings.showwarning = note_and_show  # type: ignore[assignment]
        yield noted


def _percent(score: float) -> str:
    return f"{100 * score:.2f}"


def _print_scores(title: str, scores: "Scores") -> None:
    lines = [[title, "Recall", "Precision", "F1"]]
    for metric, name in _METRICS.items():
        one = getattr(scores, metric)
        lines.append([name, _percent(one.recall), _percent(one.precision), _percent(one.f1)])
    lines.append(["CoNLL F1", "", "", _percent(scores.conll_f1)])
    print_grid(lines, numeric=[False, True, True, True])


def _print_comparison(found: "Comparison") -> None:
    sides, test = (found.first, found.second), found.test
    lines = [["F1", "First", "Second"]]
    for metric, name in _METRICS.items():
        lines.append([name, *(_percent(getattr(side, metric).f1) for side in sides)])
    lines.append(["CoNLL F1", *(_percent(side.conll_f1) for side in sides)])
    intervals = (found.first_interval, found.second_interval)
    lines.append(["95% interval", *(f"{100 * i.low:.1f}-{100 * i.high:.1f}" for i in intervals)])
    print_grid(lines, numeric=[False, True, True])
    units = "topics" if test.unit == "topics" else "groups of chains"
    print(
        f"\nFirst minus second: {100 * test.difference:+.2f} CoNLL F1, p = {test.p_value:.4f} "
        f"(two-sided paired test on {test.units:,} {units})"
    )


def score(
    key: KeyArgument,
    response: ResponseArgument,
    as_json: JsonOption = False,
    no_singletons: NoSingletonsOption = False,
    kind: KindOption = None,
    split: SplitOption = None,
    format: FormatOption = None,
    chain_scope: ScopeOption = None,
    match: MatchOption = MatchChoice.exact,
) -> None:
    """Score a response: MUC, B-cubed, CEAF-e, CEAF-m, BLANC, LEA and CoNLL F1.

    The JSON has conll_f1, and recall, precision and f1 under muc, bcub, ceafe, ceafm, blanc, lea.

    If both files hold both kinds, it has the same under event and entity. It lists the warnings.
    """
    from coreflab.evaluation.responses.scoring import score_response

    choices = _values(kind=kind, chain_scope=chain_scope, match=match)
    with _noting_warnings() as noted:
        found = score_response(
            key, response, singletons=not no_singletons, split=split, format=format, **choices
        )
    if as_json:
        print(json.dumps(found.as_dict() | {"warnings": noted}, indent=2))
        return
    titles = {"event": "Events", "entity": "Entities"}
    for one_kind, scores in found.by_kind.items():
        _print_scores(titles[one_kind], scores)
        print()
    _print_scores("Both together" if found.by_kind else "", found.overall)


def compare(
    key: KeyArgument,
    first: ResponseArgument,
    second: ResponseArgument,
    as_json: JsonOption = False,
    unit: Annotated[
        UnitChoice | None,
        typer.Option(help="What to resample; else topics if the key has six or more, or chains."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the resampling.")] = 0,
    no_singletons: NoSingletonsOption = False,
    kind: KindOption = None,
    split: SplitOption = None,
    format: FormatOption = None,
    chain_scope: ScopeOption = None,
    match: MatchOption = MatchChoice.exact,
) -> None:
    """Score two responses with confidence intervals, and test whether they differ.

    The JSON has first and second, each as from score, with the low and high of its interval.

    It also has difference, p_value, the unit that was resampled, the number of units, and warnings.
    """
    from coreflab.evaluation.responses.scoring import compare_responses

    choices = _values(unit=unit, kind=kind, chain_scope=chain_scope, match=match)
    with _noting_warnings() as noted:
        found = compare_responses(
            key,
            first,
            second,
            seed=seed,
            singletons=not no_singletons,
            split=split,
            format=format,
            **choices,
        )
    if as_json:
        print(json.dumps(found.as_dict() | {"warnings": noted}, indent=2))
    else:
        _print_comparison(found)
