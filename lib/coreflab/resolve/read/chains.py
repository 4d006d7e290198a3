"""From each mention's ranked antecedents to chains that do not contradict themselves."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coreflab.arrays import Indices, renumbered
from coreflab.features.names import LEGAL_FORMS
from coreflab.resolve.read.entities import Entity

_NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Antecedents:
    """Each mention's choice, in the order in which the mentions were given.

    `best` is the index of the antecedent, or -1. `probability` is that of the choice: the sum over
    the candidates in the chosen chain, or else the probability of having no antecedent.
    """

    best: Indices
    probability: NDArray[np.float64]

    def chains(self) -> Indices:
        """A chain number for each mention, from 0 by first appearance."""
        best = self.best
        roots = np.where(best < 0, np.arange(len(best)), best)
        while (roots[roots] != roots).any():
            roots = roots[roots]
        return renumbered(roots)


@dataclass
class _Chain:
    """What a chain's mentions have said of their referent so far."""

    gender: str | None = None
    year: str | None = None
    full_names: set[frozenset[str]] = field(default_factory=set)

    def add(self, entity: Entity) -> None:
        self.gender = self.gender or entity.gender
        self.year = self.year or _year(entity)
        if name := _full_name(entity):
            self.full_names.add(name)

    def contradicts(self, entity: Entity) -> bool:
        if self.gender and entity.gender and self.gender != entity.gender:
            return True
        if self.year and _year(entity) not in (None, self.year):
            return True
        name = _full_name(entity)
        if not name or name in self.full_names:
            return False
        return any(
            not _within(name, other) and not _within(other, name) for other in self.full_names
        )


def _year(entity: Entity) -> str | None:
    years = [number for number in entity.numbers if len(number) == 4 and number.isdecimal()]
    return years[0] if entity.type == "time" and len(years) == 1 else None


def _full_name(entity: Entity) -> frozenset[str] | None:
    if len(entity.name) < 2 or entity.type not in ("person", "organisation", "place"):
        return None
    return frozenset(entity.name) - LEGAL_FORMS


def _within(name: frozenset[str], other: frozenset[str]) -> bool:
    """Whether the other name has every word of this one, perhaps shortened or spelt out."""
    initials = sorted(word[0] for word in other)
    return any(sorted(word) == initials for word in name) or all(
        any(word.startswith(part) or part.startswith(word) for part in other) for word in name
    )


def choose_antecedents(
    entities: Sequence[Entity], candidates: Indices, probabilities: NDArray[Any], *, refuse: bool
) -> Antecedents:
    """Give each mention, in reading order, to the chain whose members are likeliest together.

    The first column of `probabilities` is for having no antecedent. With `refuse`, a chain that
    has another gender, full name or year is ruled out, and the other choices share its probability.
    """
    best, chosen_probability = np.full(len(entities), -1), np.ones(len(entities))
    chain_of: list[int] = []
    chains: dict[int, _Chain] = defaultdict(_Chain)
    for number, entity in enumerate(entities):
        alone, *linked = probabilities[number].tolist()
        totals: dict[int, float] = defaultdict(float)
        likeliest: dict[int, int] = {}
        ranked = sorted(zip(linked, candidates[number].tolist(), strict=True), reverse=True)
        for probability, candidate in ranked:
            if probability > _NEGLIGIBLE:
                totals[chain_of[candidate]] += probability
                likeliest.setdefault(chain_of[candidate], candidate)
        if refuse:
            totals = {n: p for n, p in totals.items() if not chains[n].contradicts(entity)}
        totals[number] = max(alone, _NEGLIGIBLE)
        chain = max(totals, key=totals.__getitem__)
        best[number] = likeliest.get(chain, -1)
        chosen_probability[number] = totals[chain] / sum(totals.values())
        chain_of.append(chain)
        chains[chain].add(entity)
    return Antecedents(best, chosen_probability)
