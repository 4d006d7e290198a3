"""Training a resolver stage by stage, tuning it on dev, and taking it apart again."""

from coreflab.resolve.training.ablations import IN_THE_LINKER, Ablator
from coreflab.resolve.training.forms import as_story
from coreflab.resolve.training.stages import (
    Texts,
    TrainingData,
    labelled_stories,
    learn_antecedents,
    learn_links,
    learn_mentions,
    linker_examples,
    new_resolver,
)
from coreflab.resolve.training.trials import Labelled, Trial, calibrate, chains_inside
from coreflab.resolve.training.tuning import tune_layers

__all__ = [
    "IN_THE_LINKER",
    "Ablator",
    "Labelled",
    "Texts",
    "TrainingData",
    "Trial",
    "as_story",
    "calibrate",
    "chains_inside",
    "labelled_stories",
    "learn_antecedents",
    "learn_links",
    "learn_mentions",
    "linker_examples",
    "new_resolver",
    "tune_layers",
]
