"""Each notebook's parameters, typed and checked. Nothing here imports torch."""

from functools import cache

from coreflab.parameters.base import CorpusParameters, Parameters
from coreflab.parameters.bi_encoder import BiEncoderParameters
from coreflab.parameters.chain_gae import ChainGaeParameters
from coreflab.parameters.exploration import (
    AnalysisParameters,
    DataParameters,
    FeatureParameters,
    LowDataParameters,
    ReportParameters,
)
from coreflab.parameters.joint import JointParameters
from coreflab.parameters.kernel import current_kernel
from coreflab.parameters.masked import BaselineParameters, GaeParameters, VgaeParameters
from coreflab.parameters.mention_pair import MentionPairParameters
from coreflab.parameters.own import MaskedModelParameters, UnseenModelParameters
from coreflab.parameters.resolver import ArticleResolverParameters
from coreflab.parameters.roles import Role, role_in

current_kernel()  # a notebook imports this in its first cell, so all its cells are seen to run

NOTEBOOKS: dict[str, type[Parameters]] = {
    parameters.notebook: parameters
    for parameters in (
        DataParameters,
        FeatureParameters,
        BaselineParameters,
        GaeParameters,
        VgaeParameters,
        MentionPairParameters,
        JointParameters,
        AnalysisParameters,
        LowDataParameters,
        BiEncoderParameters,
        ReportParameters,
        ChainGaeParameters,
        ArticleResolverParameters,
    )
}

OWN_MODELS: dict[str, type[Parameters]] = {
    "masked": MaskedModelParameters,
    "unseen": UnseenModelParameters,
}
"""By protocol, for the notebooks that `NOTEBOOKS` does not list."""

DATA_HASHES = (
    "corpus_fingerprint",
    "test_corpus_fingerprint",
    "split_fingerprint",
    "detector_revision",
    "topics_revision",
)
"""The params that pin down a task's data, and mean nothing to a reader."""


@cache
def role_of(name: str) -> Role:
    """Whether a param of any run, old or new, belongs to the data, the model or the bookkeeping.

    A name that coreflab does not know, such as one of the user's own, is a setting of the model.
    """
    if name in ("protocol", *DATA_HASHES):
        return "data"
    is_hash = name.endswith(("_revision", "_fingerprint", "_fingerprints"))
    if is_hash or name in ("notebook", "code", "model_version"):
        return "bookkeeping"
    fields = (p.model_fields[name] for p in NOTEBOOKS.values() if name in p.model_fields)
    return next((role for role in map(role_in, fields) if role != "model"), "model")


__all__ = [
    "AnalysisParameters",
    "ArticleResolverParameters",
    "BaselineParameters",
    "BiEncoderParameters",
    "ChainGaeParameters",
    "CorpusParameters",
    "DataParameters",
    "FeatureParameters",
    "GaeParameters",
    "JointParameters",
    "LowDataParameters",
    "MaskedModelParameters",
    "MentionPairParameters",
    "Parameters",
    "ReportParameters",
    "UnseenModelParameters",
    "VgaeParameters",
    "role_of",
]
