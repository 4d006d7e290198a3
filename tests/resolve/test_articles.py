"""The resolver for whole articles, with the small model that ships and its real encoder."""

import json
import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from coreflab.corpus import Corpus, Document, Mention, chain_numbers, load_corpus
from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.evaluation.metrics import score_labels
from coreflab.evaluation.unseen.plain_text import text_only
from coreflab.evaluation.unseen.scoring import lemma_chains
from coreflab.evaluation.unseen.task import whole_part
from coreflab.evaluation.within_documents import score_within_documents
from coreflab.resolve import resolve
from coreflab.resolve.files import WEIGHTS
from coreflab.resolve.model import Resolver
from coreflab.resolve.training.trials import Trial, chains_inside
from resolved import chain_of, places

STORM = """Storm closes Port Ellery
The mayor of Port Ellery, Helen Marsh, closed the harbour on Monday. She said that the storm had \
sunk three boats. "We will rebuild," Marsh told reporters. Her deputy, Tom Reyes, resigned. He \
gave no reason."""
CHESS = """Helen Marsh won the national chess title in Dunmore, beating the young grandmaster Ivan \
Petrov after six hours of play. The final game ended with a queen sacrifice."""
BAKERY = """A bakery owned by Peter Marsh won a prize for its rye bread. Marsh has baked since he \
was twelve, and employs nine apprentices."""
DUTCH = {
    "a": "Een zware aardbeving heeft dinsdag het noorden van Chili getroffen. President Michelle "
    "Bachelet bezocht het gebied. Zij beloofde hulp aan de bewoners van de getroffen dorpen, die "
    "al dagen zonder stroom en water zitten.",
    "b": "Michelle Bachelet heeft het noorden van Chili bezocht, dat dinsdag door een zware "
    "aardbeving werd getroffen. De president beloofde hulp aan de bewoners.",
}


@pytest.fixture(scope="module")
def storm(small_resolver):
    return resolve({"storm": STORM}, model=small_resolver).corpus


@pytest.fixture(scope="module")
def sample():
    return Corpus("sample", load_corpus("sample").documents[:10])


def test_entities_are_whole_phrases_that_nest_with_heads_and_types(storm):
    found = {item.text: item.mention for item in storm.mentions("entity")}
    assert {"the harbour", "three boats", "Her", "Tom Reyes", "Port Ellery"} <= set(found)
    assert not {"Helen", "Tom", "Reyes", "Ellery"} & set(found)
    assert any(text.startswith("The mayor of Port Ellery") for text in found)
    types = {text: found[text].type for text in ("Tom Reyes", "Port Ellery", "Monday")}
    assert types == {"Tom Reyes": "person", "Port Ellery": "place", "Monday": "time"}
    assert STORM[slice(*found["three boats"].head)] == "boats"


def test_a_headline_is_a_sentence_and_no_event_is_punctuation(storm):
    (document,) = storm.documents
    assert STORM[slice(*document.sentences[0])] == "Storm closes Port Ellery"
    events = [item.text for item in storm.mentions("event")]
    assert "resigned" in events and all(text[0].isalpha() and text[-1].isalpha() for text in events)


def test_pronouns_find_their_person(storm):
    marsh, reyes = (
        chain_of(storm, "storm", "Helen [Marsh]"),
        chain_of(storm, "storm", "Tom [Reyes]"),
    )
    assert (
        chain_of(storm, "storm", "[She] said") == chain_of(storm, "storm", "[Marsh] told") == marsh
    )
    assert chain_of(storm, "storm", "[He] gave") == reyes != marsh


def test_a_full_name_links_across_stories_and_a_surname_does_not(small_resolver):
    stories = {"storm": STORM, "chess": CHESS, "bakery": BAKERY}
    texts = Corpus("c", tuple(Document(name, text, topic=name) for name, text in stories.items()))
    found = resolve(texts, model=small_resolver, topics="given").corpus
    helen = chain_of(found, "storm", "Helen [Marsh]")
    assert chain_of(found, "chess", "Helen [Marsh]") == helen
    assert chain_of(found, "bakery", "[Marsh] has") != helen
    apart = resolve(texts, model=small_resolver, topics="given", link_names=False).corpus
    assert chain_of(apart, "chess", "Helen [Marsh]") != chain_of(apart, "storm", "Helen [Marsh]")


