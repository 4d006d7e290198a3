"""Writing many finished runs into the workspace's database at once.

MLflow's client takes six transactions a run, which makes the reference runs the slowest part of a
first study. These are the same rows, in one transaction.
"""

import math
import sqlite3
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from coreflab.tracking.records import COMPLETE, FORMAT_VERSION, NAME, ORIGIN, RunRecord


def insert_runs(path: Path, records: Iterable[RunRecord], experiments: Mapping[str, str]) -> None:
    """Add all of `records` or none. `experiments` gives the id for each experiment's name."""
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        database.execute("PRAGMA cache_size = -200000")  # in KiB; the indices are filled at random
        for record in records:
            run, time = uuid.uuid4().hex, record.start_time
            tags = {NAME: record.origin, **record.tags, ORIGIN: record.origin, COMPLETE: "true"}
            database.execute(
                "INSERT INTO runs (run_uuid, name, source_type, source_name, entry_point_name, "
                "user_id, status, start_time, end_time, source_version, lifecycle_stage, "
                "artifact_uri, experiment_id) "
                "SELECT :run, :name, 'UNKNOWN', '', '', 'unknown', 'FINISHED', :time, :time, '', "
                "'active', artifact_location || '/' || :run || '/artifacts', experiment_id "
                "FROM experiments WHERE experiment_id = :id",
                {
                    "run": run,
                    "name": tags[NAME],
                    "time": time,
                    "id": experiments[record.experiment],
                },
            )
            for table, values in (("params", record.params), ("tags", tags)):
                database.executemany(
                    f"INSERT INTO {table} (run_uuid, key, value) VALUES (?, ?, ?)",
                    [(run, *item) for item in values.items()],
                )
            points = [(run, name, *_stored(value), time) for name, value in record.metrics.items()]
            for table in ("metrics", "latest_metrics"):
                database.executemany(
                    f"INSERT INTO {table} (run_uuid, key, value, is_nan, timestamp, step) "
                    "VALUES (?, ?, ?, ?, ?, 0)",
                    points,
                )


def _stored(value: float) -> tuple[float, bool]:
    """SQL has neither NaN nor infinity, so MLflow keeps a flag and the largest number."""
    if math.isnan(value):
        return 0.0, True
    return math.copysign(sys.float_info.max, value) if math.isinf(value) else value, False


def select_runs(path: Path) -> list[RunRecord]:
    """Every completed run. MLflow's client makes objects of each value, in 20 times as long."""
    with closing(sqlite3.connect(path, timeout=60)) as database:
        database.execute("BEGIN")  # so that all the tables are read as they were at one moment
        logged: dict[str, dict[str, dict[str, Any]]] = {}
        for name, query in (
            ("params", "SELECT run_uuid, key, value FROM params"),
            ("tags", "SELECT run_uuid, key, value FROM tags"),
            ("metrics", "SELECT run_uuid, key, IIF(is_nan, NULL, value) FROM latest_metrics"),
        ):
            logged[name] = defaultdict(dict)
            for run, key, value in database.execute(query):
                logged[name][run][key] = math.nan if value is None and name == "metrics" else value
        runs = database.execute(
            "SELECT run_uuid, experiments.name, start_time FROM runs JOIN experiments USING "
            "(experiment_id) WHERE 'active' = runs.lifecycle_stage "
            "AND 'active' = experiments.lifecycle_stage"
        ).fetchall()
    return [
        RunRecord(
            format_version=FORMAT_VERSION,
            run_id=run,
            experiment=experiment,
            status="FINISHED",
            start_time=start_time,
            **{name: by_run[run] for name, by_run in logged.items()},
        )
        for run, experiment, start_time in runs
        if logged["tags"][run].get(COMPLETE) == "true"
    ]
