import pytest
import torch
from transformers import BertConfig, BertModel

from coreflab.errors import CoreflabError
from coreflab.features.encoders import locate_encoder
from coreflab.models.mention_pair.adapters import Bottleneck, add_bottlenecks, add_lora
from coreflab.models.weights import trainable_parameters
from tiny_encoders import WIDTH, save_encoder

IDS = torch.tensor([[2, 20, 30, 40, 3]])


@pytest.mark.parametrize(("add", "count"), [(add_bottlenecks, 894_528), (add_lora, 884_736)])
def test_parameter_counts_on_bert_base(add, count):
    with torch.device("meta"):
        model = BertModel(BertConfig())
        add(model)
    assert trainable_parameters(model) == count


@pytest.mark.parametrize("add", [add_bottlenecks, add_lora])
@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "distilbert"])
def test_new_parts_start_as_the_identity_and_each_one_acts(family, add, tmp_path):
    model = locate_encoder(save_encoder(family, tmp_path, layers=2)).load_model()
    pretrained, before = list(model.parameters()), model(IDS)[0]
    add(model)
    assert torch.equal(model(IDS)[0], before)
    assert not any(tensor.requires_grad for tensor in pretrained)

    new = [tensor for tensor in model.parameters() if tensor.requires_grad]
    assert len(new) == 2 * 4
    for tensor in new:
        torch.nn.init.uniform_(tensor, 0, 0.1)
    model(IDS)[0][..., 0].sum().backward()
    assert all(tensor.grad.abs().sum() > 0 for tensor in new)


def test_a_bottleneck_reads_the_normed_sum_and_adds_to_the_raw_one():
    adapter = Bottleneck(torch.nn.LayerNorm(WIDTH), WIDTH)
    torch.nn.init.eye_(adapter.down.weight)
    torch.nn.init.zeros_(adapter.down.bias)
    torch.nn.init.eye_(adapter.up.weight)
    x = torch.tensor([3.0, -3.0]).repeat(WIDTH // 2)  # normed to 1, -1, ..., of which relu keeps 1
    wanted = torch.cat([torch.tensor([4.0]), x[1:]])
    torch.testing.assert_close(adapter(x), torch.nn.functional.layer_norm(wanted, [WIDTH]))


@pytest.mark.parametrize("add", [add_bottlenecks, add_lora])
def test_an_unknown_family_is_refused(add, tmp_path):
    with pytest.raises(CoreflabError, match="of type electra"):
        add(locate_encoder(save_encoder("electra", tmp_path)).load_model())
