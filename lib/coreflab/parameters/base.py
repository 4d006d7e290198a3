"""What the parameters of all notebooks share: checking, and the form in which they are logged."""

import ast
import difflib
import hashlib
import pickle
import warnings
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self, cast, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from coreflab.corpus import ChainScope, Corpus, Kind, load_corpus
from coreflab.errors import CoreflabError, CoreflabWarning, suggestion
from coreflab.features.cache import file_digests
from coreflab.features.encoders import locate_encoder
from coreflab.parameters.cells import PARAMETERS_HEADER, Cell, parameter_cells
from coreflab.parameters.from_cell import cell_values, type_like
from coreflab.parameters.kernel import current_kernel
from coreflab.parameters.roles import Added, Bookkeeping, Data
from coreflab.workspace import Workspace

STUDY_KEYS = ("defaults", "runs", "grid", "seeds")
_RESERVED = (*STUDY_KEYS, "search", "protocol", "code", "corpus_fingerprint", "split_fingerprint")
IN_NO_CELL = ("search", "inputs")
"""Parameters that a notebook takes even if its cell does not list them."""


class Reading(NamedTuple):
    """The arguments with which a corpus is loaded."""

    corpus: str
    language: str
    format: str | None
    kind: Kind | None
    chain_scope: ChainScope | None


_PRELOADED_CORPORA: dict[Reading, Corpus] = {}


def _admits(annotation: Any, sort: type) -> bool:
    if get_origin(annotation) is Literal:
        return any(isinstance(choice, sort) for choice in get_args(annotation))
    if sort in (annotation, get_origin(annotation)):
        return True
    return any(_admits(inner, sort) for inner in get_args(annotation))


