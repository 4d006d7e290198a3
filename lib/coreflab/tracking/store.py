"""The MLflow store: opening it, reading its completed runs, and moving runs in."""

import hashlib
import json
import logging
import re
import socket
import sqlite3
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import psutil
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag, ViewType
from mlflow.entities import Run as MlflowRun
from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request
from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import configure_mappers

from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.predictions import FILE_NAME as PREDICTIONS
from coreflab.evaluation.predictions import Predictions
from coreflab.progress import tqdm
from coreflab.replacing import protect
from coreflab.tracking.bulk import insert_runs, select_runs
from coreflab.tracking.frame import runs_frame
from coreflab.tracking.records import (
    COMPLETE,
    CONFIGURATION,
    DRAFT,
    ERROR,
    FORMAT_VERSION,
    FROM_FILE,
    JOB,
    NAME,
    ORIGIN,
    PARENT,
    PROCESS,
    REFERENCE,
    SEARCH_NAME,
    YOURS,
    RunRecord,
    lost_runs,
    read_records,
    write_records,
)
from coreflab.tracking.relocation import reroot_artifacts
from coreflab.tracking.schema import prepare_database, revisions
from coreflab.workspace import Workspace, hide_passwords, is_server

STORE_ERRORS = (OSError, MlflowException, SQLAlchemyError, sqlite3.Error)

_PAGE = 1000
_DEFAULT_EXPERIMENT = "0"
_IMPORTED_REFERENCE = "coreflab.reference_file"  # on the default experiment: the last file's hash
_IDENTITY = "coreflab.store"  # there too


def preload() -> None:
    """Do the part of opening a store that is the same for all, in a process that will fork."""
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401

    configure_mappers()
    revisions()


def process_identity(pid: int | None = None) -> str:
    """Names a live process for good: a process id alone is used again."""
    process = psutil.Process(pid)
    if process.status() == psutil.STATUS_ZOMBIE:
        raise psutil.ZombieProcess(process.pid)
    host = hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]
    return f"{host}:{process.pid}:{process.create_time() - psutil.boot_time():.1f}"


@cache
def _downloads() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="coreflab-artifacts-")


class ClosedJob(NamedTuple):
    """A job's completed run. Without one, `run_id` is its latest run that was still unmarked."""

    run_id: str | None
    record: RunRecord | None
    error: str