def test_a_weekday_is_read_against_the_articles_date(small_resolver):
    text = "A strong earthquake struck northern Chile on Tuesday, and {} people were killed."

    def same_day(first, second):
        documents = (
            Document("a", text.format("five"), date=first),
            Document("b", "Officials spoke. " + text.format("several"), date=second),
        )
        found = resolve(Corpus("c", documents), model=small_resolver, topics="none").corpus
        return chain_of(found, "a", "[Tuesday]") == chain_of(found, "b", "[Tuesday]")

    assert same_day("2021-03-02", "2021-03-04") and not same_day("2021-03-02", "2021-03-10")


def test_the_order_of_the_input_changes_nothing_not_even_ids(small_resolver):
    plain = text_only([d for d in load_corpus("sample").documents if d.split == "test"]).documents
    shuffled = random.Random(0).sample(plain, len(plain))
    one, other = (resolve(Corpus("c", tuple(d)), model=small_resolver) for d in (plain, shuffled))
    assert set(one.corpus.documents) == set(other.corpus.documents)
    assert [document.id for document in other.corpus.documents] == [d.id for d in shuffled]
    assert max(len({item.document.id for item in chain}) for chain in one.chains()) >= 3


def test_copies_of_an_article_count_once(small_resolver, sample):
    plain = text_only(sample.documents).documents
    copies = [replace(d, id=f"{d.id} again") for d in plain]
    once = resolve(Corpus("c", plain), model=small_resolver).corpus
    twice = resolve(Corpus("c", (*plain, *copies)), model=small_resolver).corpus
    originals = Corpus("c", twice.documents[: len(plain)])
    assert places(originals) == places(once)
    for original, copy in zip(originals.documents, twice.documents[len(plain) :], strict=True):
        assert (copy.mentions, copy.topic) == (original.mentions, original.topic)


def test_a_copy_with_another_ending_follows_its_original(small_resolver):
    texts = {"wire": STORM, "paper": STORM + " Photo: AP."}
    found = resolve(texts, model=small_resolver).corpus
    for words in ("Helen [Marsh]", "[closed]", "[resigned]", "three [boats]", "[said]"):
        assert chain_of(found, "wire", words) == chain_of(found, "paper", words)


def test_marked_mentions_are_kept_exactly_and_beat_the_lemma_rule(small_resolver, sample):
    found = resolve(sample, model=small_resolver, given="ignore", link_names=False).corpus
    pairs = zip(sample.mentions(), found.mentions(), strict=True)
    assert all(
        replace(b.mention, chain=a.mention.chain, confidence=None) == a.mention for a, b in pairs
    )
    part = whole_part(sample)
    ours = score_labels(part.key, chain_numbers(found.mentions())).conll_f1
    assert ours > score_labels(part.key, lemma_chains(part)).conll_f1 + 0.03


@pytest.mark.filterwarnings("ignore:.* given chain")
@pytest.mark.parametrize("given", ["keep", "across", "merge"])
def test_given_chains_stay_whole_and_merge_only_as_allowed(small_resolver, sample, given):
    def local(number, document):
        chains = (f"{number} {m.chain}" if number < 4 else None for m in document.mentions)
        pairs = zip(document.mentions, chains, strict=True)
        return replace(document, mentions=tuple(replace(m, chain=c) for m, c in pairs))

    source = Corpus("c", tuple(local(n, d) for n, d in enumerate(sample.documents)))
    found = resolve(source, model=small_resolver, given=given).corpus
    pairs = list(zip(source.mentions(), found.mentions(), strict=True))
    moves = {(a.document.id, a.mention.chain, b.mention.chain) for a, b in pairs if a.mention.chain}
    assert len(moves) == len({old for _, old, _ in moves})
    assert all(old == new for _, old, new in moves) == (given == "keep")
    if given == "across":
        assert len({(document, new) for document, _, new in moves}) == len(moves)
    joined = {b.mention.chain for a, b in pairs if a.mention.chain is None}
    assert joined & {new for _, _, new in moves}


@pytest.mark.parametrize(
    "texts",
    [{}, {"a": ""}, {"a": " \n\t", "b": ""}, {"a": "...", "b": "\u200b"}, {"a": "The."}],
    ids=repr,
)
def test_documents_with_nothing_to_find(small_resolver, texts, tmp_path):
    result = resolve(texts, model=small_resolver)
    assert [d.id for d in result.corpus.documents] == list(texts)
    assert all(len(chain) == 1 for chain in result.chains()) and result.suggestions == []
    result.write_suggestions(tmp_path / "out.csv")


