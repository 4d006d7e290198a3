"""Small models that take mentions, as a user would write them."""

import numpy as np
import torch
from torch import nn

from coreflab.features.lexical import head_lemmas
from coreflab.models.scorers import MentionScorer


class SameLemma(MentionScorer):
    """The lemma rule, on a scale of its own."""

    def __init__(self):
        self.shown = []

    def scores(self, mentions):
        self.shown += mentions
        lemmas = np.array(head_lemmas(mentions))
        return 40.0 * (lemmas[:, None] == lemmas) - 70


class Lengths(MentionScorer, nn.Module):
    """It has buffers, and noise while it trains."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(1, 8), nn.BatchNorm1d(8), nn.Dropout(0.5))
        self.register_buffer("sparse", torch.eye(2).to_sparse())
        self.register_buffer("mask", torch.full((2,), -torch.inf))

    def scores(self, mentions):
        z = self.layers(torch.tensor([[float(len(item.text))] for item in mentions]))
        return -torch.cdist(z, z)
