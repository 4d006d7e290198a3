"""The mention-pair baselines: a transformer that reads two mentions together, fine-tuned."""

from coreflab.models.mention_pair.model import CrossEncoder
from coreflab.models.mention_pair.nearest import NearestPairs
from coreflab.models.mention_pair.training import Training, train_cross_encoder

__all__ = ["CrossEncoder", "NearestPairs", "Training", "train_cross_encoder"]
