"""A study's runs as jobs, each with the key that says whether it has been done."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coreflab.corpus import Corpus
from coreflab.errors import CoreflabError, warn
from coreflab.parameters import NOTEBOOKS, CorpusParameters, Parameters
from coreflab.parameters.notebook_file import NotebookFile
from coreflab.tracking.identity import code_param
from coreflab.tracking.records import run_key, run_params
from coreflab.workspace import Workspace


@dataclass(frozen=True)
class Job:
    """One execution of a notebook. `params` are what its run will log, and `tags` its own."""

    parameters: Parameters
    params: dict[str, str]
    notebook: Path
    starts_run: bool = True
    """Whether the notebook logs a run. If it does not, the study logs that it ran."""
    tags: dict[str, str] = field(default_factory=dict)
    modules: Path | None = None
    """An earlier run's copy of the user's modules, to import in place of the workspace's."""

    @property
    def is_trial(self) -> bool:
        return "search" in self.params

    @property
    def has_known_key(self) -> bool:
        """Whether its run's key says all about it, so that such a run need not be made again.

        A notebook that logs no model reads the store or other files, and is never up to date.
        """
        if self.parameters.library_class is Parameters:  # the library knows nothing of it
            return not self.starts_run
        return "model" in self.params

    @property
    def key(self) -> str:
        return run_key(self.params)

    def __str__(self) -> str:
        usual = self.parameters.usual(self.params)
        names = [*(name for name in usual if name != "seed"), "seed"]
        shown = (
            f"{name}={self.params[name]}"
            for name in names
            if name in self.params
            and (name in ("model", "encoder", "seed") or self.params[name] != str(usual[name]))
        )
        return " ".join([self.parameters.stem(), *shown])


class Planner:
    """Makes jobs, and reads each corpus and each notebook once.

    Keys need the corpus's content and the encoder's revision, so a corpus that cannot be read or
    an encoder that cannot be had is reported here, before anything has started.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._corpora: dict[object, Corpus] = {}
        self._notebooks: dict[object, tuple[dict[str, str], bool]] = {}

    def job(
        self, parameters: Parameters, notebook: Path | None = None, modules: Path | None = None
    ) -> Job:
        path = notebook or self._workspace.notebooks / f"{parameters.stem()}.ipynb"
        if not path.is_file():
            root = self._workspace.root
            raise CoreflabError(f"{path} is missing. `coreflab init {root}` restores it.")
        if (path, modules) not in self._notebooks:
            file = NotebookFile.read(path)
            code = code_param(file, type(parameters), modules)
            self._notebooks[path, modules] = code, file.starts_run
            is_numbered_model = path.stem in NOTEBOOKS and "protocol" in parameters.constants
            if code and is_numbered_model and notebook is None:
                warn(
                    f"{path} is edited, or from an earlier release, so its runs count as a model "
                    "of your own. To renew it, delete it and run `coreflab init .`"
                )
        code, starts_run = self._notebooks[path, modules]
        params = run_params(parameters, self._corpus(parameters))
        job = Job(parameters, params, path, starts_run, modules=modules)
        if job.has_known_key:
            job.params.update(code)
        return job

    def _corpus(self, parameters: Parameters) -> Corpus | None:
        if not isinstance(parameters, CorpusParameters):
            return None
        if parameters.reading() not in self._corpora:
            self._corpora[parameters.reading()] = parameters.load()
        return self._corpora[parameters.reading()]


def plan_jobs(runs: Sequence[Parameters], planner: Planner | None = None) -> list[Job]:
    """Make one job of each distinct run."""
    planner = planner or Planner(Workspace.find())
    jobs: dict[str, Job] = {}
    for job in map(planner.job, runs):
        jobs.setdefault(job.key, job)
    return list(jobs.values())
