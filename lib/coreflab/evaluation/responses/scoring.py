"""From a key and its responses to scores, intervals and paired tests."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from coreflab.arrays import Indices, dense_ranks
from coreflab.corpus import ChainScope, Corpus, Kind
from coreflab.corpus.documents import KINDS
from coreflab.corpus.files import inspect_corpus
from coreflab.corpus.io.problems import quote
from coreflab.errors import CoreflabError, check_choice, warn
from coreflab.evaluation.metrics import Scores, score_overlap
from coreflab.evaluation.overlap import ABSENT, Overlap, warn_of_mismatches
from coreflab.evaluation.responses.alignment import Labels, Match, Side, align, first_repeat, label
from coreflab.evaluation.responses.placed import Placed
from coreflab.evaluation.significance import (
    MIN_TOPICS,
    Interval,
    PairedTest,
    Unit,
    bootstrap,
    randomise,
)

Source = str | Path | Corpus

_FORMATS_WITHOUT_GAPS = ("conll", "jsonlines")


@dataclass(frozen=True, slots=True)
class ResponseScores:
    """The scores on all mentions, and on each kind where key and response both hold both."""

    overall: Scores
    by_kind: dict[Kind, Scores]

    def as_dict(self) -> dict[str, Any]:
        """What `coreflab score --json` prints, beside the warnings."""
        by_kind = {str(kind): scores.as_dict() for kind, scores in self.by_kind.items()}
        return self.overall.as_dict() | by_kind


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two responses to one key. The 95% intervals and the test are on CoNLL F1."""

    first: Scores
    second: Scores
    first_interval: Interval
    second_interval: Interval
    test: PairedTest

    def as_dict(self) -> dict[str, Any]:
        """What `coreflab compare --json` prints, beside the warnings."""
        return {
            "first": self.first.as_dict() | {"interval": self.first_interval._asdict()},
            "second": self.second.as_dict() | {"interval": self.second_interval._asdict()},
            **asdict(self.test),
        }


def score_response(
    key: Source,
    response: Source,
    *,
    singletons: bool = True,
    split: str | None = None,
    format: str | None = None,
    kind: Kind | None = None,
    chain_scope: ChainScope | None = None,
    match: Match = "exact",
) -> ResponseScores:
    """Score a response against a key; each is a corpus, or a path in any format.

    `split` keeps one split of the key. `kind` keeps one kind of mention, and is the kind of those
    whose file gives none. `format` and `chain_scope` are as for `read_corpus`, on both files.
    With `match="head"`, mentions with the same head word are the same. A file that holds both gold
    and predicted chains gives the gold ones as the key, and the predicted ones as the response.
    """
    aligned = _Aligned(
        key, {"response": response}, split, format, kind, chain_scope, match, singletons
    )

    def scores(labels: Labels) -> Scores:
        overlap = Overlap.of(*labels.chains, singletons=singletons)
        return score_overlap(overlap, scopes=aligned.scopes(labels, overlap))

    by_kind = {}
    if all(_kinds(side) == set(KINDS) for side in aligned.mentions):
        for one_kind in KINDS:
            labels, _ = label([_only(one_kind, side) for side in aligned.mentions])
            by_kind[one_kind] = scores(labels)
    return ResponseScores(scores(aligned.labels), by_kind)


def compare_responses(
    key: Source,
    first: Source,
    second: Source,
    *,
    unit: Unit | None = None,
    seed: int = 0,
    singletons: bool = True,
    split: str | None = None,
    format: str | None = None,
    kind: Kind | None = None,
    chain_scope: ChainScope | None = None,
    match: Match = "exact",
) -> Comparison:
    """Score two responses, each with an interval, and test their difference.

    `unit` is what to resample: by default the key's topics if it has at least `MIN_TOPICS`, and
    otherwise chains. The other options are those of `score_response`.
    """
    if unit not in (None, "topics", "chains"):
        raise CoreflabError(f"The unit {unit!r} is not one of topics, chains.")
    responses = {"first response": first, "second response": second}
    aligned = _Aligned(key, responses, split, format, kind, chain_scope, match, singletons)
    topics = None if unit == "chains" else aligned.topics(required=unit == "topics")
    key_chains, *others = aligned.labels.chains
    one, other = (Overlap.of(key_chains, chains, singletons=singletons) for chains in others)
    return Comparison(
        score_overlap(one, scopes=aligned.scopes(aligned.labels, one)),
        score_overlap(other, scopes=aligned.scopes(aligned.labels, other, response=2)),
        bootstrap(one, topics, seed=seed),
        bootstrap(other, topics, seed=seed),
        randomise(one, other, topics, seed=seed),
    )


