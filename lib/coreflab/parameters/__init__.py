"""Each notebook's parameters, typed and checked. Nothing here imports torch."""

from coreflab.parameters.base import CorpusParameters, Parameters
from coreflab.parameters.chain_gae import ChainGaeParameters
from coreflab.parameters.exploration import (
    AnalysisParameters,
    DataParameters,
    FeatureParameters,
    LowDataParameters,
    ReportParameters,
)
from coreflab.parameters.joint import JointParameters
from coreflab.parameters.masked import BaselineParameters, GaeParameters, VgaeParameters
from coreflab.parameters.mention_pair import MentionPairParameters
from coreflab.parameters.own import MaskedModelParameters, UnseenModelParameters
from coreflab.parameters.resolver import ArticleResolverParameters, ResolverParameters
from coreflab.provenance.kernel import current_kernel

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
        ResolverParameters,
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

__all__ = [
    "AnalysisParameters",
    "ArticleResolverParameters",
    "BaselineParameters",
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
    "ResolverParameters",
    "UnseenModelParameters",
    "VgaeParameters",
]