class Store:
    """The workspace's store, or the one that `uri` or `MLFLOW_TRACKING_URI` names.

    The workspace's own is kept up to date with the project's reference runs. Without `refresh`
    that happens only when it is new, which spares a single run the cost of checking.
    """

    def __init__(
        self, workspace: Workspace | None = None, *, uri: str | None = None, refresh: bool = True
    ) -> None:
        self.workspace = workspace or Workspace.find()
        self.uri = uri or self.workspace.tracking_uri
        # The first logs a traceback for each error that it then raises.
        logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)
        logging.getLogger("alembic").setLevel(logging.WARNING)
        self._is_own = is_own = uri is None and self.workspace.uses_own_store
        if is_own and make_url(self.uri).database != self.workspace.database.as_posix():
            raise CoreflabError(
                f"MLflow cannot keep a store in {self.workspace.store}, because it reads `?` and "
                "`%` in a path as parts of a URL. Rename the folder, or set COREFLAB_HOME."
            )
        # Processes that create the database together crash in its migration.
        with self._trying_to("open"), self._lock():
            if is_server(self.uri) and refresh:  # the client itself would retry for minutes
                credentials = get_default_host_creds(self.uri)
                http_request(credentials, "/health", "GET", max_retries=2, timeout=20)
            is_new = is_own and prepare_database(self.workspace.database)
            self.client = MlflowClient(self.uri)
            self.client.search_experiments(max_results=1)
            if is_own:
                reroot_artifacts(self.workspace)
                if refresh or is_new:
                    self._sync_reference_runs()

    @contextmanager
    def _trying_to(self, verb: str) -> Iterator[None]:
        try:
            yield
        except STORE_ERRORS as error:
            cause = hide_passwords(str(error).partition("\n")[0].rstrip("."))
            if is_server(self.uri):
                # urllib3 wraps the system's own words in four layers.
                cause = (re.findall(r"\[Errno -?\d+\] ([\w ]+)", cause) or [cause])[-1]
                cause += ". Check that the server runs, and that this machine can reach it"
            elif re.search("No space left|disk is full|quota exceeded|too large|I/O error", cause):
                cause += ". Make room on its disk; finished runs are safe"
            place = hide_passwords(self.uri)
            # A traceback would show the first error, which may quote the URI in full.
            first_error = error if place == self.uri else None
            raise CoreflabError(f"Cannot {verb} the store at {place}: {cause}.") from first_error

    def _lock(self) -> AbstractContextManager[Any]:
        if is_server(self.uri):
            return nullcontext()  # its other users are on other machines
        self.workspace.store.mkdir(parents=True, exist_ok=True)
        return FileLock(self.workspace.store / "store.lock", is_singleton=True)

    def runs(self) -> list[RunRecord]:
        """Every completed run, oldest first."""
        with self._trying_to("read"):
            return self._completed(ViewType.ACTIVE_ONLY)

    def frame(self) -> pd.DataFrame:
        """A row for each completed run, with a column for each param and each metric."""
        return runs_frame(self.runs())

    def own_runs(self) -> list[RunRecord]:
        """The user's own, without the seconds that reading the reference runs would take."""
        # A server does not follow the reference file, and an older one refuses `IS NULL`.
        conditions = [] if is_server(self.uri) else [f"tags.`{FROM_FILE}` IS NULL"]
        with self._trying_to("read"):
            records = self._completed(ViewType.ACTIVE_ONLY, *conditions)
        return [record for record in records if record.owner == YOURS]

    def identity(self) -> str:
        """A random id, by which two archives are known to come from one store."""
        with self._trying_to("write to"), self._lock():
            if _IDENTITY not in self.client.get_experiment(_DEFAULT_EXPERIMENT).tags:
                self.client.set_experiment_tag(_DEFAULT_EXPERIMENT, _IDENTITY, uuid.uuid4().hex)
            return str(self.client.get_experiment(_DEFAULT_EXPERIMENT).tags[_IDENTITY])

    def run(self, run_id: str) -> RunRecord:
        """One completed run, by its id in this store or in the store that made it."""
        if re.fullmatch(r"\w+", run_id):
            for name in ("attributes.run_id", f"tags.`{ORIGIN}`"):
                with self._trying_to("read"):
                    if found := self._completed(ViewType.ACTIVE_ONLY, f"{name} = '{run_id}'"):
                        return found[0]
        raise CoreflabError(
            f"The store has no completed run {run_id!r}, and a draft is none. `coreflab ui` shows "
            "their ids."
        )

    def has_artifact(self, record: RunRecord, name: str) -> bool:
        with self._trying_to("read"):
            return name in {file.path for file in self.client.list_artifacts(record.run_id)}

    def artifact(self, record: RunRecord, name: str) -> Path:
        """A copy of one of a run's files, which lasts as long as this process."""
        if not self.has_artifact(record, name):
            raise CoreflabError(
                f"Run {record.origin} has no {name}; imported and reference runs come without "
                f"most files. Repeat it to get them: coreflab rerun {record.origin}"
            )
        folder = tempfile.mkdtemp(dir=_downloads().name)
        with self._trying_to("read"):
            return Path(self.client.download_artifacts(record.run_id, name, folder))

    def predictions(self, record: RunRecord) -> Predictions | None:
        """A run's key and response as numbers, if it kept them. No corpus is read."""
        if (kept := self.workspace.reference_predictions(record.origin)).is_file():
            return Predictions.load(kept)
        if self.has_artifact(record, PREDICTIONS):
            return Predictions.load(self.artifact(record, PREDICTIONS))
        return None

    def export_runs(self, path: Path, *, force: bool = False) -> int:
        """Write every completed run to a file, and count them. `force` lets other runs be lost."""
        if path.resolve() in (self.workspace.database, self.workspace.reference_runs.resolve()):
            raise CoreflabError(f"{path} belongs to the store. Export to another file.")
        records = self.runs()
        if not force:
            protect(path, lambda old: lost_runs(read_records(old), records))
        write_records(records, path)
        return len(records)

    def import_runs(self, records: Iterable[RunRecord], *, files: Path | None = None) -> int:
        """Add the runs that the store lacks, and count them. `files` has a folder for each."""
        with self._trying_to("write to"), self._lock():
            missing = _missing(records, present=self.runs())
            for record in tqdm(missing, "Importing", unit="run", leave=False, delay=1):
                tags, start = {**record.tags, ORIGIN: record.origin}, record.start_time
                run_id = self.create(record.experiment, record.params, tags, start_time=start)
                if files:
                    self.attach(run_id, files / record.origin)
                self.complete(run_id, record.metrics, end_time=start)
            self.group_trials()
        return len(missing)

    def group_trials(self) -> None:
        """Nest each trial under a run that stands for its search, which is how the UI groups."""
        condition = f"tags.`{SEARCH_NAME}` LIKE '%'"
        with self._trying_to("write to"), self._lock():
            found = list(self._search(condition, ViewType.ACTIVE_ONLY))
            parents = {
                run.data.tags[SEARCH_NAME]: run.info.run_id
                for _, run in found
                if "search" not in run.data.params
            }
            for experiment, run in found:
                if "search" in run.data.params and PARENT not in run.data.tags:
                    name = run.data.tags[SEARCH_NAME]
                    if name not in parents:
                        tags, start = {NAME: name, SEARCH_NAME: name}, run.info.start_time
                        parents[name] = self.create(experiment, {}, tags, start_time=start)
                        self.client.set_terminated(parents[name], "FINISHED", start)
                    self.client.set_tag(run.info.run_id, PARENT, parents[name])

    def create(
        self,
        experiment: str,
        params: Mapping[str, str],
        tags: Mapping[str, str],
        *,
        start_time: int | None = None,
    ) -> str:
        """Begin a run, which counts for nothing until `complete`, and give its id."""
        tags = {name: value for name, value in tags.items() if name != COMPLETE}
        tags[PROCESS] = process_identity()
        with self._trying_to("write to"):
            run = self.client.create_run(self._experiment_id(experiment), start_time, tags)
            self.client.log_batch(run.info.run_id, params=[Param(*item) for item in params.items()])
        return str(run.info.run_id)

    def amend(self, run_id: str, params: Mapping[str, str], tags: Mapping[str, str]) -> None:
        """Add params to a run under way, and add or replace tags."""
        new_params = [Param(*item) for item in params.items()]
        new_tags = [RunTag(*item) for item in tags.items()]
        with self._trying_to("write to"):
            self.client.log_batch(run_id, params=new_params, tags=new_tags)

    def attach(self, run_id: str, path: Path) -> None:
        """Store a file, or a folder's files, as a run's artifacts."""
        log = self.client.log_artifacts if path.is_dir() else self.client.log_artifact
        with self._trying_to("write to"):
            log(run_id, str(path))

    def log_curve(self, run_id: str, name: str, values: Sequence[float], *, start: int) -> None:
        """Write a curve's points from position `start` on. Steps count from 1."""
        now = int(time.time() * 1000)
        points = [Metric(name, float(v), now, step) for step, v in enumerate(values, 1)][start:]
        with self._trying_to("write to"):
            self.client.log_batch(run_id, metrics=points)

    def complete(
        self,
        run_id: str,
        metrics: Mapping[str, float],
        *,
        end_time: int | None = None,
        counts: bool = True,
    ) -> None:
        """Write a run's numbers and then, last of all, the tag that makes it count."""
        end_time = end_time or int(time.time() * 1000)
        points = [Metric(name, float(value), end_time, 0) for name, value in metrics.items()]
        with self._trying_to("write to"):
            self.client.log_batch(run_id, metrics=points)
            self.client.set_terminated(run_id, "FINISHED", end_time)
            if counts:
                self.client.set_tag(run_id, COMPLETE, "true")

    def close_job(self, job: str, status: str, error: str) -> ClosedJob:
        """Let one completed run of a sweep's job count, and mark its others with `status`."""
        record, marked = None, None
        with self._trying_to("write to"):
            condition = f"tags.`{JOB}` = '{job}'"
            for experiment, run in list(self._search(condition, ViewType.ACTIVE_ONLY)):
                run_id, tags = run.info.run_id, run.data.tags
                if COMPLETE in tags and record is None:
                    record = _record(experiment, run)
                elif COMPLETE in tags:  # on a worker that was given up for dead, but was not
                    self.client.delete_tag(run_id, COMPLETE)
                    self.client.set_terminated(run_id, "KILLED")
                elif ERROR not in tags:
                    error = f"It is a draft, because {tags[DRAFT]}." if DRAFT in tags else error
                    self.client.set_tag(run_id, ERROR, error[:4000])
                    self.client.set_terminated(run_id, status)
                    marked = marked or run_id
        return ClosedJob(record.run_id if record else marked, record, error)

    def mark_abandoned_runs(self) -> None:
        """Mark as KILLED the runs of this machine whose process died without a word."""
        this_host = process_identity().partition(":")[0]
        with self._trying_to("read"):
            running = list(self._search("attributes.status = 'RUNNING'", ViewType.ACTIVE_ONLY))
        for _, run in running:
            owner = run.data.tags.get(PROCESS, "")
            if owner.startswith(f"{this_host}:"):
                _host, pid, _started = owner.split(":")
                with suppress(psutil.Error):
                    if process_identity(int(pid)) == owner:
                        continue
                with self._trying_to("write to"):
                    if self.client.get_run(run.info.run_id).info.status == "RUNNING":
                        self.client.set_terminated(run.info.run_id, "KILLED")

    def _search(self, condition: str, view: int) -> Iterator[tuple[str, MlflowRun]]:
        names: dict[str, str] = {}
        token = None
        while True:
            page = self.client.search_experiments(view, page_token=token)
            names |= {experiment.experiment_id: experiment.name for experiment in page}
            if not (token := page.token):
                break
        while names:
            page = self.client.search_runs(list(names), condition, view, _PAGE, page_token=token)
            yield from ((names[run.info.experiment_id], run) for run in page)
            if not (token := page.token):
                break

    def _completed(self, view: int, *conditions: str) -> list[RunRecord]:
        condition = " AND ".join([f"tags.`{COMPLETE}` = 'true'", *conditions])
        if self._is_own and view == ViewType.ACTIVE_ONLY and not conditions:
            records = select_runs(self.workspace.database)
        else:
            records = [_record(*found) for found in self._search(condition, view)]
        return sorted(records, key=lambda record: (record.start_time, record.origin))

    def _experiment_id(self, name: str) -> str:
        with self._lock():
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                # Left to itself, a database store puts artifacts under the working directory.
                folder = self.workspace.artifacts / re.sub(r"[^\w-]", "_", name)
                location = folder.as_uri() if self.uri.startswith("sqlite:") else None
                tags = {"mlflow.experimentKind": "custom_model_development"}
                try:
                    return str(self.client.create_experiment(name, location, tags))
                except MlflowException:  # on a server, another machine may have come first
                    if (experiment := self.client.get_experiment_by_name(name)) is None:
                        raise
            if experiment.lifecycle_stage != "active":
                self._reopen(experiment.experiment_id)
            return str(experiment.experiment_id)

    def _reopen(self, experiment_id: str) -> None:
        """A deleted experiment keeps its name, so bring it back, but not the runs deleted in it."""
        self.client.restore_experiment(experiment_id)
        while runs := self.client.search_runs([experiment_id]):
            for run in runs:
                self.client.delete_run(run.info.run_id)

    def _sync_reference_runs(self) -> None:
        """Add the file's new runs, and withdraw those that it gave and has changed or lost."""
        path = self.workspace.reference_runs
        if not path.exists():
            return
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        if self.client.get_experiment(_DEFAULT_EXPERIMENT).tags.get(_IMPORTED_REFERENCE) == digest:
            return
        try:
            listed = read_records(path)
        except CoreflabError as error:  # the user's own runs do not depend on it
            cause = str(error).partition("\n")[0].partition(". Write the file")[0].rstrip(".")
            warn(
                f"The reference runs were not renewed: {cause}. Restore the file with git, or "
                "delete it and run `coreflab init .`"
            )
            return
        tags = {REFERENCE: "true", FROM_FILE: "true"}
        records = {r.origin: r.model_copy(update={"tags": r.tags | tags}) for r in listed}
        for run in self.runs():
            if FROM_FILE in run.tags and _content(run) != _content(records.get(run.origin)):
                self.client.delete_tag(run.run_id, COMPLETE)  # so it can return with the file
                self.client.delete_run(run.run_id)
        # Deleted runs count as present, so that what the user deleted stays deleted.
        missing = _missing(records.values(), present=self._completed(ViewType.ALL))
        names = sorted({record.experiment for record in missing})
        try:
            insert_runs(
                self.workspace.database, missing, {n: self._experiment_id(n) for n in names}
            )
        except sqlite3.Error as error:  # a later MLflow may have other columns
            warn(f"The reference runs were not added: {error}. Run `coreflab runs import {path}`.")
            return
        self.group_trials()
        self.client.set_experiment_tag(_DEFAULT_EXPERIMENT, _IMPORTED_REFERENCE, digest)


def _content(record: RunRecord | None) -> str | None:
    """As text, in which NaN equals itself."""
    if record is None:
        return None
    return json.dumps(
        [record.params, record.metrics, record.tags.get(CONFIGURATION)], sort_keys=True
    )


def _missing(records: Iterable[RunRecord], *, present: list[RunRecord]) -> list[RunRecord]:
    origins = {record.origin for record in present}
    return list({r.origin: r for r in records if r.origin not in origins}.values())


def _record(experiment: str, run: MlflowRun) -> RunRecord:
    return RunRecord(
        format_version=FORMAT_VERSION,
        run_id=run.info.run_id,
        experiment=experiment,
        status="FINISHED",
        start_time=run.info.start_time,
        params=run.data.params,
        metrics=run.data.metrics,
        tags=run.data.tags,
    )
