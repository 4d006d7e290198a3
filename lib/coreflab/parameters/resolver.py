"""Parameters of the resolver's training run."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PositiveInt, field_validator

from coreflab.corpus import Corpus, load_corpus
from coreflab.parameters.masked import SMALL_ENCODER
from coreflab.parameters.unseen import UnseenParameters

Share = Annotated[float, Field(gt=0, lt=1)]


class ResolverParameters(UnseenParameters):
    notebook = "10_resolve"
    constants: ClassVar = {
        "protocol": "unseen",
        "model": "resolver",
        "profile": "full",
        "model_version": 1,
    }

    encoder: str = SMALL_ENCODER
    pipeline: Literal["best", "pairs", "exact_gae", "confident_gae"] = "best"
    epochs: PositiveInt = 3
    detector_epochs: PositiveInt = 16
    known_links: list[Share] = Field([0.05, 0.15])
    plain_text: bool = True
    transfer: list[str] = Field([])

    @field_validator("known_links", "transfer", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        if str(value).strip().lower() in ("none", "null", ""):
            return []
        return value if isinstance(value, list) else [value]

    def other_corpora(self) -> list[Corpus]:
        """Those that `transfer` names. They are test data, so the trial of a search gets none."""
        return [] if self.search else self._transfer_corpora()

    def _transfer_corpora(self) -> list[Corpus]:
        language, kind = self.language, self.default_kind
        return [load_corpus(source, language=language, kind=kind) for source in self.transfer]

    def logged(self) -> dict[str, Any]:
        others = self._transfer_corpora()
        return super().logged() | {
            "transfer": [corpus.name for corpus in others],
            "transfer_fingerprints": [corpus.fingerprint for corpus in others],
        }
