"""The static, contextual and character inputs that the joint model compares."""

from coreflab.features.embeddings.families import embed_mentions

__all__ = ["embed_mentions"]
