"""Ada sends her runs to Bob, who has a workspace of his own."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from typer.testing import CliRunner

from blank_store import write_blank_store
from coreflab.cli import app
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.reports import report_pages
from coreflab.reports.leaderboard import scores
from coreflab.studies.sweep import Sweep
from coreflab.tracking import Store, compare_configurations, scored_runs
from coreflab.tracking.frame import runs_frame
from coreflab.tracking.records import OWNER, read_records
from made_runs import bounded, log_unseen, record, search

MODULE = """
from pathlib import Path

from Levenshtein import ratio

Path("imported").touch()


def likeness(one, other):
    return ratio(one, other)
"""
MODEL = """
from spelling import likeness


class Alike(PairScorer):
    def pairs(self, pairs):
        texts = [mention.text for mention in task.mentions]
        return np.array([likeness(texts[left], texts[right]) for left, right in pairs])


scorer = Alike()
"""


def coreflab(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def ada(tmp_path_factory, enter_workspace):
    """Her folder, with her exports. She ran `alike` with plain papermill, and then edited it."""
    with pytest.MonkeyPatch.context() as patch:
        workspace = enter_workspace(tmp_path_factory.mktemp("ada") / "lab", patch)
        write_blank_store(workspace.database)
        Store().import_runs([record("lemma", reference=True)])
        for model, error, seed in (("poor", 0.3, 0), ("good", 0.2, 0), ("good", 0.2, 1)):
            log_unseen(model, error, seed=seed)

        coreflab("new", "alike", "--protocol", "masked")
        notebook = nbformat.read("notebooks/alike.ipynb", as_version=4)
        (marked,) = (cell for cell in notebook.cells if cell.source.startswith("# YOUR MODEL"))
        marked.source = MODEL
        nbformat.write(notebook, "notebooks/alike.ipynb")
        Path("notebooks/spelling.py").write_text(MODULE)
        command = [Path(sys.executable).with_name("papermill"), "notebooks/alike.ipynb", "o.ipynb"]
        finished = subprocess.run(command, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr
        Path("notebooks/spelling.py").write_text("raise SystemExit")

        coreflab("runs", "export", "ada.zip")
        coreflab("runs", "export", "good.zip", "good", "--name", "Ada L.")
        coreflab("runs", "export", "runs.jsonl")
        Path("compared.json").write_text(coreflab("runs", "compare", "good", "poor", "--json"))
    return workspace.root


@pytest.fixture
def bob(ada, workspace):
    write_blank_store(workspace.database)
    return Store()


def owners(store):
    return sorted((run.owner, run.params["model"]) for run in store.runs())


def changed_copy(archive, path, changes):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(path, "w") as new:
        for name, content in ({n: old.read(n) for n in old.namelist()} | changes).items():
            new.writestr(name, content)
    return path


@pytest.mark.parametrize("earlier", [[], ["runs.jsonl"]])
def test_a_comparison_gives_the_same_p_value_after_an_import(ada, bob, earlier):
    for name in [*earlier, "ada.zip"]:
        coreflab("runs", "import", ada / name)
    theirs = json.loads((ada / "compared.json").read_text())
    found = compare_configurations(theirs["first"]["configuration_id"], "ada/poor")
    assert (found.p_value, found.low, found.method) == tuple(
        theirs[name] for name in ("p_value", "low", "method")
    )
    assert found.method.startswith("paired") and found.first.owner == "ada"
    assert "Imported 0 runs; 4 were" in coreflab("runs", "import", ada / "ada.zip")


def test_the_rows_say_whose_they_are_and_are_never_averaged_with_ones_own(ada, bob):
    log_unseen("good", 0.2, seed=2)
    coreflab("runs", "import", ada / "good.zip")
    rows = scores(scored_runs(bob.frame())).data
    assert dict(zip(rows["source"], rows["seeds"], strict=True)) == {"yours": 1, "Ada-L": 2}
    assert "good, Ada-L" in coreflab("runs", "table", "yours/good", "Ada-L/good")

    coreflab("runs", "import", ada / "ada.zip")  # her store keeps its name
    assert {owner for owner, _ in owners(bob)} == {"yours", "Ada-L"}
    coreflab("runs", "import", ada / "good.zip", "--name", "ada")
    assert {owner for owner, _ in owners(bob)} == {"yours", "ada"}
    assert "Exported 1 runs" in coreflab("runs", "export", "bob.zip")
    coreflab("runs", "import", "bob.zip")
    assert owners(bob).count(("yours", "good")) == 1 and len(bob.runs()) == 5


def test_a_co_authors_runs_have_their_own_pages_in_the_report():
    runs = [record("gae", tags=tags, metrics=bounded(0.5)) for tags in ({}, {OWNER: "../Ada"})]
    folders = {Path(page.path).parent.name for page in report_pages(runs_frame(runs))}
    assert {"ecbplus-own", "ecbplus-from-_ada"} <= folders


def test_an_import_executes_nothing_and_a_rerun_has_the_senders_modules(ada, bob):
    Path("notebooks/spelling.py").write_text("raise SystemExit  # Bob's namesake")
    before = set(Path().glob("[!m]*/*"))
    coreflab("runs", "import", ada / "ada.zip")
    assert set(Path().glob("[!m]*/*")) == before and not Path("imported").exists()

    (old,) = (run for run in bob.runs() if run.params["model"] == "alike")
    coreflab("rerun", old.origin)
    (new,) = bob.own_runs()
    assert Path("imported").exists() and new.key == old.key
    assert new.metrics["conll_f1_hard"] == old.metrics["conll_f1_hard"]

    # A study's executed notebook travels without its outputs, which may quote the corpus.
    coreflab("runs", "export", "bob.zip")
    with zipfile.ZipFile("bob.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files[f"runs/{new.origin}/modules/notebooks/spelling.py"] == MODULE.encode()
    notebook = nbformat.reads(files[f"runs/{new.origin}/code.ipynb"].decode(), as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert not any(b"rk space" in content for content in files.values())


def test_a_study_does_not_take_a_co_authors_run_for_done(ada, bob):
    coreflab("runs", "import", ada / "ada.zip")
    Path("notebooks/alike.ipynb").write_bytes((ada / "notebooks/alike.ipynb").read_bytes())
    Path("notebooks/spelling.py").write_text(MODULE)
    Path("study.yaml").write_text("runs: [alike]")
    sweep = Sweep.plan(Path("study.yaml"), overrides={}, only={}, reference=False, force=False)
    (job,) = sweep.jobs
    assert job.key in {run.key for run in bob.runs()} and job.key not in sweep.done


def test_a_tuned_model_travels_with_the_trials_that_chose_it(bob):
    tuned = record("gae")
    bob.import_runs([tuned, *search(tuned, trials=3), record("vgae")])
    assert "Exported 4 runs" in coreflab("runs", "export", "tuned.zip", "gae")
    with pytest.raises(CoreflabError, match=r"4 run\(s\) that would be lost"):
        coreflab("runs", "export", "tuned.zip", "vgae")


def test_json_lines_still_have_every_run_and_no_owner(ada):
    found = read_records(ada / "runs.jsonl")
    assert [run.owner for run in found] == ["reference", *["yours"] * 4]


def test_an_archive_writes_only_its_runs_files(ada, bob, tmp_path):
    run = read_records(ada / "runs.jsonl")[1].origin
    outside = [
        "../left.py",
        str(tmp_path / "left.py"),
        f"runs/{run}/modules/../../../../left.py",
        f"runs/{run}/modules/..\\..\\left.py",
        "notebooks/left.py",
    ]
    path = changed_copy(ada / "ada.zip", tmp_path / "odd.zip", dict.fromkeys(outside, "x"))
    with pytest.warns(CoreflabWarning, match=r"5 file\(s\) of no run, left out"):
        coreflab("runs", "import", path, "--name", "../../up")
    assert not list(tmp_path.rglob("*left.py")) and {o for o, _ in owners(bob)} == {"up"}


def test_a_damaged_archive_adds_nothing(ada, bob, tmp_path):
    run = read_records(ada / "runs.jsonl")[3]
    (cut := tmp_path / "cut.zip").write_bytes((ada / "ada.zip").read_bytes()[:-200])
    damages = [
        {f"runs/{run.origin}/predictions.npz": "cut short"},
        {"runs.jsonl": run.line().replace(run.origin, "../../elsewhere")},
        {"archive.json": '{"format_version": 2}'},
    ]
    copies = [
        changed_copy(ada / "ada.zip", tmp_path / f"{n}.zip", d) for n, d in enumerate(damages)
    ]
    for path in [cut, *copies]:
        with pytest.raises(CoreflabError, match=path.name):
            coreflab("runs", "import", path)
    assert bob.runs() == []
