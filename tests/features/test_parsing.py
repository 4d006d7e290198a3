from dataclasses import replace

import pytest

from coreflab.corpus import Corpus, Document, Mention
from coreflab.errors import CoreflabError
from coreflab.features import parsing
from coreflab.features.embeddings.local_files import find_local
from coreflab.features.parsing import locate_parser, parse_sentences, with_parsed_heads
from coreflab.features.roles import find_roles
from coreflab.parameters.joint import DEFAULT_PARSER
from written_parses import parsed, write_parser

FIRST, SECOND = "The mayor of Oslo was arrested by police.", "Nobody is marked here."


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return write_parser(tmp_path_factory.mktemp("pipelines") / "toy")


@pytest.fixture
def mentions():
    marked = Mention(((0, 17),)), Mention(((22, 30),), "event"), Mention(((34, 40),))
    text = f"{FIRST} {SECOND}"
    sentences = (0, len(FIRST)), (len(FIRST) + 1, len(text))
    return Corpus("c", (Document("d", text, marked, sentences=sentences),)).mentions()


def heads(mentions, parses):
    found = with_parsed_heads(mentions, parses)
    return [item.document.text[slice(*item.mention.head)] for item in found]


def test_a_head_is_the_content_word_nearest_the_root():
    mentions, parses = parsed(
        "[the/DT/det/1 mayor/NN/nsubj/4 of/IN/prep/1 Moss]/NNP/pobj/2 {opened/VBD/ROOT/4 "
        "fire}/NN/dobj/4 [in/IN/prep/4 Oslo]/NNP/pobj/6"
    )
    assert heads(mentions, parses) == ["mayor", "opened", "Oslo"]
    given = replace(mentions[0], mention=replace(mentions[0].mention, head=(13, 17)))
    assert heads([given], parses) == ["Moss"]


def test_only_sentences_with_mentions_are_parsed_and_only_once(toy, mentions, monkeypatch):
    parses = parse_sentences(mentions, toy)
    assert [parse.text for parse in parses.values()] == [FIRST]
    assert len(list(parses[FIRST].sents)) == 1
    monkeypatch.setattr(parsing, "_parse", None)
    assert parse_sentences(mentions, toy)[FIRST].to_json() == parses[FIRST].to_json()


def test_a_pipeline_is_named_as_a_folder_or_as_a_package(toy, tmp_path, monkeypatch):
    (tmp_path / "toy_package").mkdir()
    (tmp_path / "toy_package/__init__.py").touch()
    (tmp_path / "toy_package/en_toy-1.0").symlink_to(toy)
    monkeypatch.syspath_prepend(tmp_path)
    assert locate_parser("toy_package") == locate_parser(toy)
    assert locate_parser(toy).name == "en_toy-1.0"


def test_a_pipeline_that_will_not_do_is_refused(toy, mentions, tmp_path):
    for source, language, cause in (
        ("no_such_pipeline", "en", "There is no spaCy pipeline"),
        (str(tmp_path), "en", "no spaCy pipeline with a parser"),
        (toy, "nl", "parses 'en', and the corpus is in 'nl'"),
    ):
        with pytest.raises(CoreflabError, match=cause):
            parse_sentences(mentions, source, language=language)


def test_the_real_parser_reads_a_passive(mentions):
    if find_local(DEFAULT_PARSER) is None:
        pytest.skip(f"needs {DEFAULT_PARSER} in .cache/vectors/ or under COREFLAB_DATA")
    parses = parse_sentences(mentions, DEFAULT_PARSER)
    assert heads(mentions, parses) == ["mayor", "arrested", "police"]
    assert find_roles(mentions, parses)[1].tolist() == [2, 0, -1, -1]
