"""A trained resolver, with one idea at a time taken out and the part that held it trained again."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from coreflab.corpus.documents import Kind
from coreflab.errors import CoreflabError
from coreflab.resolve.model import Resolver
from coreflab.resolve.training import stages
from coreflab.resolve.training.examples import Examples
from coreflab.resolve.training.forms import Form, Stories
from coreflab.resolve.training.tuning import tune_layers

# Words in the names of the linker's features, and the forms of its examples.
_LEFT_OUT_OF_THE_LINKER = {
    "conflicts": ["conflict_"],
    "participants": ["role_"],
    "dates": ["_date", "_weekday"],
    "merged_stories": ["merged"],
    "look_alikes": ["look_alikes"],
    "renamed_stories": ["renamed"],
    "detected_context": ["detected"],
    "whole_texts": ["whole"],
}
_RULES = ("refuse_conflicts", "name_genders", "separate_roles")  # no part of the ranker's training
IN_THE_LINKER = frozenset(
    [*_LEFT_OUT_OF_THE_LINKER, "namesakes", "tuned_layers", "features", "tuned_limit"]
)
"""The ideas without which the articles are read and grouped as before."""


@dataclass(frozen=True)
class Ablator:
    """The data, the epochs and the seed are those that trained the `resolver`."""

    resolver: Resolver
    data: stages.TrainingData
    corpora: Sequence[Stories]
    examples: Mapping[Form, Mapping[Kind, Examples]]
    detector_epochs: int
    ranker_epochs: int
    tuning_epochs: int
    seed: int

    def without(self, idea: str) -> Resolver:
        """A copy that lacks one of the ideas in `parameters.resolver.ABLATIONS`."""
        copy = deepcopy(self.resolver, {id(self.resolver.encoder): self.resolver.encoder})
        settings = copy.settings
        if idea in _LEFT_OUT_OF_THE_LINKER:
            settings.date_rule = copy.linker.date_rule = idea != "dates"
            left_out = _LEFT_OUT_OF_THE_LINKER[idea]
            stages.learn_links(copy, self.examples, seed=self.seed, without=left_out)
        elif idea == "tuned_layers":
            copy.linker.tuned_score, copy.linker.tuned_share = None, 0
        elif idea == "features":
            if not copy.tuned:
                raise CoreflabError("The ablation `features` needs tuned layers. Leave it out.")
            copy.linker.tuned_share, copy.linker.most_tuned_gain = 1, math.inf
        elif idea == "tuned_limit":
            copy.linker.most_tuned_gain = math.inf
        elif idea == "story_texts":
            stages.learn_links(copy, self.examples, seed=self.seed, without=["more_stories"])
            layers = settings.tuning.layers if settings.tuning else 0
            tune_layers(
                copy, self.corpora[:1], layers=layers, epochs=self.tuning_epochs, seed=self.seed
            )
        elif idea == "namesakes":
            settings.namesake_rule = False
        elif idea == "story_names":
            settings.grouping = replace(settings.grouping, names=0)
        elif idea == "story_dates":
            settings.grouping = replace(settings.grouping, dates=0)
        elif idea == "phrase_texts":
            self._train_ranker(copy, replace(self.data, phrases=[]))
        elif idea == "context_layers":
            settings.article = copy.article.settings = replace(settings.article, context_layers=0)
            stages.learn_mentions(copy, self.data, epochs=self.detector_epochs, seed=self.seed)
            self._train_ranker(copy, self.data)
        else:
            settings.article = copy.article.settings = replace(settings.article, **{idea: False})
            if idea not in _RULES:
                self._train_ranker(copy, self.data)
        return copy

    def _train_ranker(self, resolver: Resolver, data: stages.TrainingData) -> None:
        stages.learn_antecedents(resolver, data, epochs=self.ranker_epochs, seed=self.seed)
