"""The results that may stand in one of a paper's tables, and the notes that such tables share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from coreflab.reports.results import Result, file_name, tabled_results
from coreflab.reports.tables import Table
from coreflab.tracking import RunRecord

_SHARED = ("corpus", "corpus_fingerprint", "kind", "language")
_FEW_LINKS = 100  # with fewer, one link moves a score by about a point
_COSTS = {
    "Train s": ("train_seconds", ",.1f"),
    "Train CPU s": ("train_cpu_seconds", ",.1f"),
    "Inference s": ("inference_seconds", ",.3f"),
    "Parameters": ("trainable_parameters", ",.0f"),
    "Size MB": ("model_mb", ",.3f"),
    "Peak RAM MB": ("peak_ram_mb", ",.0f"),
}

SCORES_NOTE = "CoNLL F1 in percent, with singletons; mean ± standard deviation over seeds."
VIEWS_NOTE = (
    "There are three views. Random: the test links among as many random non-links, closest to the "
    "paper. Hard: among non-links from inside a topic; compare models by this one. Graph: all "
    "mentions clustered, training links included."
)
SAMPLE_NOTE = (
    "The sample corpus is model-written and model-labelled. Its scores show that the code runs, "
    "and are not results."
)
_NON_LINKS_NOTE = (
    "MP is a mention-pair model. It has only the split's stored non-links, while autoencoders by "
    "default draw fresh ones in every epoch. That favours them, most of all with little data."
)
_CPU_NOTES = {
    "mention_pair": "Unless its label says otherwise, an MP in the cpu profile sees bare spans "
    "for one epoch or 100 updates if that is more, so it is a weaker baseline than the paper's.",
    "joint": "In the cpu profile the joint model has narrower layers than the paper's, and its own "
    "initialisation and schedule; see docs/embedding-paper.md.",
}


@dataclass(frozen=True)
class Cohort:
    """The library's own models on one corpus under one protocol, from one source of runs."""

    folder: str
    results: tuple[Result, ...]
    remark: str = ""  # what sets it apart from newer runs on a corpus of the same name

    @property
    def corpus(self) -> str:
        return self.results[0].params["corpus"]

    @property
    def kind(self) -> str:
        return self.results[0].params.get("kind", "event")

    @property
    def title(self) -> str:
        kind = ", entities" if self.kind == "entity" else ""
        source = "reference runs" if self.results[0].is_reference else "your runs"
        return f"{self.corpus}{kind} ({source}{self.remark})"


def cohorts(records: Iterable[RunRecord], protocol: str) -> list[Cohort]:
    """Reference runs come first, and a corpus's newest content has the plain folder name."""
    by_folder: dict[str, dict[tuple[str, ...], list[Result]]] = defaultdict(dict)
    for result in sorted(tabled_results(records, protocol), key=lambda r: -r.start_time):
        if result.is_standard:
            folder = file_name(result.params["corpus"])
            folder += "-entities" if result.params.get("kind") == "entity" else ""
            folder += "" if result.is_reference else "-own"
            shared = tuple(result.params.get(name, "") for name in _SHARED)
            by_folder[folder].setdefault(shared, []).append(result)
    found = []
    for folder, versions in sorted(by_folder.items()):
        newest, *earlier = versions.values()
        found.append(Cohort(folder, tuple(newest)))
        for number, version in enumerate(earlier, start=2):
            remark = _difference(version[0].params, newest[0].params)
            found.append(Cohort(f"{folder}-{number}", tuple(version), remark))
    return sorted(found, key=lambda cohort: not cohort.results[0].is_reference)


def _difference(params: Mapping[str, str], newest: Mapping[str, str]) -> str:
    return "".join(
        f", on the earlier content {params.get(name, '')[:8]}"
        if name == "corpus_fingerprint"
        else f", {name}={params.get(name, 'none')}"
        for name in _SHARED
        if params.get(name) != newest.get(name)
    )


def caveats(results: Iterable[Result]) -> list[str]:
    """What a reader has to know before comparing these results."""
    results = [result for result in results if result]
    on_cpu = {result.model for result in results if result.profile == "cpu"}
    notes = [_NON_LINKS_NOTE] if any(result.model == "mention_pair" for result in results) else []
    notes += [note for model, note in _CPU_NOTES.items() if model in on_cpu]
    links = [count for result in results for count in result.values("test_links")]
    if links and min(links) < _FEW_LINKS:
        notes.append(f"The {min(links):.0f} test links are too few to rank models.")
    corpora = {
        (r.params.get("corpus", ""), r.params.get("corpus_fingerprint", "?")) for r in results
    }
    notes += [f"Corpus {name} (content {content})." for name, content in sorted(corpora)]
    return [*notes, SAMPLE_NOTE] if any(name == "sample" for name, _ in corpora) else notes


def cost_cells(result: Result) -> dict[str, str]:
    return {heading: result.cell(metric, form) for heading, (metric, form) in _COSTS.items()}


def costs_table(name: str, title: str, rows: Sequence[tuple[dict[str, str], Result]]) -> Table:
    """The time, size and memory of each result, after the cells that name it."""
    machines = list(dict.fromkeys(machine for _, result in rows for machine in result.machines))
    shown = []
    for leading, result in rows:
        shown.append(leading | cost_cells(result))
        if len(machines) > 1:
            used = sorted(machines.index(machine) + 1 for machine in result.machines)
            shown[-1]["Machine"] = ", ".join(map(str, used))
    setups = Counter(
        f"{run.tags.get('threads', '?')} thread(s) a run and "
        f"{run.tags.get('concurrent_jobs', '1')} job(s) a study"
        for _, result in rows
        for run in result.runs
    )
    notes = [
        "Means over seeds. Times leave out feature extraction; under the masked protocol, "
        "inference is over the random view's test pairs. Other work on the machine lengthens the "
        "seconds, and far less the CPU seconds. RAM is the whole process's, libraries included.",
        "Times compare only on one machine, and a row with several averages them.",
        " ".join(f"Machine {n}: {machine}." for n, machine in enumerate(machines, start=1)),
        " ".join(f"{count} runs had {setup}." for setup, count in setups.items()),
    ]
    return Table(name, title, shown, [*notes, *caveats(result for _, result in rows)])