class Parameters(BaseModel):
    """One notebook's parameters.

    A run's key hashes every value that is not `None`. So the type of a parameter that comes later
    is `Added`, or all stored runs would count as not yet done.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        str_min_length=1,
        protected_namespaces=(),
    )

    notebook: ClassVar[str]
    constants: ClassVar[dict[str, str | int]] = {}
    """Logged with the values: a model's `protocol`, and the `model_version` that goes up whenever
    a change to the code moves its results."""
    reads_store: ClassVar[bool] = False
    """Whether the notebook looks at other runs, so that a study runs it after them."""
    is_users_own: ClassVar[bool] = False
    """Whether the model is the user's, so that the notebook is known by the model's name."""

    # `extended` sets these.
    notebook_file: ClassVar[str | None] = None
    cell_defaults: ClassVar[dict[str, Any]] = {}
    library_class: ClassVar[type["Parameters"] | None] = None

    inputs: Added[list[str]] = Field([])
    """Files or folders that the notebook reads, whose content is part of a run's identity."""

    @classmethod
    def extended(cls, defaults: Mapping[str, Any], *, file: str | None = None) -> type[Self]:
        """This class with the `defaults` of a notebook's cell, and with the names that it lacks."""
        if not defaults and file is None and not cls.is_users_own:
            return cls
        return cast(type[Self], _extended(cls, pickle.dumps(dict(defaults)), file))

    @classmethod
    def is_from_cell(cls, name: str) -> bool:
        """Whether only the notebook knows this parameter, and the library does not."""
        return cls.library_class is not None and name not in cls.library_class.model_fields

    @classmethod
    def is_added(cls, name: str) -> bool:
        return "added" in cls.model_fields[name].metadata

    @classmethod
    def stem(cls) -> str:
        """The name of the file in notebooks/, without its ending."""
        return cls.notebook_file or cls.notebook

    def __reduce__(self) -> tuple[Any, ...]:
        """An extended class has no importable name, so a Dask worker makes it again."""
        made_from = self.library_class or type(self), self.cell_defaults, self.notebook_file
        return _unpickle, (*made_from, dict(self))

    @classmethod
    def takes_list(cls, name: str) -> bool:
        field = cls.model_fields.get(name)
        return field is not None and any(_admits(field.annotation, sort) for sort in (list, tuple))

    @field_validator("*", mode="before")
    @classmethod
    def _normalise(cls, value: Any, info: ValidationInfo) -> Any:
        """Undo what YAML and people do to a value on the way here."""
        name = str(info.field_name)
        if cls.is_from_cell(name):
            return value
        annotation = cls.model_fields[name].annotation
        is_unset = str(value).strip().lower() in ("none", "null", "")
        if is_unset and cls.is_added(name) and not _admits(annotation, type(None)):
            return cls.model_fields[name].default
        if name == "inputs":
            paths = value if isinstance(value, list | tuple) else [value]
            return [str(path) if isinstance(path, Path) else path for path in paths]
        if isinstance(value, bool) and not _admits(annotation, bool):
            if name == "language" and value is False:
                return "no"  # Norwegian, as papermill's YAML reads it
            raise ValueError("it is not a yes-or-no parameter")
        if isinstance(value, str):
            value = value.strip()
            if is_unset and _admits(annotation, type(None)):
                return None
            if get_origin(annotation) is Literal and value.lower() in get_args(annotation):
                return value.lower()
        if value is None and "none" in get_args(annotation):
            return "none"
        return value

    @classmethod
    def presets(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """What the `profile` among these values sets."""
        return {}

    @model_validator(mode="after")
    def _fill_from_profile(self) -> Self:
        for name, value in self.presets(self.__dict__).items():
            if self.__dict__[name] is None:
                self.__dict__[name] = value
        return self

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """Validate names and types, and report every problem in one message."""
        try:
            return cls.model_validate({**cls.cell_defaults, **values})
        except ValidationError as error:
            problems = [cls._explain(problem) for problem in error.errors()]
            raise CoreflabError("\n".join(dict.fromkeys(problems))) from None

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if not problem["loc"]:
            return f"{cls.stem()}: {cause}."
        name = problem["loc"][0]
        if problem["type"] in ("extra_forbidden", "invalid_key"):
            known = cls.model_fields.keys() - {"search"}
            return f"{cls.stem()} has no parameter {name!r}. {suggestion(name, known)}"
        cause = cause.replace("Input should", "it should").replace("String should", "it should")
        if isinstance(problem["input"], list) and "it should be a valid" in cause:
            cause += "; to try several values, list them under a study's `grid`"
        return f"{cls.stem()} cannot take {name}={problem['input']!r}: {cause}."

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Check a notebook's `globals()`, with all that papermill injected.

        papermill only warns of a name that the notebook lacks, and would run with the defaults.
        """
        kernel = current_kernel()
        if kernel and kernel.shell.user_ns is not namespace:
            kernel = None
        history = kernel.cells() if kernel else list(map(Cell, namespace.get("_ih", ())))
        declaring, *overriding = parameter_cells(history) or [Cell("")]
        declared = declaring.assignments
        overridden = [name for cell in overriding for name in cell.assignments]
        assigned = [*declared, *overridden]
        if study_keys := [key for key in STUDY_KEYS if key in assigned]:
            raise CoreflabError(
                f"The parameters hold {study_keys[0]!r}, which belongs in a study. Run a study "
                "with `coreflab run FILE`, and give papermill a flat file like those in "
                "params/single/."
            )
        own = cls.extended(cls.own_values(declaring))
        # A name that no cell of parameters sets may be any variable of the notebook's.
        names = [name for name in own.model_fields if name in assigned]
        if not (declared and cls.is_users_own):
            usual = (name for name in cls.model_fields if name not in IN_NO_CELL)
            names += (name for name in usual if not (declared and cls.is_added(name)))
        parameters = own.checked({n: namespace[n] for n in names + overridden if n in namespace})
        if declared and not cls.is_users_own:
            parameters._check_none_is_ignored(declared)
        if kernel:
            # papermill turns a tuple into a list, and may give a number as text.
            kernel.shell.user_ns.update(
                {n: getattr(parameters, n) for n in names if own.is_from_cell(n)}
            )
            watched = (n for n in names if n in namespace and (n in declared or not declared))
            kernel.note_parameters({name: namespace[name] for name in watched})
        return parameters

    def _check_none_is_ignored(self, declared: Collection[str]) -> None:
        """Refuse a value for a parameter that came after this copy of the notebook was made."""
        for name, field in type(self).model_fields.items():
            is_missing = self.is_added(name) and name not in (*declared, *IN_NO_CELL)
            if is_missing and getattr(self, name) != field.default:
                raise CoreflabError(
                    f"This copy of {self.notebook} is from an earlier release, and would ignore "
                    f"`{name}`. Delete or rename it, and run `coreflab init .` to renew it."
                )

    @classmethod
    def own_values(cls, cell: Cell) -> dict[str, Any]:
        """What a cell adds to the class. A near miss of a name that the cell lacks is an error."""
        values = cell_values(cell)
        lacking = [name for name in cls.model_fields if name not in (*values, *IN_NO_CELL)]
        if cls.is_users_own:  # its notebook may be older than a parameter
            lacking = [name for name in lacking if not cls.is_added(name)]
        own = {name: value for name, value in values.items() if name not in cls.model_fields}
        for name in own:
            if meant := difflib.get_close_matches(name, lacking, n=1, cutoff=0.85):
                raise CoreflabError(
                    f"{cls.notebook} has no parameter {name!r}. Did you mean {meant[0]!r}? To "
                    f"have both, set {meant[0]} in the cell too."
                )
        only_the_cell_knows = ("inputs", "model") if cls.is_users_own else ("inputs",)
        return own | {name: values[name] for name in only_the_cell_knows if name in values}

    @classmethod
    def usual(cls, params: Mapping[str, str]) -> dict[str, Any]:
        """The values that a run with these logged params would have had, left alone."""
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        return defaults | cls.presets(params)

    @classmethod
    def from_logged(cls, params: Mapping[str, str]) -> dict[str, Any]:
        """The values that give these logged params, as far as those tell: they hold no paths."""
        values: dict[str, Any] = {name: None for name in cls.model_fields if cls.is_from_cell(name)}
        for name in cls.model_fields.keys() & params.keys():
            is_list = cls.takes_list(name) and params[name].startswith(("[", "("))
            values[name] = ast.literal_eval(params[name]) if is_list else params[name]
        return values

    def logged(self) -> dict[str, Any]:
        """The values as a run records them: with what was really loaded, and without paths."""
        values: dict[str, Any] = dict(self.constants)
        for name, value in self.model_dump().items():
            unlogged = type(self).model_fields[name].default if self.is_added(name) else None
            if value != unlogged:
                values[name] = value
        if self.inputs:
            values["inputs"] = [path.name for path in self.input_paths()]
            values["inputs_fingerprint"] = self.inputs_fingerprint()
        return values | self._located(values)

    def _located(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The names and revisions of the pretrained models that the values ask for."""
        is_users_own_word = self.is_from_cell("encoder") and "/" not in str(values.get("encoder"))
        if "encoder" not in values or is_users_own_word:
            return {}
        encoder = locate_encoder(str(values["encoder"]))
        return {"encoder": encoder.name, "encoder_revision": encoder.revision}

    def input_paths(self) -> list[Path]:
        """Where `inputs` are, wherever the kernel stands. Relative ones start at the workspace."""
        return [Workspace.find().resolve(name) for name in self.inputs]

    def inputs_fingerprint(self) -> str:
        """A hash of the content of `inputs`, and of the names of the files inside their folders."""
        content = []
        for path in self.input_paths():
            if not path.exists():
                raise CoreflabError(
                    f"{self.stem()}: there is no {path}. The parameter `inputs` lists the files "
                    "that the notebook reads, from the workspace's root."
                )
            files = _visible_files(path) if path.is_dir() else [path]
            content += [[f.relative_to(path).as_posix() for f in files], file_digests(files)]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def _visible_files(folder: Path) -> list[Path]:
    """Without what programs leave behind: JupyterLab makes `.ipynb_checkpoints` to show a file."""
    return sorted(
        file
        for file in filter(Path.is_file, folder.rglob("*"))
        if not any(part.startswith((".", "__pycache__")) for part in file.relative_to(folder).parts)
    )


@cache
def _extended(base: type[Parameters], pickled: bytes, file: str | None) -> type[Parameters]:
    defaults = pickle.loads(pickled)  # a dictionary cannot be a key of the cache
    notebook = getattr(base, "notebook", file)
    if base.is_users_own:
        notebook = defaults.get("model")
        if not isinstance(notebook, str):
            raise CoreflabError(
                f"{file or base.notebook} does not name its model. Begin its parameters cell with "
                f'the comment `{PARAMETERS_HEADER}.`, and set `model = "my_model"` there.'
            )
    fields: dict[str, Any] = {}
    for name, default in defaults.items():
        if name in _RESERVED or (name not in base.model_fields and hasattr(base, name)):
            raise CoreflabError(
                f"{file or notebook}: coreflab uses the name {name!r} itself. Choose another."
            )
        if name not in base.model_fields:
            fields[name] = type_like(default), default
    extended = create_model(base.__name__, __base__=base, **fields)
    extended.notebook, extended.notebook_file = str(notebook), file
    extended.cell_defaults, extended.library_class = defaults, base
    return extended


def _unpickle(
    base: type[Parameters], defaults: dict[str, Any], file: str | None, values: dict[str, Any]
) -> Parameters:
    return base.extended(defaults, file=file).model_construct(**values)


class CorpusParameters(Parameters):
    """The parameters of a notebook that reads a corpus."""

    corpus: Data[str] = "sample"
    corpus_format: Data[str | None] = None
    chain_scope: Data[ChainScope | None] = None
    language: Data[str] = "en"
    search: Bookkeeping[str | None] = None
    """A study sets this in the trials of a search. The validation data then replaces the test."""

    def reading(self) -> Reading:
        """All that decides what `load` gives. A mention of no stated kind is of the one studied."""
        kind = getattr(self, "kind", None)
        return Reading(self.corpus, self.language, self.corpus_format, kind, self.chain_scope)

    def load(self) -> Corpus:
        return _PRELOADED_CORPORA.get(self.reading()) or _load(self.reading())


def keep_corpus(reading: Reading) -> None:
    """Read a corpus once for all the kernels that a sweep forks from this process."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoreflabWarning)
        corpus = _load(reading)
    if not any(issubclass(w.category, CoreflabWarning) for w in caught):  # notebooks show those
        _PRELOADED_CORPORA[reading] = corpus


def _load(reading: Reading) -> Corpus:
    return load_corpus(
        reading.corpus,
        language=reading.language,
        format=reading.format,
        kind=reading.kind,
        chain_scope=reading.chain_scope,
    )
