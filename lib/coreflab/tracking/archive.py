"""One person's runs in a zip file, with what a co-author needs to test and to repeat them.

    archive.json                the sender, and each run's parameters as they were given
    runs.jsonl                  the runs, as `records.py` writes them
    runs/ID/predictions.npz     numbers, and no text of the corpus
    runs/ID/code.ipynb          the notebook, without outputs
    runs/ID/modules/            the sender's modules that it imports

An import executes nothing and writes only to the store, where these files become a run's artifacts.
"""

import json
import re
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import copytree
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel, Field

from coreflab.atomic import atomic_path, write_text
from coreflab.corpus.io import limits
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.predictions import FILE_NAME as PREDICTIONS
from coreflab.evaluation.predictions import Predictions
from coreflab.parameters.notebook_file import NotebookFile
from coreflab.progress import tqdm
from coreflab.replacing import NOT_OURS, protect
from coreflab.tracking.choosing import named
from coreflab.tracking.identity import SEAL, copy_modules
from coreflab.tracking.loading import kept_predictions
from coreflab.tracking.naming import identity_tags
from coreflab.tracking.records import (
    NOTEBOOK_FILE,
    ORIGIN,
    OWNER,
    REFERENCE,
    YOURS,
    RunRecord,
    given_tags,
    lost_runs,
    parse_records,
    write_records,
)
from coreflab.tracking.runs import CODE_ARTIFACT, MODULES_ARTIFACT
from coreflab.tracking.searches import best_trials
from coreflab.tracking.store import Store

SENDER = "coreflab.sender"
"""On an imported run: the identity of the store that it came from."""

_MANIFEST, _RECORDS = "archive.json", "runs.jsonl"
_ID = "[0-9a-f]{32}"
_RUN_FILE = re.compile(rf"runs/{_ID}/(predictions\.npz|code\.ipynb|modules/(\w+/)*\w+\.py)")
_RESERVED_NAMES = (YOURS, "reference", "published")
_LONGEST_NAME = 20  # it becomes a part of each run's name, which MLflow limits


class Manifest(BaseModel):
    format_version: Literal[1]
    store: str = Field(pattern=f"^{_ID}$")
    name: str | None
    given: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Imported:
    owner: str
    added: int
    present: int


def export_archive(
    path: Path,
    store: Store,
    chosen: Sequence[str] = (),
    *,
    name: str | None = None,
    force: bool = False,
) -> int:
    """Write the user's own runs, or the `chosen` configurations, and count them.

    `name` is what the receiver's tables will call the sender.
    """
    runs = _own_runs(store, chosen)
    if not force:
        protect(path, lambda old: _loss(old, runs))
    root = store.workspace.root
    given = {run.origin: _portable(run.given, root) for run in runs if run.given}
    manifest = Manifest(format_version=1, store=store.identity(), name=name, given=given)
    with tempfile.TemporaryDirectory(prefix="coreflab-archive-") as temporary:
        folder = Path(temporary)
        write_text(folder / _MANIFEST, manifest.model_dump_json(indent=1))
        write_records(runs, folder / _RECORDS)
        for run in tqdm(runs, "Exporting", unit="run", leave=False, delay=1):
            _gather(run, store, folder / "runs" / run.origin)
        with atomic_path(path) as packed, ZipFile(packed, "w", ZIP_DEFLATED) as archive:
            for file in sorted(filter(Path.is_file, folder.rglob("*"))):
                archive.write(file, file.relative_to(folder))
    return len(runs)


def import_archive(path: Path, store: Store, *, name: str | None = None) -> Imported:
    """Add an archive's runs under their sender's name. A `name` also renames their earlier ones."""
    with tempfile.TemporaryDirectory(prefix="coreflab-archive-") as temporary:
        files = Path(temporary, "runs")
        with _opened(path) as archive:
            manifest, runs = _read(archive)
            if others := _other_files(archive):
                warn(f"{path} has {len(others)} file(s) of no run, left out, like {others[0]!r}.")
            archive.extractall(temporary, [n for n in archive.namelist() if _RUN_FILE.fullmatch(n)])
            for run in runs:
                (files / run.origin).mkdir(parents=True, exist_ok=True)
            for file in files.glob(f"*/{PREDICTIONS}"):
                try:
                    Predictions.load(file)
                except CoreflabError as error:
                    raise ValueError(f"the predictions of run {file.parent.name}") from error
        present = store.runs()
        owner = _owner(manifest, present, chosen=name, otherwise=path.stem)
        whose = {OWNER: owner, SENDER: manifest.store, REFERENCE: "false"}

        def new_tags(run: RunRecord) -> dict[str, str]:
            given = manifest.given.get(run.origin)
            return whose | identity_tags(run.params, whose) | (given_tags(given) if given else {})

        sent = {run.origin for run in runs}
        for run in present:
            came_as_a_line = run.origin in sent and ORIGIN in run.tags and run.owner == YOURS
            if came_as_a_line:
                store.attach(run.run_id, files / run.origin)
            if came_as_a_line or (run.tags.get(SENDER) == manifest.store and run.owner != owner):
                store.amend(run.run_id, {}, new_tags(run))
        tagged = [run.model_copy(update={"tags": run.tags | new_tags(run)}) for run in runs]
        added = store.import_runs(tagged, files=files)
    return Imported(owner, added, len(runs) - added)


