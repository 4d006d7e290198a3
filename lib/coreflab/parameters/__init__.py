"""Each notebook's parameters, typed and checked. Nothing here imports torch."""

from coreflab.parameters.base import CorpusParameters, Parameters
from coreflab.parameters.exploration import DataParameters, FeatureParameters, ReportParameters
from coreflab.parameters.masked import BaselineParameters, GaeParameters, VgaeParameters

NOTEBOOKS: dict[str, type[Parameters]] = {
    parameters.notebook: parameters
    for parameters in (
        DataParameters,
        FeatureParameters,
        BaselineParameters,
        GaeParameters,
        VgaeParameters,
        ReportParameters,
    )
}

__all__ = [
    "BaselineParameters",
    "CorpusParameters",
    "DataParameters",
    "FeatureParameters",
    "GaeParameters",
    "Parameters",
    "ReportParameters",
    "VgaeParameters",
]