def test_awkward_marks_and_no_detection(small_resolver):
    marks = Mention(((1, 6),)), Mention(((2, 7),), "event"), Mention(((2, 7),), "event")
    marked = Document("a", "A quake hit Chile.", (*marks, Mention(((0, 1), (12, 17)))))
    source = Corpus("c", (marked, Document("b", "A quake hit Chile."), Document("c", "")))
    first, second, _ = resolve(source, model=small_resolver, detect=False).corpus.documents
    assert [m.spans for m in first.mentions] == [m.spans for m in marked.mentions]
    assert all(m.chain for m in first.mentions) and not second.mentions


def test_a_long_text_without_full_stops_is_read_to_its_end(small_resolver):
    text = " and ".join(f"a quake struck town {n} killing five people" for n in range(300))
    mentions = resolve({"long": text}, model=small_resolver).corpus.mentions()
    assert len(mentions) > 600 and mentions[-1].mention.end > len(text) - 30


def test_a_named_model_passes_over_another_language_and_dutch_has_its_own(small_resolver):
    with pytest.warns(CoreflabWarning, match="2 of 2 .* unresolved.*'nl'"):
        assert not resolve(DUTCH, model=small_resolver).corpus.mentions()
    found = resolve(DUTCH).corpus
    for one, other in [("[aardbeving]",) * 2, ("Michelle [Bachelet]",) * 2]:
        assert chain_of(found, "a", one) == chain_of(found, "b", other)
    assert chain_of(found, "a", "[Zij] beloofde") == chain_of(found, "a", "Michelle [Bachelet]")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "de"}, "No model ships for the language 'de'"),
        ({"language": "nl", "fast": True}, "is for English"),
        ({"language": "nl", "model": "version1-fast"}, "is for the language 'en'"),
        ({"model": "version1-fast", "scheduler": "tcp://127.0.0.1:1"}, "format version 1"),
    ],
)
def test_choices_that_do_not_fit_are_named(options, message):
    with pytest.raises(CoreflabError, match=message):
        resolve({"a": "Text."}, **options)


@pytest.mark.parametrize(
    ("tensors", "settings", "message"),
    [
        ({"probe": lambda t: -t}, {}, "not the one.*--encoder"),
        ({"rarity": lambda t: t * torch.nan}, {}, "not finite"),
        ({}, {"features": ["one"]}, "damaged"),
        ({}, {"thresholds": {"event": 2, "entity": 0.5}}, "Cannot read the resolver"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, tensors, settings, message):
    path = WEIGHTS / "english_fast.safetensors"
    with safe_open(path, "pt") as file:
        metadata, saved = file.metadata(), load_file(path)
    metadata["resolver"] = json.dumps(json.loads(metadata["resolver"]) | settings)
    saved |= {name: change(saved[name]) for name, change in tensors.items()}
    save_file(saved, tmp_path / "model", metadata=metadata)
    with pytest.raises(CoreflabError, match=re.compile(message, re.S)):
        Resolver.load(tmp_path / "model")


def test_the_small_model_keeps_its_level_on_real_dev_data(small_resolver, real_data):
    real_data("gum")
    gum = [d for d in load_corpus("gum").documents if d.split == "dev"][:4]
    given = chains_inside(small_resolver, gum, language="en", plain=False)
    assert score_within_documents(gum, given).conll_f1 > 0.77
    corpus = load_corpus(real_data("ecbplus"))
    part = whole_part(Corpus("dev", tuple(d for d in corpus.documents if d.coarse_topic == "2")))
    trial = Trial(small_resolver, part.documents_to_resolve())
    ours, rule = (score_labels(part.key, c).conll_f1 for c in (trial.chains(), lemma_chains(part)))
    assert ours > rule + 0.03 and np.ptp(trial.confidences()) > 0.5


def test_the_tables_show_the_stories_used_and_an_annotated_corpus_keeps_its_topics(small_resolver):
    sample = load_corpus("sample").documents
    source = Corpus("two", (sample[0], sample[-1]))
    result = resolve(source, model=small_resolver, topics="none", given="ignore")
    assert result.tables().stories["articles"].tolist() == [2]
    assert [d.topic for d in result.corpus.documents] == [sample[0].topic, sample[-1].topic]


def test_a_dataframes_columns_and_order_of_dates_can_be_named(small_resolver):
    frame = pd.DataFrame({"text": ["Read on."], "body": [CHESS], "date": ["03/04/2019"]})
    result = resolve(frame, model=small_resolver, columns={"text": "body"}, dayfirst=True)
    (document,) = result.corpus.documents
    assert (document.text, document.date) == (CHESS, "2019-04-03")
