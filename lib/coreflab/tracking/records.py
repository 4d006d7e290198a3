"""A finished run as plain data, and the JSON Lines file that carries runs between stores.

Each line of that file is a `RunRecord`. The tag `coreflab.key` hashes a run's params, and only a
run with the tag `coreflab.complete` counts.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Final, Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError

from coreflab.atomic import write_text
from coreflab.corpus import Corpus
from coreflab.errors import CoreflabError
from coreflab.parameters import Parameters
from coreflab.textfiles import read_text

FORMAT_VERSION: Final = 1

COMPLETE = "coreflab.complete"
"""Written last. MLflow's own status can read FINISHED for a notebook that failed."""
DRAFT = "coreflab.draft"
"""In the place of that on a finished run that does not count: the reason."""
KEY = "coreflab.key"
REFERENCE = "coreflab.reference"
ORIGIN = "coreflab.origin"
"""An imported run's id in the store that made it; MLflow will not let us choose ids."""
OWNER = "coreflab.owner"
"""On a run that came in someone's archive: what this store calls them."""
JOB = "coreflab.job"
PROCESS = "coreflab.process"
ERROR = "error"
FROM_FILE = "coreflab.from_reference_file"
"""On the runs that a store took from the reference file by itself, and so may let go again."""
NAME = "mlflow.runName"
CONFIGURATION = "configuration"
"""A run's name without its seed, by which the MLflow UI can group the seeds."""
NOTEBOOK_FILE = "coreflab.notebook"
"""The notebook that a study ran, which may be a copy of the one that the params name."""
GIVEN = "coreflab.given"
"""The parameters as JSON, with the paths that the params leave out. No line of a file has it.

A long text continues in the tags `coreflab.given.1`, `coreflab.given.2` and so on.
"""
SEARCH_NAME = "search"
SEARCH_METRIC = "coreflab.search_metric"
"""On a trial: the metrics whose mean its search maximises, with commas between them."""
PARENT = "mlflow.parentRunId"

YOURS = "yours"
SHORTENED = "... shortened, SHA-256 "
"""In a param that was too long for MLflow, between its beginning and the hash of the whole."""

_LONGEST_PARAM = 6000  # MLflow cuts what is longer
_LONGEST_TAG = 5000
_MOST_PROBLEMS = 5
_LOCAL_TAGS = (ORIGIN, JOB, PROCESS, FROM_FILE, GIVEN, PARENT, "mlflow.user", "mlflow.source.")


def run_params(parameters: Parameters, corpus: Corpus | None) -> dict[str, str]:
    """What a run logs before it starts, and its key is made from."""
    values: dict[str, Any] = {"notebook": parameters.notebook, **parameters.logged()}
    if corpus is not None:
        values |= {"corpus": corpus.name, "corpus_fingerprint": corpus.fingerprint}
    return {name: _fit_for_mlflow(str(value)) for name, value in values.items()}


def _fit_for_mlflow(value: str) -> str:
    """A value that MLflow stores whole, so that the logged params give the run's key again."""
    if len(value) <= _LONGEST_PARAM:
        return value
    ending = SHORTENED + hashlib.sha256(value.encode()).hexdigest()
    return value[: _LONGEST_PARAM - len(ending)] + ending


def given_tags(values: Mapping[str, Any]) -> dict[str, str]:
    """The tags that hold the whole of the parameters. See `GIVEN`."""
    text = json.dumps(values, default=str)
    parts = [text[start : start + _LONGEST_TAG] for start in range(0, len(text), _LONGEST_TAG)]
    return {f"{GIVEN}.{number}" if number else GIVEN: part for number, part in enumerate(parts)}


def run_key(params: Mapping[str, str]) -> str:
    """Equal for two runs exactly when one would be a repeat of the other."""
    return hashlib.sha256(json.dumps(params, sort_keys=True).encode()).hexdigest()[:24]


def configuration_id(params: Mapping[str, str], tags: Mapping[str, str]) -> str:
    """A short name that one owner's runs share if they differ in nothing but their seed."""
    shared = {name: value for name, value in params.items() if name != "seed"}
    shared[REFERENCE] = str(tags.get(REFERENCE) == "true")
    return run_key(shared | ({OWNER: tags[OWNER]} if OWNER in tags else {}))[:6]


