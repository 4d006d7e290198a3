"""Creating the workspace's database, and upgrading it when MLflow's schema has moved on."""

import sqlite3
import tempfile
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import mlflow.db
from alembic.script import ScriptDirectory

from coreflab.atomic import atomic_path
from coreflab.errors import CoreflabError, warn


def prepare_database(path: Path) -> bool:
    """Bring the database to the installed MLflow's schema, and say whether it is new.

    MLflow's migrations are no transaction, and one that is cut short leaves a database that none
    can finish. So they run on a draft, which then takes the database's place in one transaction.
    """
    with closing(sqlite3.connect(path, timeout=60)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        revision = None
        if "alembic_version" in tables:
            (revision,) = database.execute(
                "SELECT max(version_num) FROM alembic_version"
            ).fetchone()
        if revision == revisions()[0]:
            return False
        if revision and revision not in revisions():
            raise CoreflabError(
                f"{path} was written by a later MLflow than this one, {mlflow.__version__}. "
                "Upgrade MLflow, or set COREFLAB_HOME to use another store."
            )
        # Until the connection closes: a run logged after the draft was taken would be lost.
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        with tempfile.TemporaryDirectory(prefix="coreflab-", ignore_cleanup_errors=True) as folder:
            draft = Path(folder) / path.name
            _copy(database, draft)
            _migrate(draft, original=path)
            if tables:
                backup = path.with_name(f"{path.stem}-backup-{time.strftime('%Y%m%d-%H%M%S')}.db")
                with atomic_path(backup) as temporary:
                    _copy(database, temporary)
                warn(f"Upgrading the store for MLflow {mlflow.__version__}. Its backup is {backup}")
            with closing(sqlite3.connect(draft)) as migrated:
                migrated.backup(database)
    return not tables


@cache
def revisions() -> list[str]:
    """The schemas that the installed MLflow knows, the newest first."""
    scripts = ScriptDirectory(Path(mlflow.db.__file__).parent / "store" / "db_migrations")
    return [script.revision for script in scripts.walk_revisions()]


def _copy(database: sqlite3.Connection, path: Path) -> None:
    with closing(sqlite3.connect(path)) as copy:
        database.backup(copy)


def _migrate(draft: Path, *, original: Path) -> None:
    """What `mlflow db upgrade` does."""
    try:
        mlflow.db.commands(["upgrade", f"sqlite:///{draft.as_posix()}"], standalone_mode=False)
    except Exception as error:  # a migration is a script, and may raise anything
        cause = str(error).partition("\n")[0].rstrip(".")
        raise CoreflabError(
            f"MLflow could not migrate a copy of {original} in {draft.parents[1]}: {cause}. "
            "The store is unchanged. Check that the disk has room, or go back to the MLflow "
            "that wrote it."
        ) from error