def _own_runs(store: Store, chosen: Sequence[str]) -> list[RunRecord]:
    """With a tuned configuration go the trials of its search, so that it is known as tuned."""
    records = store.runs()
    own = [run for run in records if run.owner == YOURS]
    if chosen:
        results, ids = [run for run in records if not run.is_trial], set()
        for name in chosen:
            meant = {run.configuration_id for run in named(name, results) if run.owner == YOURS}
            if not meant:
                warn(f"No run of {name} is your own, so it is left out.")
            ids |= meant
        runs = [run for run in own if run.configuration_id in ids]
        winners = (best.trial for best in best_trials(own) if any(map(best.is_run_by, runs)))
        searches = {trial.params["search"] for trial in winners}
        own = runs + [run for run in own if run.params.get("search") in searches]
    if not own:
        raise CoreflabError("There is no run of your own to export. `coreflab run` makes some.")
    return own


def _gather(run: RunRecord, store: Store, folder: Path) -> None:
    """Put a run's predictions, notebook and modules in `folder`."""
    try:
        if predictions := kept_predictions(run, store):
            predictions.save(folder / PREDICTIONS)
    except CoreflabError as error:
        warn(f"Run {run.origin} goes without its predictions. {error}")
    names = (f"{run.tags.get(NOTEBOOK_FILE)}.ipynb", CODE_ARTIFACT)
    if name := next((name for name in names if store.has_artifact(run, name)), None):
        write_text(folder / CODE_ARTIFACT, _without_outputs(store.artifact(run, name)))
        modules = folder / MODULES_ARTIFACT
        if store.has_artifact(run, MODULES_ARTIFACT):
            copytree(store.artifact(run, MODULES_ARTIFACT), modules)
        else:
            copy_modules(NotebookFile.read(folder / CODE_ARTIFACT), modules)
            if modules.exists():
                warn("Runs of earlier releases kept no modules, so they go with today's.")


def _without_outputs(path: Path) -> str:
    """Outputs may quote the corpus, and what papermill adds has this machine's paths."""
    notebook = json.loads(path.read_bytes())
    cells = []
    for cell in notebook["cells"]:
        tags = cell["metadata"].get("tags", [])
        if "injected-parameters" not in tags:
            if "outputs" in cell:
                cell |= {"outputs": [], "execution_count": None}
            cells.append(cell | {"metadata": {"tags": tags}})
    metadata = {name: value for name, value in notebook["metadata"].items() if name == SEAL}
    metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps(notebook | {"cells": cells, "metadata": metadata}, indent=1)


def _portable(value: Any, root: Path) -> Any:
    """Paths inside the workspace start at its root, and any other keeps just its last name."""
    if isinstance(value, dict):
        return {name: _portable(each, root) for name, each in value.items()}
    if isinstance(value, list):
        return [_portable(each, root) for each in value]
    if isinstance(value, str) and (Path(value).is_absolute() or value.startswith(("~/", "../"))):
        path = Path(value)
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
    return value


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > limits.UNPACKED_BYTES:
                raise ValueError(f"it would unpack to {size:,} bytes")
            yield archive
    except OSError as error:
        raise CoreflabError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, ValueError) as error:
        cause = " ".join(str(error).split()[:20]).strip('".')
        raise CoreflabError(
            f"{path} is damaged, or no archive of runs that this release reads ({cause}). Ask for "
            "it again, as `coreflab runs export FILE.zip` writes it, or upgrade coreflab."
        ) from error


def _read(archive: ZipFile) -> tuple[Manifest, list[RunRecord]]:
    manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
    listed = parse_records(archive.read(_RECORDS).decode(), f"{archive.filename}/{_RECORDS}")
    runs = [RunRecord.model_validate_json(run.line()) for run in listed]  # without local tags
    if not all(re.fullmatch(_ID, run.origin) for run in runs):
        raise ValueError("a run's id is not one of MLflow's")
    return manifest, runs


def _other_files(archive: ZipFile) -> list[str]:
    names = (name for name in archive.namelist() if not name.endswith("/"))
    return [n for n in names if n not in (_MANIFEST, _RECORDS) and not _RUN_FILE.fullmatch(n)]


def _loss(path: Path, runs: list[RunRecord]) -> str | None:
    with _opened(path) as archive:
        return NOT_OURS if _other_files(archive) else lost_runs(_read(archive)[1], runs)


def _owner(
    manifest: Manifest, present: list[RunRecord], *, chosen: str | None, otherwise: str
) -> str:
    """A store keeps the name that it has here, and two stores share one only by choice."""
    names = {run.tags[SENDER]: run.owner for run in present if SENDER in run.tags}
    known = names.pop(manifest.store, None)
    if known and not chosen:
        return known
    name = re.sub(r"\W+", "-", chosen or manifest.name or otherwise)[:_LONGEST_NAME].strip("-")
    is_taken = name in _RESERVED_NAMES or (name in names.values() and not chosen)
    if name and not is_taken:
        return name
    return f"{name[: _LONGEST_NAME - 5] or 'sender'}-{manifest.store[:4]}"
