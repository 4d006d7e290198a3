"""Who "he" and "she" are: given names and roles, with the shipped networks and real encoders."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from coreflab.clustering.chains import components
from coreflab.corpus import Document, Mention, read_corpus
from coreflab.resolve import resolve
from coreflab.resolve.files import WEIGHTS
from coreflab.resolve.model import Resolver, ResolverSettings
from coreflab.resolve.read.entities import Entity
from resolved import chain_of

CASES = Path(__file__).parent / "pronouns"
PEOPLE = json.loads((CASES / "people.json").read_text())
MARK = re.compile(r"\{(\w+):(\d)\}")


@cache
def load(name):
    return Resolver.load(WEIGHTS / f"{name}.safetensors")


def with_rules(name, *, on=True):
    resolver = load(name)
    settings = replace(resolver.settings.article, name_genders=on, separate_roles=on)
    resolver.settings.article = resolver.article.settings = settings
    return resolver


def mistaken(resolver, marked_texts):
    """The texts in which the marked mentions are not all found and grouped as their numbers say."""
    analyser, wrong = resolver.analyser(), []
    for marked in marked_texts:
        found = analyser(Document("a", MARK.sub(r"\1", marked))).found
        chains = components(found.links(), len(found.mentions))
        pairs = set()
        for mark in MARK.finditer(marked):
            start = len(MARK.sub(r"\1", marked[: mark.start()]))
            around = [
                (mention.end - mention.start, chain)
                for mention, chain in zip(found.mentions, chains, strict=True)
                if mention.kind == "entity" and mention.start <= start < mention.end
            ]
            pairs.add((mark[2], min(around)[1] if around else f"missed at {start}"))
        people, own_chains = zip(*pairs, strict=True)
        if not len(pairs) == len(set(people)) == len(set(own_chains)):
            wrong.append(marked)
    return wrong


@pytest.mark.parametrize("fast", [False, True])
def test_the_people_of_three_short_articles(fast):
    articles = read_corpus(CASES / "pronouns.jsonl")
    found = resolve(articles, fast=fast, cache=False).corpus
    checks = json.loads((CASES / "pronouns.checks.json").read_text())
    for verdict, pairs in checks.items():
        for pair in pairs:
            one, other = (chain_of(found, *place.split(": ")) for place in pair)
            assert (one == other) == (verdict == "same"), pair


@pytest.mark.parametrize(
    ("model", "language", "sort"),
    [("english_fast", "en", "names"), ("english_fast", "en", "nouns"), ("dutch", "nl", "names")],
)
def test_the_rules_cure_a_good_part_of_the_mistakes(model, language, sort):
    texts = PEOPLE[language][sort]
    before, after = (mistaken(with_rules(model, on=on), texts) for on in (False, True))
    assert len(after) < 0.75 * len(before)


@pytest.mark.parametrize("sort", ["the text wins", "surnames and titles"])
@pytest.mark.parametrize(("model", "language"), [("english_fast", "en"), ("dutch", "nl")])
def test_a_name_spoils_nothing_that_the_text_says(model, language, sort):
    wrong = mistaken(with_rules(model), PEOPLE[language][sort])
    assert mistaken(with_rules(model, on=False), wrong) == wrong


def test_a_file_that_lacks_the_settings_is_read_without_the_rules():
    saved = """{"encoder": "e", "depth": 6, "language": "en", "kinds": ["entity"],
        "article": {"context_layers": 2, "refuse_conflicts": true}}"""
    settings = ResolverSettings.model_validate_json(saved).article
    assert not settings.name_genders and not settings.separate_roles


@pytest.mark.parametrize(
    ("model", "one", "several"),
    [
        ("english_fast", "accused actress doctor", "doctors women children"),
        ("dutch", "lerares agente verdachte zangeres", "agenten meisjes leraressen"),
    ],
)
def test_an_inflected_noun_is_several_people_only_with_the_ending_of_a_plural(model, one, several):
    def is_one_person(noun):
        words = load(model).analyser().words(Document("a", noun))
        return Entity.of(Mention(((0, len(noun)),), type="person"), words).is_one_person

    assert [noun for noun in f"{one} {several}".split() if is_one_person(noun)] == one.split()
