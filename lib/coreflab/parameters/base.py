"""What the parameters of all notebooks share: checking, and the form in which they are logged."""

import ast
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from coreflab.corpus import ChainScope, Corpus, Kind, load_corpus
from coreflab.errors import CoreflabError, CoreflabWarning, suggestion
from coreflab.features.encoders import locate_encoder

STUDY_KEYS = ("defaults", "runs", "grid", "seeds")
_CELL_HEADER = "# Parameters"  # papermill starts the cell that it injects with this, and so do we

Reading = tuple[str, str, str | None, Kind | None, ChainScope | None]
_KEPT: dict[Reading, Corpus] = {}


def _admits(annotation: Any, sort: type) -> bool:
    if get_origin(annotation) is Literal:
        return any(isinstance(choice, sort) for choice in get_args(annotation))
    if sort in (annotation, get_origin(annotation)):
        return True
    return any(_admits(inner, sort) for inner in get_args(annotation))


class Parameters(BaseModel):
    """One notebook's parameters.

    A run's key hashes every value that is not `None`. So a parameter that is added later defaults
    to `None`, or all stored runs would count as not yet done.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        str_min_length=1,
    )

    notebook: ClassVar[str]
    constants: ClassVar[dict[str, str | int]] = {}
    """Logged with the values: a model's `protocol`, and the `model_version` that goes up whenever
    a change to the code moves its results."""
    reads_store: ClassVar[bool] = False
    """Whether the notebook looks at other runs, so that a study runs it after them."""

    @classmethod
    def takes_list(cls, name: str) -> bool:
        return name in cls.model_fields and _admits(cls.model_fields[name].annotation, list)

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        """Undo what YAML and people do to a value on the way here."""
        annotation = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and not _admits(annotation, bool):
            if info.field_name == "language" and value is False:
                return "no"  # Norwegian, as papermill's YAML reads it
            raise ValueError("it is not a yes-or-no parameter")
        if isinstance(value, str):
            value = value.strip()
            if value.lower() in ("none", "null", "") and _admits(annotation, type(None)):
                return None
            if get_origin(annotation) is Literal and value.lower() in get_args(annotation):
                return value.lower()
        if value is None and "none" in get_args(annotation):
            return "none"
        return value

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """Validate names and types, and report every problem in one message."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            problems = [cls._explain(problem) for problem in error.errors()]
            raise CoreflabError("\n".join(dict.fromkeys(problems))) from None

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if not problem["loc"]:
            return f"{cls.notebook}: {cause}."
        name = problem["loc"][0]
        if problem["type"] in ("extra_forbidden", "invalid_key"):
            return f"{cls.notebook} has no parameter {name!r}. {suggestion(name, cls.model_fields)}"
        cause = cause.replace("Input should", "it should").replace("String should", "it should")
        if isinstance(problem["input"], list) and "it should be a valid" in cause:
            cause += "; to try several values, list them under a study's `grid`"
        return f"{cls.notebook} cannot take {name}={problem['input']!r}: {cause}."

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Check a notebook's `globals()`, with all that papermill injected.

        papermill only warns of a name that the notebook lacks, and would run with the defaults.
        """
        assigned = _assigned_as_parameters(namespace.get("_ih", ()))
        if study_keys := [key for key in STUDY_KEYS if key in assigned]:
            raise CoreflabError(
                f"The parameters hold {study_keys[0]!r}, which belongs in a study. Run a study "
                "with `coreflab run FILE`, and give papermill a flat file like those in "
                "params/single/."
            )
        names = [*cls.model_fields, *assigned]
        return cls.checked({name: namespace[name] for name in names if name in namespace})

    @classmethod
    def usual(cls, params: Mapping[str, str]) -> dict[str, Any]:
        """The values that a run with these logged params would have had, left alone."""
        return {name: field.default for name, field in cls.model_fields.items()}

    def logged(self) -> dict[str, Any]:
        """The values as a run records them: with what was really loaded, and without paths."""
        values = self.constants | self.model_dump(exclude_none=True)
        if "encoder" in values:
            encoder = locate_encoder(str(values["encoder"]))
            values |= {"encoder": encoder.name, "encoder_revision": encoder.revision}
        return values


def _assigned_as_parameters(history: Iterable[str]) -> list[str]:
    """The names set by the kernel's latest unbroken series of parameter cells."""
    names: list[str] = []
    in_series = False
    for cell in history:
        if cell.startswith(_CELL_HEADER):
            try:
                nodes = list(ast.walk(ast.parse(cell)))
            except SyntaxError:  # it failed when it ran, and has been typed again since
                continue
            names = names if in_series and cell.startswith(f"{_CELL_HEADER}\n") else []
            names += [n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]
        in_series = cell.startswith(_CELL_HEADER)
    return names


class CorpusParameters(Parameters):
    """The parameters of a notebook that reads a corpus."""

    corpus: str = "sample"
    corpus_format: str | None = None
    chain_scope: ChainScope | None = None
    language: str = "en"

    def reading(self) -> Reading:
        """All that decides what `load` gives. A mention of no stated kind is of the one studied."""
        kind = getattr(self, "kind", None)
        return self.corpus, self.language, self.corpus_format, kind, self.chain_scope

    def load(self) -> Corpus:
        return _KEPT.get(self.reading()) or _load(self.reading())


def keep_corpus(reading: Reading) -> None:
    """Read a corpus once for all the kernels that a sweep forks from this process."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoreflabWarning)
        corpus = _load(reading)
    if not any(issubclass(w.category, CoreflabWarning) for w in caught):  # notebooks show those
        _KEPT[reading] = corpus


def _load(reading: Reading) -> Corpus:
    source, language, corpus_format, kind, scope = reading
    return load_corpus(
        source, language=language, format=corpus_format, kind=kind, chain_scope=scope
    )
