from dataclasses import replace

import numpy as np
import pytest
import torch

from coreflab.corpus import Document, Mention, load_corpus
from coreflab.corpus.documents import MentionInContext
from coreflab.corpus.tokens import tokenise
from coreflab.features.encoders import locate_encoder
from coreflab.features.frozen_sentences import FrozenSentences
from coreflab.features.windows import HIGH, WindowEncoder
from coreflab.workspace import Workspace
from tiny_encoders import save_encoder

TEXT = "The storm hit the town. A fire took over. The vote is over."


@pytest.fixture
def encoder(workspace, tmp_path):
    return locate_encoder(save_encoder("bert", tmp_path / "encoder"))


def marked(*phrases, text=TEXT):
    spans = [(text.index(phrase), text.index(phrase) + len(phrase)) for phrase in phrases]
    document = tokenise(Document("a", text))
    return [MentionInContext(document, Mention((span,))) for span in spans]


def test_the_weights_pool_a_mentions_own_words_and_its_sentence(encoder):
    mentions = marked("vote", "storm hit", "town. A fire")
    sentences = FrozenSentences(encoder, 2)(mentions)
    words = WindowEncoder(encoder, 2).read(mentions[0].document).states[:, HIGH].astype(np.float32)
    expected = np.stack([words[12], words[1:3].mean(0), words[4:6].mean(0)])
    np.testing.assert_allclose(sentences.mention @ torch.cat(sentences.top).float(), expected)
    assert sentences.numbers.tolist() == [0, 1, 1]
    assert sentences.sentence.to_dense()[1].tolist() == pytest.approx([0] * 5 + [1 / 6] * 6)


@pytest.mark.parametrize(("context", "same"), [("sentence", True), ("window", False)])
def test_only_a_window_sees_the_other_sentences(encoder, context, same):
    read = FrozenSentences(encoder, 2, context=context)
    one, other = (read(marked("fire", text=t)) for t in (TEXT, TEXT.replace("storm", "deal")))
    assert torch.equal(one.top[0], other.top[0]) == same


def test_only_known_documents_reach_the_cache_and_they_read_like_any_other(encoder):
    mentions, cache = load_corpus("sample").mentions()[:30], Workspace.find().features / "windows"
    new = FrozenSentences(encoder, 2)(mentions)
    assert not cache.exists()
    known = FrozenSentences(encoder, 2, known=mentions[:20])(mentions)
    assert cache.exists() and torch.equal(known.first, new.first)


def test_one_text_in_two_documents_keeps_each_ones_tokens(encoder):
    (usual,) = marked("storm")
    copy = MentionInContext(replace(usual.document, id="b"), usual.mention)
    tokens = ((0, 3), (4, 6), (6, 9), (10, 17), *usual.document.tokens[4:])
    recut = MentionInContext(replace(usual.document, id="c", tokens=tokens), usual.mention)
    together = FrozenSentences(encoder, 2, known=[usual])([usual, copy, recut])
    assert together.numbers.tolist() == [0, 1, 2]
    assert torch.equal(together.top[2], FrozenSentences(encoder, 2)([recut]).top[0])
    assert torch.equal(together.top[0], together.top[1])
