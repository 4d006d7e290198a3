"""The rows that this paper's tables share: the controls, the paper's 15 models, and any others."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from coreflab.evaluation.masked.splits import TRAIN_FRACTION
from coreflab.reports.graph_paper.published import ENCODERS, PUBLISHED, Published
from coreflab.reports.results import Cohort, Result, labels, model_name

CONTROLS = ("closure", "same_topic", "lemma", "cosine", "propagated")
VIEWS = {"random": "conll_f1", "hard": "conll_f1_hard", "graph": "conll_f1_graph"}

Settings = tuple[tuple[str, str], ...]
_SPLIT_SETTINGS = ("topics", "split_seed")
_ALONG_CURVE = ("seed", "train_fraction", "split_fingerprint")
_FEW_LINKS = 100  # with fewer, one link moves a score by about a point

VIEWS_NOTE = (
    "CoNLL F1 under three views. Random: the test links among as many random non-links, closest "
    "to the paper. Hard: among non-links from inside a topic; compare models by this one. Graph: "
    "all mentions clustered, training links included."
)
CPU_NOTE = (
    "MP is a mention-pair model. In the cpu profile it sees bare spans, for one epoch or 100 "
    "updates if that is more, which makes it a weaker baseline than the paper's."
)
NEGATIVES_NOTE = (
    "By default autoencoders draw fresh non-links in every epoch, while mention-pair models have "
    "only the split's stored ones. That favours the autoencoders, most of all with little data."
)


@dataclass(frozen=True)
class Row:
    """A model, with a result for each share of links that it was run on."""

    label: str
    model: str
    by_fraction: dict[float, Result]
    published: Published | None = None

    @property
    def result(self) -> Result | None:
        """The result with all the training links."""
        return self.by_fraction.get(TRAIN_FRACTION)

    @property
    def profile(self) -> str:
        return next((result.params["profile"] for result in self.by_fraction.values()), "")

    @property
    def heading(self) -> dict[str, str]:
        """The first cells of a table of the results with all the training links."""
        seeds = len(self.result.runs) if self.result else 0
        return {"Model": self.label, "Profile": self.profile, "Seeds": str(seeds)}

    @property
    def family(self) -> str:
        families = {"gae": "GAE", "vgae": "VGAE", "mention_pair": "mention pair"}
        return families.get(self.model, "control" if self.model in CONTROLS else "other")


def _published(result: Result) -> Published | None:
    params = result.params
    encoder = params.get("encoder", "").rpartition("/")[2]
    identity = result.model, params.get("variant") or params.get("layers", "")
    matches = (p for p in PUBLISHED if (p.model, p.detail) == identity)
    return next((p for p in matches if encoder in ENCODERS[p.encoder]), None)


def main_results(cohort: Cohort) -> list[Result]:
    """The results on the split with the most models, each at its most usual settings."""

    def most_usual(options: list[Settings]) -> Settings:
        counts = Counter(options)
        return min(counts, key=lambda option: (len(option), -counts[option], option))

    def split_of(result: Result) -> Settings:
        return tuple(item for item in result.settings.items() if item[0] in _SPLIT_SETTINGS)

    models = Counter(split for split, _ in {(split_of(r), r.name) for r in cohort.results})
    split = most_usual([split for split in models if models[split] == max(models.values())])
    by_model = defaultdict(list)
    for result in cohort.results:
        if split_of(result) == split:
            by_model[result.name, result.params["profile"]].append(result)
    chosen = {}
    for results in by_model.values():
        usual = most_usual([tuple(result.settings.items()) for result in results])
        for result in sorted(results, key=lambda result: result.start_time):
            if tuple(result.settings.items()) == usual:  # of two splits made alike, the newer
                chosen[_curve(result), result.params["train_fraction"]] = result
    return list(chosen.values())


def varied_results(cohort: Cohort) -> list[Result]:
    """The results that are not among the main ones."""
    main = set(map(id, main_results(cohort)))
    return [result for result in cohort.results if id(result) not in main]


def _curve(result: Result) -> frozenset[tuple[str, str]]:
    return frozenset(item for item in result.params.items() if item[0] not in _ALONG_CURVE)


def paper_rows(cohort: Cohort) -> list[Row]:
    """A row for each model among the main results; `variations` has the other results.

    Where the paper's encoders or their counterparts are in use, its models that were not run get
    empty rows.
    """
    curves: dict[object, dict[float, Result]] = defaultdict(dict)
    for result in main_results(cohort):
        curves[_curve(result)][float(result.params["train_fraction"])] = result
    fullest = [curve[max(curve)] for curve in curves.values()]
    rows = [
        Row(label, result.model, curve, _published(result))
        for label, result, curve in zip(labels(fullest), fullest, curves.values(), strict=True)
    ]

    present = {row.published for row in rows}
    is_papers_corpus = cohort.params["corpus"].lower() in ("ecbplus", "encore")
    if is_papers_corpus or any(p and p.encoder != "NoFeatures" for p in present):
        is_dutch = cohort.params.get("language") == "nl"
        for p in PUBLISHED:
            if p not in present:
                label = model_name(p.model, ENCODERS[p.encoder][is_dutch], p.detail)
                rows.append(Row(label, p.model, {}, p))
    rows += (Row(name, name, {}) for name in CONTROLS if all(row.model != name for row in rows))

    def place(row: Row) -> tuple[int, int, str]:
        models = [*CONTROLS, "mention_pair", "gae", "vgae", row.model]
        in_paper = PUBLISHED.index(row.published) if row.published else len(PUBLISHED)
        return models.index(row.model), in_paper, row.label

    return sorted(rows, key=place)


def caveats(rows: list[Row]) -> list[str]:
    """What a reader has to know before comparing these rows."""
    notes = [CPU_NOTE] * any(row.profile == "cpu" for row in rows)
    notes += [NEGATIVES_NOTE] * any(r.model == "mention_pair" and r.profile for r in rows)
    links = [n for r in rows for run in r.by_fraction.values() for n in run.values("test_links")]
    if links and min(links) < _FEW_LINKS:
        notes.append(f"The {min(links):.0f} test links are too few to rank models.")
    return notes
