"""Parameters of the notebooks that look at data and results, and log no model."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from coreflab.corpus import Kind
from coreflab.errors import CoreflabError, suggestion
from coreflab.parameters.base import CorpusParameters, Parameters
from coreflab.parameters.masked import (
    SMALL_ENCODER,
    Fraction,
    Layers,
    MaskedParameters,
    SplitParameters,
)


class DataParameters(CorpusParameters):
    notebook = "01_data"

    kind: Kind = "event"
    topic: str | None = None

    def shown_topic(self, sizes: Counter[str | None]) -> str | None:
        """The topic that was asked for, or else the largest, given each one's size."""
        if self.topic is None:
            return max(sizes, key=sizes.__getitem__, default=None)
        if self.topic not in sizes:
            known = suggestion(self.topic, filter(None, sizes))
            raise CoreflabError(f"No {self.kind} mention is in the topic {self.topic!r}. {known}")
        return self.topic


class FeatureParameters(CorpusParameters):
    notebook = "02_features"

    kind: Kind = "event"
    encoder: str = SMALL_ENCODER
    layers: Layers = "last"


class AnalysisParameters(MaskedParameters):
    notebook = "08_analysis"
    reads_store = True

    first: str | None = None
    second: str | None = None
    view: Literal["random", "hard", "graph"] = "hard"
    encoder: str = SMALL_ENCODER

    def logged(self) -> dict[str, Any]:
        values = super().logged()
        return values | {n: Path(values[n]).name for n in ("first", "second") if n in values}


class LowDataParameters(SplitParameters):
    notebook = "09_low_data"
    reads_store = True

    fractions: list[Fraction] = Field([0.05, 0.25, 0.55, 0.85], min_length=2)
    encoder: str = SMALL_ENCODER
    layers: Layers = "last"


class ReportParameters(Parameters):
    notebook = "11_report"
    reads_store = True

    output: str = "report"

    def logged(self) -> dict[str, str]:
        return {}  # where the files went is a path, and says nothing about them
