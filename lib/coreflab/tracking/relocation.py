"""Keeping a store's artifacts with it when the workspace is moved or copied."""

import sqlite3
from contextlib import closing

from coreflab.workspace import Workspace


def reroot_artifacts(workspace: Workspace) -> None:
    """Point experiments and runs at the workspace's own artifacts folder.

    MLflow stores absolute paths and has no call to change them. Left alone, a copy would show no
    artifacts, and write its new ones into the original.
    """
    here = workspace.artifacts.as_uri()
    ending = f"/{workspace.artifacts.relative_to(workspace.home).as_posix()}"
    with closing(sqlite3.connect(workspace.database, timeout=60)) as database, database:
        rows = database.execute("SELECT experiment_id, artifact_location FROM experiments")
        for experiment, location in rows.fetchall():
            there = (location or "").rpartition("/")[0]
            if there.startswith("file:") and there.endswith(ending) and there != here:
                for table, column in (
                    ("experiments", "artifact_location"),
                    ("runs", "artifact_uri"),
                ):
                    database.execute(
                        f"UPDATE {table} SET {column} = :here || substr({column}, :cut + 1) "
                        f"WHERE experiment_id = :id AND substr({column}, 1, :cut) = :there",
                        {"here": here, "there": there, "cut": len(there), "id": experiment},
                    )
