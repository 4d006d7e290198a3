"""Where things are: the notebooks, the store, the cache and the corpora."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from coreflab.atomic import atomic_path
from coreflab.errors import CoreflabError

_PACKAGE = Path(__file__).resolve().parent
_STARTER_FILES = (
    "notebooks/*.ipynb",
    "params/**/*.yaml",
    "mlruns/reference.jsonl",
    "mlruns/predictions/*.npz",
    "docs/**/*.*",
)
_SQLITE = "sqlite:///"


def is_server(uri: str) -> bool:
    """Whether a tracking URI names an MLflow server."""
    return uri.startswith(("http://", "https://"))


def hide_passwords(text: str) -> str:
    """A URI, or a message that quotes one, without the credentials that it may hold."""
    text = re.sub(r"://(?!/)\S*@", "://***@", text)
    return re.sub(r"(?i)([?&](?:password|pwd|token)=)[^&\s]*", r"\1***", text)


@dataclass(frozen=True)
class Workspace:
    """A folder with `notebooks/` and `params/`, and the places that go with it."""

    root: Path

    @classmethod
    def find(cls) -> "Workspace":
        """The nearest workspace upwards from the working directory.

        A kernel starts wherever its caller stood, so the checkout that holds this package
        comes next. Where there is none at all, the working directory serves.
        """
        for origin in (Path.cwd().resolve(), _PACKAGE):
            for folder in (origin, *origin.parents):
                if (folder / "notebooks").is_dir() and (folder / "params").is_dir():
                    return cls(folder)
        return cls(Path.cwd())

    @classmethod
    def shipped(cls) -> "Workspace":
        """The release's own files. pyproject.toml puts them into a wheel; a checkout has them."""
        shipped = cls(
            _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parents[1]
        )
        if not shipped.notebooks.is_dir():
            raise CoreflabError(f"The coreflab in {_PACKAGE} lacks its notebooks. Reinstall it.")
        return shipped

    def lay_out(self) -> list[Path]:
        """Copy in the release's notebooks, parameters, reference runs and manual.

        A file that is there already stays. Those that differ from the release's are returned.
        """
        source = self.shipped().root
        kept = []
        for original in sorted(path for pattern in _STARTER_FILES for path in source.glob(pattern)):
            copy, content = self.root / original.relative_to(source), original.read_bytes()
            if not os.path.exists(copy):  # noqa: PTH110 (pathlib raises where it may not look)
                with atomic_path(copy) as temporary:
                    temporary.write_bytes(content)
            elif not (copy.is_file() and os.access(copy, os.R_OK)) or copy.read_bytes() != content:
                kept.append(copy)
        return kept

    def require_notebooks(self) -> None:
        """Refuse a folder that serves only because no workspace was found."""
        if not self.notebooks.is_dir():
            raise CoreflabError(
                f"{self.root} is in no workspace: no folder from there upwards has notebooks/ and "
                "params/. Change to one, or make one with `coreflab init DIR`."
            )

    def require_store(self) -> None:
        """Refuse to begin a store in a folder that the user did not mean for one."""
        if self.home == self.root and self.uses_own_store and not self.database.exists():
            self.require_notebooks()

    def resolve(self, path: str | Path) -> Path:
        """A path as written in a parameter file: relative ones start at the root."""
        return self.root / Path(path).expanduser()

    def _from_environment(self, variable: str) -> Path | None:
        # Relative to the root, so that a shell and a kernel in notebooks/ mean the same folder.
        value = os.environ.get(variable)
        return self.resolve(value).resolve() if value else None

    @property
    def notebooks(self) -> Path:
        return self.root / "notebooks"

    @property
    def home(self) -> Path:
        """The folder that holds the store and the cache: `COREFLAB_HOME`, or the root."""
        return self._from_environment("COREFLAB_HOME") or self.root

    @property
    def data(self) -> Path | None:
        """The folder of corpora, `COREFLAB_DATA`. It may be read-only."""
        return self._from_environment("COREFLAB_DATA")

    @property
    def cache(self) -> Path:
        """Downloads, features and checkpoints: whatever can be made again."""
        return self.home / ".cache"

    @property
    def private(self) -> Path:
        """The user's own cache folder, which no clone holds, unless `COREFLAB_HOME` names one."""
        has_home = self._from_environment("COREFLAB_HOME")
        return self.cache if has_home else user_cache_path("coreflab")

    @property
    def features(self) -> Path:
        """The cached features. Without a workspace they leave nothing in the working directory."""
        return (self.cache if self.notebooks.is_dir() else self.private) / "features"

    @property
    def checkpoints(self) -> Path:
        return self.cache / "checkpoints"

    @property
    def store(self) -> Path:
        return self.home / "mlruns"

    @property
    def database(self) -> Path:
        return self.store / "mlflow.db"

    @property
    def tracking_uri(self) -> str:
        """`MLFLOW_TRACKING_URI`, or else the workspace's own database."""
        uri = os.environ.get("MLFLOW_TRACKING_URI") or self._own_uri
        if uri.startswith(_SQLITE):  # one name for one file, wherever the process stands
            path = self.resolve(uri.removeprefix(_SQLITE))
            is_own = path.resolve() == self.database.resolve()
            return self._own_uri if is_own else _SQLITE + path.as_posix()
        return uri

    @property
    def uses_own_store(self) -> bool:
        return self.tracking_uri == self._own_uri

    @property
    def _own_uri(self) -> str:
        return _SQLITE + self.database.as_posix()

    @property
    def artifacts(self) -> Path:
        return self.store / "artifacts"

    @property
    def reference_runs(self) -> Path:
        """The project's own runs. They are committed, so they stay with the root."""
        return self.root / "mlruns" / "reference.jsonl"

    def reference_predictions(self, run_id: str) -> Path:
        """Where a reference run's predictions are, if they were kept."""
        return self.root / "mlruns" / "predictions" / f"{run_id}.npz"
