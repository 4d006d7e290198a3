"""`coreflab score` and `coreflab compare`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coreflab.cli.corpus import FormatOption, KindChoice, ScopeOption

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
    return {name: choice and choice.value for name, choice in options.items()}


def _row(name: str, *cells: str | float) -> str:
    texts = (cell if isinstance(cell, str) else f"{100 * cell:.2f}" for cell in cells)
    return f"{name:<14}" + "".join(f"{text:>13}" for text in texts)


def _score_table(title: str, scores: "Scores") -> str:
    numbers = scores.as_dict()
    rows = [_row(name, *numbers[metric].values()) for metric, name in _METRICS.items()]
    header = _row(title, "Recall", "Precision", "F1")
    return "\n".join([header, *rows, _row("CoNLL F1", "", "", scores.conll_f1)])


def _comparison_table(found: "Comparison") -> str:
    first, second, test = found.first.as_dict(), found.second.as_dict(), found.test
    bounds = (found.first_interval, found.second_interval)
    return "\n".join(
        [
            _row("F1", "First", "Second"),
            *(_row(name, first[m]["f1"], second[m]["f1"]) for m, name in _METRICS.items()),
            _row("CoNLL F1", found.first.conll_f1, found.second.conll_f1),
            _row("95% interval", *(f"{100 * low:.1f}-{100 * high:.1f}" for low, high in bounds)),
            f"\nFirst minus second: {100 * test.difference:+.2f} CoNLL F1, p = {test.p_value:.4f} "
            f"(two-sided paired test on {test.units:,} "
            f"{'topics' if test.unit == 'topics' else 'groups of chains'})",
        ]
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
    """Score a response: MUC, B-cubed, CEAF-e, CEAF-m, BLANC, LEA and CoNLL F1."""
    from coreflab.evaluation.responses.scoring import score_response

    choices = _values(kind=kind, chain_scope=chain_scope, match=match)
    found = score_response(
        key, response, singletons=not no_singletons, split=split, format=format, **choices
    )
    if as_json:
        print(json.dumps(found.as_dict(), indent=2))
        return
    titles = {"event": "Events", "entity": "Entities"}
    for one_kind, scores in found.by_kind.items():
        print(_score_table(titles[one_kind], scores), end="\n\n")
    print(_score_table("Both together" if found.by_kind else "", found.overall))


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
    """Score two responses with confidence intervals, and test whether they differ."""
    from coreflab.evaluation.responses.scoring import compare_responses

    choices = _values(unit=unit, kind=kind, chain_scope=chain_scope, match=match)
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
    print(json.dumps(found.as_dict(), indent=2) if as_json else _comparison_table(found))
