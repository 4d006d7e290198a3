"""Files in the layouts of other corpora, systems and tools give the right counts and words."""

import json
import warnings
from pathlib import Path

import pytest
from typer.testing import CliRunner

from coreflab.cli import app
from coreflab.corpus import read_corpus
from coreflab.errors import CoreflabError

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))

FERRY = [["The ferry", "its", "It"], ["a vet", "her"]]
DYKE = [["burst", "breach"], ["closed", "shut"], ["said"]]
FIRM = [["Kelpworks", "it"], ["Orvane", "She"]]


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_its_right_result(name, monkeypatch):
    monkeypatch.chdir(FOLDER)
    expected = dict(CASES[name]["expect"])
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        done = CliRunner().invoke(app, CASES[name]["args"])
    if "refused_naming" in expected:
        assert isinstance(done.exception, CoreflabError)
        assert expected["refused_naming"] in str(done.exception)
        assert "Convert it" in str(done.exception)
        return
    assert done.exception is None
    said = " ".join(str(warning.message) for warning in caught)
    assert [word for word in expected.pop("warning_naming", []) if word not in said] == []
    printed = json.loads(done.stdout)
    for key, value in expected.items():
        found = list(printed[key].values()) if isinstance(value, list) else round(printed[key], 4)
        assert found == value, key


@pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("allennlp.json", FERRY),
        ("wl-coref.jsonlines", FERRY),
        ("preco.jsonl", [*FERRY, ["her dog"]]),
        ("fastcoref.jsonlines", [["The ferry", "It"]]),
        ("doccano.jsonl", [["Brindlemoor"], ["The ferry", "It"]]),
        ("litbank", [FERRY[0], ["a vet"]]),
        ("litbank/ferry.ann", [FERRY[0], ["a vet"]]),
        ("brat", [["A vet", "She"], ["The ferry", "It"], ["a baker"], ["the deck"], ["they"]]),
        ("barhom", DYKE),
        ("barhom/ECB_Test_Event_gold_mentions.json", DYKE),
        ("cattan", DYKE),
        ("cattan/test_events.json", DYKE),
        ("mention-context", DYKE),
        ("conll-many-documents.conll", [DYKE[0], ["caught fire"], DYKE[1]]),
        ("conll-inner-ids.conll", [["Brindlemoor"], ["The old Brindlemoor ferry", "It"]]),
        ("webanno-label-substring.tsv", FIRM),
        ("webanno-negated-label.tsv", FIRM),
        ("inception-identifiers", [["Kelpworks"], ["Orvane"] * 2, ["Tarn Harbour", "the harbour"]]),
    ],
)
def test_the_chains_are_on_the_right_words(name, expected, chains):
    assert chains(read_corpus(FOLDER / name)) == expected
