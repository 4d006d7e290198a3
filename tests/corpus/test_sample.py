import warnings
from collections import Counter
from itertools import combinations, pairwise
from pathlib import Path

import pytest

import coreflab.corpus
from coreflab.corpus import chain_numbers, load_corpus


@pytest.fixture(scope="module")
def sample():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        return load_corpus("sample")


@pytest.fixture(scope="module")
def event_pairs(sample):
    """Every pair of events in one topic: the links, and the non-links."""
    links, non_links = [], []
    for a, b in combinations(sample.mentions("event"), 2):
        if a.document.topic == b.document.topic:
            (links if a.mention.chain == b.mention.chain else non_links).append((a, b))
    return links, non_links


def test_the_readme_has_the_right_counts(sample):
    readme = (Path(coreflab.corpus.__file__).parent / "sample" / "README.md").read_text()
    assert "model-written" in readme and "model-labelled" in readme
    for kind in ("event", "entity"):
        sizes = list(Counter(chain_numbers(sample.mentions(kind))).values())
        links = sum(size * (size - 1) // 2 for size in sizes)
        assert f"| {kind} | {sum(sizes)} | {len(sizes)} | {sizes.count(1)} | {links} |" in readme
    for split, count in Counter(d.split for d in sample.documents).items():
        coarse = sorted({d.coarse_topic for d in sample.documents if d.split == split})
        assert f"| {split} | {', '.join(coarse)} | {count} |" in readme


def test_tokens_and_sentences_cover_the_text(sample):
    for d in sample.documents:
        assert "".join(d.text[start:end] for start, end in d.tokens) == "".join(d.text.split())
        assert " ".join(d.text[start:end] for start, end in d.sentences) == d.text
        assert 3 <= len(d.sentences) <= 4


def test_mentions_are_whole_tokens_of_one_sentence_and_never_overlap(sample):
    for d in sample.documents:
        starts, ends = map(set, zip(*d.tokens, strict=True))
        spans = sorted(span for mention in d.mentions for span in mention.spans)
        assert all(start in starts and end in ends for start, end in spans)
        assert all(left[1] <= right[0] for left, right in pairwise(spans))
    assert all(item.sentence_span in item.document.sentences for item in sample.mentions())


def test_a_chain_keeps_to_one_kind_type_and_split(sample):
    seen = {}
    for item in sample.mentions():
        m = item.mention
        assert m.chain is not None
        assert (m.kind == "event") == (m.type == "action")
        facts = (m.type, item.document.split)
        assert seen.setdefault(m.chain, facts) == facts


def test_each_coarse_topic_is_two_stories_in_one_split(sample):
    stories = Counter((d.coarse_topic, d.split, d.topic) for d in sample.documents)
    assert list(stories.values()) == [5] * 10
    assert list(Counter(story[:2] for story in stories).values()) == [2] * 5


def test_there_are_enough_pairs_for_a_link_split(event_pairs):
    links, non_links = event_pairs
    assert len(links) >= 400
    assert len(non_links) >= 3 * len(links)


def test_matching_strings_does_not_solve_it(sample, event_pairs):
    links, non_links = event_pairs
    assert sum(a.text.lower() != b.text.lower() for a, b in links) > len(links) / 2
    assert sum(a.document is not b.document for a, b in links) > len(links) / 2
    assert sum(a.text == b.text for a, b in non_links) >= 20
    assert sum(len(item.mention.spans) > 1 for item in sample.mentions()) == 17
