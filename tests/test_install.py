"""The package as a user without a clone gets it: a wheel, made from the source archive."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from huggingface_hub.constants import HF_HOME

from blank_store import write_blank_store
from coreflab.corpus import Corpus, read_corpus, write_corpus
from coreflab.corpus.loading import SAMPLE
from coreflab.errors import CoreflabError
from coreflab.tracking import Store
from coreflab.workspace import Workspace

ROOT = Path(__file__).parents[1]
STARTER = ("notebooks/*.ipynb", "params/*/*.yaml", "mlruns/reference.jsonl", "docs/*.md")


def run(*command, cwd, status=0):
    environment = {k: v for k, v in os.environ.items() if k not in ("COREFLAB_HOME", "PYTHONPATH")}
    finished = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert finished.returncode == status, finished.stderr
    return finished


def starter_files(root):
    return {p.relative_to(root): p.read_bytes() for pattern in STARTER for p in root.glob(pattern)}


def install(source, folder):
    """Make an environment that has `source` and borrows its dependencies, and give its Python."""
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv" / "bin" / "python"
    # A folder named in a .pth file has its own .pth files ignored, and so the editable install.
    (site,) = folder.glob("venv/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = (
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--no-build-isolation",
        "--ignore-installed",
    )
    run(python, "-m", "pip", "install", *options, source, cwd=folder)
    found = run(python, "-c", "import coreflab; print(coreflab.__file__)", cwd=folder).stdout
    assert Path(found.strip()).is_relative_to(site)
    return python


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, in an environment outside the checkout."""
    folder = tmp_path_factory.mktemp("install")
    build = sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target"
    run(*build, "sdist", cwd=ROOT)
    (folder / "source").mkdir()
    run("tar", "xf", next(folder.glob("*.tar.gz")), cwd=folder / "source")
    (source,) = (folder / "source").iterdir()
    run(*build, "wheel", cwd=source)
    (wheel,) = folder.glob("*.whl")
    command = install(wheel, folder).with_name("coreflab")
    return SimpleNamespace(source=source, wheel=wheel, command=command)


def test_a_git_url_gives_the_same_files_and_runs_know_its_commit(installed, tmp_path):
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.org"
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *arguments, cwd=installed.source)
    python = install(f"git+{installed.source.as_uri()}", tmp_path)
    packed = [n for n in zipfile.ZipFile(installed.wheel).namelist() if n.startswith("coreflab/")]
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    assert [name for name in packed if not (site / name).is_file()] == []
    script = "from coreflab.tracking.resources import environment_tags as t; print(t()['commit'])"
    head = run(*git, "rev-parse", "HEAD", cwd=installed.source).stdout
    assert run(python, "-c", script, cwd=tmp_path).stdout.strip() == head[:12]


