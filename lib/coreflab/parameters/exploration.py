"""Parameters of the notebooks that look at data and results, and log no model."""

from collections import Counter

from coreflab.corpus import Kind
from coreflab.errors import CoreflabError
from coreflab.parameters.base import CorpusParameters, Parameters, suggestion
from coreflab.parameters.masked import SMALL_ENCODER, Layers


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


class ReportParameters(Parameters):
    notebook = "11_report"

    output: str = "report"

    def logged(self) -> dict[str, str]:
        return {}  # where the files went is a path, and says nothing about them