class RunRecord(BaseModel):
    """A completed run with its final values. `start_time` is in milliseconds since 1970."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=True, ser_json_inf_nan="constants")

    format_version: Literal[1]
    run_id: str
    experiment: str
    status: Literal["FINISHED"]
    start_time: int
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]

    @property
    def key(self) -> str:
        return self.tags.get(KEY, self.origin)

    @property
    def origin(self) -> str:
        """The id that the run got where it was made, which is the same in every store."""
        return self.tags.get(ORIGIN, self.run_id)

    @property
    def is_reference(self) -> bool:
        return self.tags.get(REFERENCE) == "true"

    @property
    def owner(self) -> str:
        """Whose run it is: "yours", "reference", or the name of someone who shared it."""
        return "reference" if self.is_reference else self.tags.get(OWNER, YOURS)

    @property
    def given(self) -> dict[str, Any] | None:
        """The parameters as they were given, if the run kept them. See `GIVEN`."""
        parts = [self.tags.get(GIVEN, "")]
        while part := self.tags.get(f"{GIVEN}.{len(parts)}"):
            parts.append(part)
        return json.loads("".join(parts)) if GIVEN in self.tags else None

    @property
    def is_trial(self) -> bool:
        """Whether it is one trial of a search, which has validation scores and no others."""
        return "search" in self.params

    @property
    def configuration_id(self) -> str:
        return configuration_id(self.params, self.tags)

    def line(self) -> str:
        """The record as exported: under its first id, and with nothing that is local."""
        tags = {k: v for k, v in sorted(self.tags.items()) if not k.startswith(_LOCAL_TAGS)}
        params, metrics = dict(sorted(self.params.items())), dict(sorted(self.metrics.items()))
        update = {"run_id": self.origin, "params": params, "metrics": metrics, "tags": tags}
        return self.model_copy(update=update).model_dump_json() + "\n"


def read_records(path: Path) -> list[RunRecord]:
    """Read exported runs. One bad line refuses the file, so that an import is never partial."""
    return parse_records(read_text(path), str(path))


def parse_records(text: str, path: str) -> list[RunRecord]:
    records, problems = [], []
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            try:
                records.append(RunRecord.model_validate_json(line))
            except ValidationError as error:
                problems.append(f"{path}:{number}: {_explain(error)}")
    if problems:
        shown = problems[:_MOST_PROBLEMS]
        if len(problems) > _MOST_PROBLEMS:
            shown.append(f"... and {len(problems) - _MOST_PROBLEMS} more lines.")
        raise CoreflabError("\n".join(shown))
    return records


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["loc"] == ("format_version",) and problem["type"] == "literal_error":
        return (
            f"format version {problem['input']!r} is not one that this coreflab reads "
            f"({FORMAT_VERSION}). Upgrade coreflab."
        )
    place = ".".join(map(str, problem["loc"]))
    cause = f"{place}: {problem['msg']}" if place else problem["msg"]
    return f"not an exported run ({cause}). Write the file with `coreflab runs export`."


def lost_runs(old: Iterable[RunRecord], new: Iterable[RunRecord]) -> str | None:
    """For `replacing.protect`, before a file of runs is written over."""
    lost = {run.origin for run in old} - {run.origin for run in new}
    return f"has {len(lost):,} run(s) that would be lost" if lost else None


def write_records(records: Iterable[RunRecord], path: Path) -> None:
    write_text(path, "".join(record.line() for record in records))


def add_record(record: RunRecord, path: Path) -> list[RunRecord]:
    """Add a run to a file of runs, in place of the same run by this or an older model version.

    Gives the runs that it replaced.
    """

    def identity(run: RunRecord) -> dict[str, str]:
        return {
            k: v for k, v in run.params.items() if k not in ("model_version", "split_fingerprint")
        }

    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        earlier = read_records(path) if path.exists() else []
        write_records([*(r for r in earlier if identity(r) != identity(record)), record], path)
    return [run for run in earlier if identity(run) == identity(record)]