class _Aligned:
    """A key and its responses, read and aligned, with every mismatch reported once."""

    def __init__(
        self,
        key: Source,
        responses: dict[str, Source],
        split: str | None,
        format: str | None,
        kind: Kind | None,
        chain_scope: ChainScope | None,
        match: Match,
        singletons: bool,
    ) -> None:
        check_choice("match", match, Match)
        if kind not in (None, *KINDS):
            raise CoreflabError(f"The kind {kind!r} is not one of {', '.join(KINDS)}.")
        sides = [
            _read(role, source, format, kind, chain_scope)
            for role, source in {"key": key, **responses}.items()
        ]
        if split is not None:
            sides = _keep_split(sides, split)
        self.sides = sides
        self.mentions = align(
            *(side.only(kind) for side in sides), match=match, singletons=singletons
        )
        self.labels, repeats = label(self.mentions)
        self._warn_of_repeats(repeats)
        no_repeats = [0] * len(sides)  # they were just reported, with an example
        warn_of_mismatches([side.name for side in sides], self.labels.chains, no_repeats)
        if not self.mentions[0]:
            warn(
                f"The {sides[0].name} has no labelled {kind or 'event or entity'} mention to score."
            )
        self._warn_of_kinds()
        if chain_scope is None:
            self._warn_of_scopes()

    def scopes(self, labels: Labels, overlap: Overlap, *, response: int = 1) -> Indices | None:
        """Each mention's document, if the key and a response are within-document coreference."""
        crossing = any(_crosses(c, labels.documents) for c in (overlap.key, overlap.response))
        local = any(self.sides[side].chain_scope == "document" for side in (0, response))
        return labels.documents if local and not crossing else None

    def topics(self, *, required: bool) -> Indices | None:
        """Each mention's topic, if there are enough to resample or they are `required`."""
        key = self.sides[0]
        names = [key.documents[number].topic for number in self.labels.documents]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        if required and (None in numbers or len(numbers) < 2):
            raise CoreflabError(
                f"Cannot resample topics: the {key.name} must give a topic for every document, "
                "and have two or more. Add them, or use --unit chains."
            )
        if len(numbers) < MIN_TOPICS and required:
            warn(
                f"With {len(numbers)} topics no difference can reach p < 0.05; that takes "
                f"{MIN_TOPICS}. Use --unit chains."
            )
        elif len(numbers) < MIN_TOPICS or None in numbers:
            return None
        return np.array([numbers[name] for name in names])

    def _warn_of_repeats(self, repeats: Sequence[int]) -> None:
        for side, mentions, count in zip(self.sides, self.mentions, repeats, strict=True):
            if count and (first := first_repeat(mentions)):
                document = self.sides[0].documents[first.document]
                warn(
                    f"The {side.name} has {count} repeated mention(s), first {quote(first.words)} "
                    f"in the document {quote(document.id)}; each counts in its first chain."
                )

    def _warn_of_kinds(self) -> None:
        key, *responses = self.labels.chains
        for side, mentions, chains in zip(
            self.sides[1:], self.mentions[1:], responses, strict=True
        ):
            kind_counts = {len(_kinds(self.mentions[0])), len(_kinds(mentions))}
            mentions_differ = ((key == ABSENT) != (chains == ABSENT)).any()
            if kind_counts == {1, 2} and mentions_differ:
                warn(
                    f"Only one of the key and the {side.name} holds both events and entities, and "
                    "all are scored together. To score one kind, use --kind event or --kind entity."
                )

    def _warn_of_scopes(self) -> None:
        if any(_crosses(chains, self.labels.documents) for chains in self.labels.chains):
            for side in self.sides:
                if side.chain_scope == "document":
                    warn(
                        f"By its format, the chain ids of the {side.name} hold inside one "
                        "document, but another file's chains cross documents. If its ids hold "
                        "across documents too, use --chain-scope corpus."
                    )


def _read(
    role: str, source: Source, format: str | None, kind: Kind | None, scope: ChainScope | None
) -> Side:
    if isinstance(source, Corpus):
        return Side(f"{role} {source.name}", source.documents)
    found = inspect_corpus(
        source, format=format, kind=kind, chain_scope=scope, predicted=role != "key"
    )
    contiguous = found.format in _FORMATS_WITHOUT_GAPS
    return Side(f"{role} {source}", found.corpus.documents, found.chain_scope, contiguous)


def _keep_split(sides: Sequence[Side], split: str) -> list[Side]:
    key = sides[0]
    others = {d.id for d in key.documents if d.split != split}
    if len(others) == len(key.documents):
        splits = sorted({d.split for d in key.documents if d.split is not None})
        cure = f"Choose from {', '.join(splits)}." if splits else "It has none: leave out --split."
        raise CoreflabError(f"The {key.name} has no split {quote(split)}. {cure}")
    return [replace(s, documents=[d for d in s.documents if d.id not in others]) for s in sides]


def _kinds(mentions: Sequence[Placed]) -> set[Kind]:
    return {m.kind for m in mentions}


def _only(kind: Kind, mentions: Sequence[Placed]) -> list[Placed]:
    return [m for m in mentions if m.kind == kind]


def _crosses(chains: Indices, documents: Indices) -> bool:
    """Whether any chain has mentions in two documents."""
    present = chains != ABSENT
    some_document = np.zeros(len(chains), np.int64)
    numbers = dense_ranks(chains[present])
    some_document[numbers] = documents[present]
    return bool((some_document[numbers] != documents[present]).any())
