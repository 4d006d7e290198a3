"""From each mention's ranked antecedents to chains that do not contradict themselves."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coreflab.arrays import Floats, Indices, renumbered
from coreflab.features.names import LEGAL_FORMS
from coreflab.resolve.read.entities import Entity

_NEGLIGIBLE = 1e-3
# A person's odds fall exponentially once their name fits a gender worse than a rival's does, or
# than a neutral one would, by more than the tolerance. These were chosen on dev.
_TOLERANCE, _STEEPNESS = 0.2, 12
_SMALLEST_FACTOR = 0.01  # so a ranker that is sure of its choice overrules any name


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
    is_one_person: bool = False
    is_named: bool = False
    leaning: float = 0  # of its first full name, or else of its first name of one word
    has_role: bool = False
    words: set[str] = field(default_factory=set)
    last_sentence: int = 0

    def add(self, entity: Entity, leaning: float) -> None:
        self.gender = self.gender or entity.gender
        self.year = self.year or _year(entity)
        name = _full_name(entity)
        if not self.leaning or (name and not self.full_names):
            self.leaning = leaning
        if name:
            self.full_names.add(name)
        self.is_one_person |= entity.is_one_person
        self.is_named |= bool(entity.name)
        self.has_role |= entity.is_role
        self.words |= entity.content
        self.last_sentence = entity.sentence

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

    def has_other_role(self, entity: Entity) -> bool:
        """Whether this person is known by a role alone, and a later sentence gives a different one.

        A named person gets many descriptions, and one sentence may say "the clerk, a student".
        """
        if self.is_named or not (self.has_role and entity.is_role):
            return False
        is_later = entity.sentence > self.last_sentence
        return is_later and self.words.isdisjoint({entity.lemma, *entity.modifiers})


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
    entities: Sequence[Entity],
    candidates: Indices,
    probabilities: NDArray[Any],
    *,
    refuse: bool,
    leanings: Floats | None = None,
    separate_roles: bool = False,
) -> Antecedents:
    """Give each mention, in reading order, to the chain whose members are likeliest together.

    The first column of `probabilities` is for having no antecedent. With `refuse`, a chain that
    has another gender, full name or year is ruled out, and the other choices share its probability.
    The `leanings` of the mentions' names, from -1 for "he" to 1 for "she", decide between people.
    With `separate_roles`, "the clerk" is not "the customer", and does not get that one's pronoun.
    """
    best, chosen_probability = np.full(len(entities), -1), np.ones(len(entities))
    chain_of: list[int] = []
    chains: dict[int, _Chain] = defaultdict(_Chain)
    subjects = _continued_subjects(entities) if separate_roles else {}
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
        if separate_roles:
            alone += _take_other_roles(totals, chains, entity)
        subject = subjects.get(number)
        if subject is not None and not chains[chain_of[subject]].contradicts(entity):
            taken = _take_other_roles(totals, chains, entities[subject])
            if taken:
                totals[chain_of[subject]] = totals.get(chain_of[subject], 0) + taken
                likeliest.setdefault(chain_of[subject], subject)
        if leanings is not None and (gender := entity.sought_gender):
            totals |= _shared_by_gender(totals, chains, gender)
        totals[number] = max(alone, _NEGLIGIBLE)
        chain = max(totals, key=totals.__getitem__)
        best[number] = likeliest.get(chain, -1)
        chosen_probability[number] = totals[chain] / sum(totals.values())
        chain_of.append(chain)
        chains[chain].add(entity, 0 if leanings is None else float(leanings[number]))
    return Antecedents(best, chosen_probability)


def _continued_subjects(entities: Sequence[Entity]) -> dict[int, int]:
    """For a "he" or "she" that opens a sentence, the role that opened the one before, if any."""
    openers: dict[int, int] = {}
    for number, entity in enumerate(entities):
        if entity.opens_sentence:
            openers.setdefault(entity.sentence, number)
    return {
        number: subject
        for sentence, number in openers.items()
        if entities[number].pronoun in ("he", "she")
        if (subject := openers.get(sentence - 1)) is not None and entities[subject].is_role
    }


def _take_other_roles(totals: dict[int, float], chains: dict[int, _Chain], entity: Entity) -> float:
    """Remove the chains of people with another role than this one, and return their probability."""
    others = [n for n in totals if chains[n].has_other_role(entity)]
    return sum(totals.pop(n) for n in others)


def _shared_by_gender(
    totals: dict[int, float], chains: dict[int, _Chain], gender: str
) -> dict[int, float]:
    """The probabilities of the people among the chains, shared out anew by their fit to a gender.

    Their sum stays the same, so a name never takes a pronoun from the only person in question.
    A name counts only until the text gives the person's gender.
    """
    people = {n: chains[n] for n in totals if chains[n].is_one_person}
    sign = 1 if gender == "she" else -1
    fits = {n: sign * c.leaning for n, c in people.items() if c.leaning and not c.gender}
    factors = {n: float(person.gender in (None, gender)) for n, person in people.items()}
    for n, fit in fits.items():
        # Surnames, and names that the encoder does not know, lie on the side of "he" or near 0.
        # So a name near 0 yields "she" to a more female one, but keeps "he".
        if gender == "he":
            to_beat = 0.0
        elif people[n].full_names:
            to_beat = max(0, *fits.values())
        else:  # perhaps a surname, which yields only to another name
            to_beat = max(fits.values())
        factors[n] = math.exp(-_STEEPNESS * max(to_beat - fit - _TOLERANCE, 0))
    weighted = {n: totals[n] * max(factor, _SMALLEST_FACTOR) for n, factor in factors.items()}
    before, after = sum(totals[n] for n in people), sum(weighted.values())
    return {n: p * before / after for n, p in weighted.items()}