def test_help_names_every_command_and_none_begins_a_store_outside_a_workspace(installed, tmp_path):
    said = run(installed.command, "--help", cwd=tmp_path).stdout
    manual = set(re.findall(r"`coreflab (\w+)", (ROOT / "docs/studies.md").read_text()))
    assert set(re.findall(r"^\S (\w+)  ", said, re.MULTILINE)) == manual
    trained = ["resolve", SAMPLE, "-o", "chains.jsonl", "--model", "0" * 32]
    for arguments in (["report"], ["runs", "export", "runs.jsonl"], trained):
        assert "coreflab init" in run(installed.command, *arguments, cwd=tmp_path, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_the_wheel_has_the_whole_package_and_nothing_local(installed):
    names = set(zipfile.ZipFile(installed.wheel).namelist())
    package = (p for p in (ROOT / "lib").rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    assert {path.relative_to(ROOT / "lib").as_posix() for path in package} <= names
    assert "coreflab/py.typed" in names
    kept = [ROOT / "mlruns/reference.jsonl", *ROOT.glob("mlruns/predictions/*.npz")]
    assert {name for name in names if "mlruns" in name} == {
        f"coreflab/starter/{path.relative_to(ROOT).as_posix()}" for path in kept
    }
    assert all(name.startswith("coreflab") for name in names)


def test_init_makes_a_workspace_in_which_a_study_runs(installed, tmp_path):
    study = "run", "params/sample/quickstart.yaml", "--only", "model=[lemma,gae]"
    study += "--only", "seed=0"
    said = run(installed.command, *study, cwd=tmp_path, status=1).stderr
    assert "coreflab init DIR" in said and not list(tmp_path.iterdir())

    # A few reference runs stand in for all, which take a while to import.
    root = tmp_path / "my stüdy"
    (root / "mlruns").mkdir(parents=True)
    few = (ROOT / "mlruns/reference.jsonl").read_bytes().splitlines(keepends=True)[:2]
    (root / "mlruns/reference.jsonl").write_bytes(b"".join(few))
    assert "1 file(s) differ" in run(installed.command, "init", root.name, cwd=tmp_path).stderr
    assert (root / "mlruns/mlflow.db").exists()
    assert starter_files(root) == starter_files(ROOT) | {Path(STARTER[2]): b"".join(few)}
    packed = zipfile.ZipFile(installed.wheel).read("coreflab/starter/mlruns/reference.jsonl")
    assert packed == (ROOT / "mlruns/reference.jsonl").read_bytes()

    table = run(installed.command, *study, cwd=root).stdout
    assert "| lemma" in table and "| GAE" in table
    runs = Store(uri=f"sqlite:///{root}/mlruns/mlflow.db").runs()
    assert [record.is_reference for record in runs] == [True, True, False, False]


def test_the_tutorial_leads_through_other_settings_to_a_table_and_a_co_author(installed, tmp_path):
    """The sample stands in for both corpora, so the lemma rule is run here too."""
    page = (ROOT / "docs/adding-a-model.md").read_text()
    assert len(page.split()) <= 650
    page = page.replace("ecbplus", "news").replace("gvc_dev", "wire")
    root, theirs, folder, printed = (
        tmp_path / "lab",
        tmp_path / "theirs",
        tmp_path,
        defaultdict(list),
    )
    sample = read_corpus(SAMPLE)
    tested = [d for d in sample.documents if d.split == "test"]
    for workspace in (root, theirs):
        write_blank_store(workspace / "mlruns/mlflow.db")
        (workspace / "mlruns/reference.jsonl").touch()
        write_corpus(Corpus("news", sample.documents[1:]), workspace / "news", format="native")
        write_corpus(Corpus("wire", tuple(tested[::2])), workspace / "wire", format="native")
    lemma = {"notebook": "07_embedding_ablations", "model": "lemma", "corpus": "news"}
    settings = [lemma, lemma | {"test_corpus": "wire"}, lemma | {"mentions": "predicted"}]
    (root / "lemma.yaml").write_text(json.dumps({"runs": settings}))

    def coreflab(*arguments, cwd=root):
        return run(installed.command, *arguments, cwd=cwd).stdout

    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if "MentionScorer" in block:
            notebook = nbformat.read(path := root / "notebooks/my_model.ipynb", as_version=4)
            (marked,) = (cell for cell in notebook.cells if cell.source.startswith("# YOUR MODEL"))
            marked.source = block
            nbformat.write(notebook, path)
            study = root / "params/my_model.yaml"
            study.write_text(study.read_text().replace("[0, 1, 2]", "[0]"))  # a rule has no seed
        elif language == "python":
            python = installed.command.with_name("python")
            printed["python"].append(run(python, "-c", block, cwd=folder).stdout)
        else:
            for program, *arguments in map(shlex.split, block.splitlines()):
                if program == "cd":
                    folder /= arguments[0]
                    coreflab("run", "lemma.yaml", "--reference")
                    shutil.rmtree(folder / "mlruns/artifacts")  # as a user's copy has none
                else:
                    printed[arguments[0]].append(coreflab(*arguments, cwd=folder))
                if arguments[0] == "new":
                    as_written = "run", "params/my_model.yaml", "--only", "seed=0"
                    assert "| my_model" in coreflab(*as_written)

    *lemmas, template, mine, transfer, predicted = Store(
        uri=f"sqlite:///{root}/mlruns/mlflow.db"
    ).runs()
    assert template.metrics["trainable_parameters"] > 0 and template.metrics["model_mb"] > 0
    leaderboard = (root / re.search(r"`(report/.*?)`", page)[1]).read_text().splitlines()
    row = next(line for line in leaderboard if mine.configuration_id in line and "yours" in line)
    assert f"{100 * mine.metrics['conll_f1']:.1f}" in row and "my_model" in row
    assert any(lemmas[0].configuration_id in line and "yours" not in line for line in leaderboard)

    compared, *tables, _ = printed["runs"]
    difference = mine.metrics["conll_f1"] - lemmas[0].metrics["conll_f1"]
    assert f"First minus second: {100 * difference:+.1f}" in compared and "(paired over" in compared
    metrics = "conll_f1", "conll_f1_no_singletons", "entity_conll_f1_heads"
    for table, metric, *rows in zip(
        tables, metrics, lemmas, (mine, transfer, predicted), strict=True
    ):
        assert all(f"{100 * each.metrics[metric]:.1f}" in table for each in rows)
    assert len({each.params["split_fingerprint"] for each in (mine, transfer, predicted)}) == 3
    assert "my\\_model" in (root / "table.tex").read_text()
    assert "conll_f1_across" in printed["python"][0]

    shutil.copytree(root / "mlruns/predictions", theirs / "mlruns/predictions")
    shutil.copy(root / "mlruns/reference.jsonl", theirs / "mlruns")
    coreflab("init", ".", cwd=theirs)
    coreflab("runs", "import", root / "my_runs.zip", cwd=theirs)
    there = coreflab("runs", "compare", "ada/my_model", "lemma", cwd=theirs)
    assert re.findall(r"First minus second.*", there) == re.findall(
        r"First minus second.*", compared
    )
    repeated = coreflab("rerun", transfer.origin, cwd=theirs)
    assert re.search(r"conll_f1 +\| +([\d.]+) \| +\1 \| +\+0.00", repeated)


def test_under_plain_papermill_a_module_can_be_imported_before_coreflab(installed, tmp_path):
    for folder in ("notebooks", "params"):
        (tmp_path / folder).mkdir()
    (tmp_path / "notebooks/sizes.py").write_text("WIDTH = 7")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import sizes")])
    nbformat.write(notebook, tmp_path / "notebooks/mine.ipynb")
    python = installed.command.with_name("python")
    arguments = "notebooks/mine.ipynb", "out.ipynb", "-k", "python3", "-l", "python"
    run(python, "-m", "papermill", *arguments, cwd=tmp_path)
    in_a_script = run(python, "-c", "import coreflab, sizes", cwd=tmp_path, status=1)
    assert "No module named 'sizes'" in in_a_script.stderr


def test_resolve_needs_no_workspace_and_leaves_only_its_output(
    installed, tmp_path, tmp_path_factory, monkeypatch
):
    user_cache = tmp_path_factory.mktemp("user_cache")
    monkeypatch.setenv("HF_HOME", HF_HOME)  # or it would move with the next one
    monkeypatch.setenv("XDG_CACHE_HOME", str(user_cache))
    for name, word in (("a", "earthquake"), ("b", "quake")):
        (tmp_path / f"{name}.txt").write_text(f"A strong {word} struck northern Chile on Tuesday.")
    command = installed.command, "resolve", ".", "--fast", "--html", "chains.html"
    assert "**struck** northern Chile" in run(*command, cwd=tmp_path).stdout
    assert {path.name for path in tmp_path.iterdir()} == {"a.txt", "b.txt", "chains.html"}
    assert (user_cache / "coreflab").is_dir() and not list(user_cache.rglob("*.npz"))


def test_an_editable_install_lays_out_what_is_missing_and_overwrites_nothing(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path / "study")
    assert workspace.lay_out() == [] and starter_files(workspace.root) == starter_files(ROOT)
    monkeypatch.chdir(workspace.notebooks)
    assert Workspace.find() == workspace

    (mine := workspace.notebooks / "04_gae.ipynb").write_text("mine")
    (workspace.notebooks / "05_vgae.ipynb").unlink()
    assert workspace.lay_out() == [mine] and mine.read_text() == "mine"
    assert (workspace.notebooks / "05_vgae.ipynb").exists()
    with pytest.raises(CoreflabError, match=r"Cannot write .*04_gae\.ipynb/"):
        Workspace(mine).lay_out()
