"""How far a person's name leans to "he" or to "she", as the frozen encoder sees it.

There is no list of names, and nothing is trained. A name's vector is projected on the direction
from male to female words (Bolukbasi et al. 2016).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from coreflab.arrays import Floats
from coreflab.features.windows import WindowEncoder
from coreflab.resolve.read.detector import Standardiser
from coreflab.resolve.read.entities import Entity
from coreflab.resolve.read.words import Words

_MALE_AND_FEMALE_WORDS = {
    "en": (
        "he him his man boy father son brother husband king mr uncle",
        "she her hers woman girl mother daughter sister wife queen mrs aunt",
    ),
    "nl": (
        "hij hem man jongen vader zoon broer echtgenoot koning meneer oom",
        "zij haar vrouw meisje moeder dochter zus echtgenote koningin mevrouw tante",
    ),
}


@dataclass(frozen=True)
class GenderAxis:
    """A scale on which the mean male word lies at -1, and the mean female word at 1."""

    middle: Tensor  # (3 * width,)
    direction: Tensor
    standardise: Standardiser

    @classmethod
    def of(cls, encoder: WindowEncoder, standardise: Standardiser, language: str) -> Self:
        """A language without words of its own gets the English ones."""

        def mean_vector(words: str) -> Tensor:
            states = encoder.lone_words(words.split())
            return standardise(torch.from_numpy(states)).mean(0).flatten()

        words = _MALE_AND_FEMALE_WORDS.get(language, _MALE_AND_FEMALE_WORDS["en"])
        male, female = map(mean_vector, words)
        half = (female - male) / 2
        squared_length = half.square().sum().clamp(min=1e-6)  # 0 if all the words are unknown
        return cls(male + half, half / squared_length, standardise)

    def leanings(self, entities: Sequence[Entity], words: Words) -> Floats:
        """Where each mention's given name lies on the scale, or 0 if it has none."""
        named = {n: e.given_name for n, e in enumerate(entities) if e.given_name is not None}
        vectors = self.standardise(torch.from_numpy(words.states[list(named.values())]))
        leanings = np.zeros(len(entities), np.float32)
        leanings[list(named)] = ((vectors.flatten(1) - self.middle) @ self.direction).numpy()
        return leanings
