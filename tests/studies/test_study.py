from collections import Counter
from pathlib import Path

import pytest
from papermill.iorw import read_yaml_file

from coreflab.errors import CoreflabError
from coreflab.parameters import NOTEBOOKS
from coreflab.studies.jobs import plan_jobs
from coreflab.studies.study import load_study, parse_assignments, read_study, select

PARAMS = Path(__file__).parents[2] / "params"
STUDY = """\
defaults: {language: no, learning_rate: 1e-3, encoder: featureless}
grid: {train_fraction: [0.05, 0.85]}
seeds: [4, 2]
runs:
  - notebook: 03_baselines  # café
    seeds: 0
    model: closure
  - notebook: notebooks/04_gae.ipynb
    train_fraction: 0.5
    grid: {hidden: [8, 16]}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, *assignments, encoding="utf-8"):
        (path := tmp_path / "study.yaml").write_bytes(text.encode(encoding))
        return read_study(path, overrides=parse_assignments(assignments, "--set"))

    return read


def test_a_study_expands_with_one_seed_of_everything_first(read):
    runs = read(STUDY)
    assert [(r.notebook[:2], r.train_fraction, getattr(r, "hidden", 0), r.seed) for r in runs] == [
        ("03", 0.05, 0, 0),
        ("03", 0.85, 0, 0),
        ("04", 0.5, 8, 4),
        ("04", 0.5, 16, 4),
        ("04", 0.5, 8, 2),
        ("04", 0.5, 16, 2),
    ]
    assert (runs[-1].language, runs[-1].learning_rate) == ("no", 0.001)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_saved_on_windows_reads_the_same(read, encoding):
    assert read(STUDY.replace("\n", "\r\n"), encoding=encoding) == read(STUDY)


def test_a_study_pasted_from_a_web_page_reads_the_same(read):
    assert read(STUDY.replace(" ", "\N{NO-BREAK SPACE}")) == read(STUDY)


def test_set_wins_over_the_file_and_only_selects(read):
    runs = read(STUDY, "seeds=[7]", "hidden=3", "corpus=my: data #1.csv")
    assert {(run.seed, run.corpus) for run in runs} == {(7, "my: data #1.csv")}
    assert [run.hidden for run in runs[2:]] == [3]
    only = parse_assignments(["model=gae", "encoder=featureless", "hidden=[8.0]"], "--only")
    assert [(run.hidden, run.seed) for run in select(read(STUDY), only)] == [(8, 4), (8, 2)]
    with pytest.raises(CoreflabError, match="names seed twice"):
        parse_assignments(["seed=1", "seeds=2"], "--only")
    with pytest.raises(CoreflabError, match="matches no run"):
        select(runs, {"seed": [1]})
    with pytest.raises(CoreflabError, match="Did you mean 'seed'"):
        select(runs, {"sead": [1]})


@pytest.mark.parametrize("nothing", ["none", "null", "[null]", "featureless"])
def test_only_finds_a_part_that_is_left_out(read, nothing):
    runs = read("runs: [{notebook: 07_embedding_ablations, grid: {static: [null, glove]}}]")
    assert select(runs, parse_assignments([f"static={nothing}"], "--only")) == runs[:1]


@pytest.mark.parametrize(
    ("text", "lists"),
    [
        ("a", [["a"]]),
        ("[a,b]", [["a", "b"]]),
        ("[[a],[b]]", [["a"], ["b"]]),
        ("[]", [[]]),
        ("null", [[]]),
    ],
)
def test_set_and_only_give_a_list_whole_to_a_parameter_that_takes_one(read, text, lists):
    assert [
        run.transfer for run in read("runs: [13_article_resolver]", f"transfer={text}")
    ] == lists
    runs = read("runs: [13_article_resolver]", "transfer=[[],[a],[b],[a,b]]")
    chosen = select(runs, parse_assignments([f"transfer={text}"], "--only"))
    assert [run.transfer for run in chosen] == lists


def test_the_report_comes_after_every_seed(read):
    runs = read("seeds: [0, 1]\nruns: [11_report, 04_gae]")
    assert [run.notebook for run in runs] == ["04_gae", "04_gae", "11_report"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    model", "\tmodel", r"study.yaml:7: YAML does not allow a tab"),
        ("seeds: [4", "seed: [4", "a study has no 'seed'. Did you mean 'seeds'"),
        ("learning_rate", "learningrate", "Did you mean 'learning_rate'"),
        ("model: closure", "hidden: 8", "run 1: 03_baselines has no parameter 'hidden'"),
        ("[8, 16]", "[8, big]", "run 2: 04_gae cannot take hidden='big'"),
        ("[8, 16]", "[]", "list of hidden is empty"),
        ("[8, 16]}", "[8, 16]", r"study.yaml:\d+: "),
        ("03_baselines", "03_baseline", "Did you mean '03_baselines'"),
        ("seeds: 0", "model: lemma", "study.yaml:7: found duplicate key"),
        (STUDY, "", "has no runs"),
        (STUDY, "- a", "should hold `name: value` lines"),
        (STUDY, "corpus: sample", "flat parameter file"),
    ],
)
def test_mistakes_are_named_before_anything_runs(read, old, new, message):
    with pytest.raises(CoreflabError, match=message):
        read(STUDY.replace(old, new))


def test_every_problem_is_listed_at_once(read):
    with pytest.raises(CoreflabError) as error:
        read(STUDY.replace("closure", "closed").replace("0.5", "5"), "epoch=3")
    assert len(str(error.value).splitlines()) == 3


def test_keys_follow_parameters_and_content_and_not_paths(read, tmp_path):
    sample = (PARAMS.parent / "lib/coreflab/corpus/sample/sample.jsonl").read_text()

    def key(folder, text=sample, *assignments):
        (path := tmp_path / folder / "news.jsonl").parent.mkdir(exist_ok=True)
        path.write_text(text)
        runs = read("runs: [04_gae, 04_gae]", f"corpus={path}", "encoder=none", *assignments)
        (job,) = plan_jobs(runs)
        assert str(tmp_path) not in str(job.params)
        return job.key

    assert key("a") == key("b") == key("a", sample, "epochs=200")
    assert key("a") != key("a", sample, "epochs=201")
    assert key("a") != key("a", sample.replace(" the ", " thy ", 1))


@pytest.mark.parametrize("path", sorted(PARAMS.glob("*/*.yaml")), ids=lambda p: p.name)
def test_every_parameter_file_is_valid(path):
    if path.parent.name != "single":
        study = load_study(path)
        assert study.runs or study.searches
        return
    values = read_yaml_file(str(path))
    fitting = [n for n in NOTEBOOKS.values() if values.keys() <= n.model_fields.keys()]
    assert fitting[0].checked(values).corpus == values["corpus"]


def test_the_studies_hold_the_papers_models():
    def models(name):
        return Counter(r.notebook[3:] for r in read_study(PARAMS / name) if r.notebook > "04")

    # On ECB+, a seventh of each has the features of a whole sentence.
    assert models("ecb/graph_autoencoders.yaml") == {"gae": 7 * 3, "vgae": 7 * 3}
    assert models("ecb/low_data.yaml") == {"gae": 7 * 8 * 3, "vgae": 7 * 8 * 3}
    assert models("encore/table1.yaml") == {"gae": 18, "vgae": 18, "mention_pair": 9}


def test_a_study_of_the_first_resolver_is_told_its_successor(workspace):
    (study := workspace.root / "old.yaml").write_text("runs: [10_resolve]")
    with pytest.raises(CoreflabError, match="successor is 13_article_resolver"):
        read_study(study)
