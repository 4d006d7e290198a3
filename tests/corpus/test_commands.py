"""`coreflab inspect` and `coreflab convert`, as a user runs them."""

import json
import os

import pytest

from coreflab.corpus import read_corpus


def test_inspect_prints_json_and_imports_nothing_heavy(cli, save, examples):
    path = save("storm.conll", examples["storm.conll"])
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = cli("inspect", path, "--json", "--kind", "event", env=traced)
    counts = json.loads(done.stdout)
    assert counts["event"] == {"mentions": 2, "chains": 1, "singletons": 0}
    assert (counts["documents"], counts["chain_scope"]) == (1, "document")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "lxml.etree" in imported
    assert not imported & {"torch", "transformers", "mlflow", "spacy"}


def test_inspect_tells_the_chain_scope(cli, save, examples):
    path = save("storm.csv", examples["storm.csv"])
    assert "hold across documents" in cli("inspect", path).stdout
    assert "hold inside one document" in cli("inspect", path, "--chain-scope", "document").stdout


def test_inspect_on_a_terminal_without_accents(cli, save):
    path = save("café.txt", "Text.")
    assert "caf\\xe9" in cli("inspect", path, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_a_broken_file_is_one_message(cli, save):
    done = cli("inspect", save("c.jsonl", '{"id": "d"}'))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: ")
    assert done.stderr.count("\n") == 1


def test_convert_counts_its_losses_on_stderr(cli, save, examples, tmp_path, chains):
    target = tmp_path / "new" / "key.txt"
    done = cli("convert", save("storm.xml", examples["storm.xml"]), target, "--to", "conll")
    assert (done.returncode, done.stdout) == (0, "")
    assert "Warning: Mentions written without their type: 2" in done.stderr
    assert chains(read_corpus(target)) == [["A storm", "It"]]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("in/m.json", "in/m.json"),
        ("in/m.json", "link.json"),
        ("in", "in/m.json"),
        ("in/m.json", "in/t.conll"),
    ],
)
def test_convert_never_overwrites_an_input(source, target, cli, save, tmp_path):
    save("in/m.json", '[{"doc_id": "d", "sent_id": 0, "tokens_number": [0]}]')
    save("in/t.conll", "#begin document (d)\nd 0 0 word -\n#end document\n")
    (tmp_path / "link.json").symlink_to(tmp_path / "in/m.json")
    before = (tmp_path / target).read_bytes()
    done = cli("convert", source, target, cwd=tmp_path)
    assert (done.returncode, "never overwritten" in done.stderr) == (1, True)
    assert (tmp_path / target).read_bytes() == before
