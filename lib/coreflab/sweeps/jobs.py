"""A study's runs as jobs, each with the key that says whether it has been done."""

from collections.abc import Sequence
from dataclasses import dataclass

from coreflab.corpus import Corpus
from coreflab.parameters import CorpusParameters, Parameters
from coreflab.tracking.records import run_key, run_params


@dataclass(frozen=True)
class Job:
    """One execution of a notebook. `params` are what its run will log."""

    parameters: Parameters
    params: dict[str, str]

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
        return " ".join([self.parameters.notebook, *shown])


def plan_jobs(runs: Sequence[Parameters]) -> list[Job]:
    """Make one job of each distinct run.

    Keys need the corpus's content and the encoder's revision, so a corpus that cannot be read or
    an encoder that cannot be had is reported here, before anything has started.
    """
    corpora: dict[object, Corpus] = {}
    jobs: dict[str, Job] = {}
    for parameters in runs:
        corpus = None
        if isinstance(parameters, CorpusParameters):
            if parameters.reading() not in corpora:
                corpora[parameters.reading()] = parameters.load()
            corpus = corpora[parameters.reading()]
        job = Job(parameters, run_params(parameters, corpus))
        jobs.setdefault(job.key, job)
    return list(jobs.values())
