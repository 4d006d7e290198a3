"""The tuned layers, against the encoder's own forward pass."""

import pytest
import torch

from coreflab.errors import CoreflabError
from coreflab.features.encoders import locate_encoder
from coreflab.models.tuned_layers import TunedLayers
from tiny_encoders import WIDTH, save_encoder


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    monkeypatch.setenv("COREFLAB_FLOAT32", "1")
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return locate_encoder(save_encoder("bert", tmp_path_factory.mktemp("bert")))


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "distilbert"])
@pytest.mark.parametrize("rank", [0, 4, None])
def test_untrained_layers_go_on_where_the_frozen_ones_stop(family, rank, tmp_path):
    encoder = locate_encoder(save_encoder(family, tmp_path))
    pieces = encoder.load_tokenizer()("A sentence.", return_tensors="pt")
    states = encoder.load_model()(**pieces, output_hidden_states=True).hidden_states
    layers = TunedLayers(encoder, above=1, count=2, rank=rank).train()
    torch.testing.assert_close(layers([states[1][0, 1:-1]]), states[3][0, 1:-1])


def test_a_sentence_is_read_alone_whatever_shares_its_batch(bert):
    layers = TunedLayers(bert, above=2, count=2, rank=0)
    sentences = [torch.randn(int(size), WIDTH) for size in [128, 1, *torch.randint(1, 60, (70,))]]
    alone = torch.cat([layers([sentence]) for sentence in sentences])
    torch.testing.assert_close(layers(sentences), alone, atol=1e-4, rtol=0)


def test_merged_updates_give_what_lora_learnt(bert):
    trained, frozen = (TunedLayers(bert, above=1, count=2, rank=rank) for rank in (4, 0))
    sentences = [torch.randn(7, WIDTH), torch.randn(3, WIDTH)]
    optimiser = torch.optim.Adam(trained.parameters(), 0.02)
    for _ in range(3):
        trained(sentences)[:, 0].sum().backward()
        optimiser.step()
    assert (trained(sentences) - frozen(sentences)).abs().max() > 0.1
    frozen.merge(trained.updates())
    torch.testing.assert_close(frozen(sentences), trained(sentences), atol=1e-4, rtol=0)
    assert trained.updates().numel() == sum(
        p.numel() for p in trained.parameters() if p.requires_grad
    )


def test_an_encoder_that_does_not_fit_is_named(bert, tmp_path):
    with pytest.raises(CoreflabError, match=r"come to 5, but .* has 4"):
        TunedLayers(bert, above=2, count=3, rank=4)
    with pytest.raises(CoreflabError, match="is of type albert"):
        TunedLayers(locate_encoder(save_encoder("albert", tmp_path)), above=1, count=1, rank=4)
