import math
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.func import functional_call

import minitx
from minitx import Config, Transformer
from minitx.nn import Cache, FeedForward, LearnedPositions, MultiHeadAttention, Parts
from tests.nn import twins

CONFIG = Config(13, 12, 2, 2, 3, 20, dropout=0.0)
SOURCE = torch.tensor([[4, 5, 6, 7, 8, 9, 2], [10, 11, 2, 0, 0, 0, 0], [12, 2, 0, 0, 0, 0, 0]])
TARGET = torch.tensor([[1, 4, 5, 0, 0], [1, 6, 7, 8, 9], [1, 12, 11, 10, 0]])


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("norm", ["pre", "post"])
def test_the_model_equals_torchs_in_values_and_in_every_gradient(norm):
    ours = twins.jitter(Transformer(replace(CONFIG, norm=norm)))
    table = ours.embedding.weight
    embedded = tuple(
        table[ids] * math.sqrt(12) + minitx.sinusoidal_positions(ids.shape[1], 12)
        for ids in (SOURCE, TARGET)
    )
    hidden = {
        "tgt_mask": torch.ones(5, 5, dtype=torch.bool).triu(1),
        "src_key_padding_mask": SOURCE == 0,
        "memory_key_padding_mask": SOURCE == 0,
        "tgt_key_padding_mask": TARGET == 0,
    }
    theirs, weights = twins.torch_transformer(ours.config), twins.transformer_weights(ours)
    logits = functional_call(theirs, weights, embedded, hidden, strict=True) @ table.T
    twins.assert_same_values_and_gradients(ours(SOURCE, TARGET), logits, list(ours.parameters()))


def test_the_base_model_has_the_hand_counted_number_of_parameters():
    attention, feed, norm = 4 * (512 * 512 + 512), 2 * 512 * 2048 + 2048 + 512, 2 * 512
    with torch.device("meta"):
        model = Transformer(Config(37_000, norm="post"))
    wanted = 37_000 * 512 + 18 * attention + 12 * feed + 30 * norm
    assert sum(p.numel() for p in model.parameters()) == wanted


@pytest.mark.parametrize("norm", ["pre", "post"])
def test_an_untrained_model_guesses_about_evenly(norm):
    model = Transformer(Config(1000, 64, 4, 3, 3, 256, norm=norm))
    source, target, labels = torch.randint(4, 1000, (3, 8, 20))
    assert minitx.sequence_loss(model(source, target), labels) < math.log(1000) + 1


@pytest.mark.parametrize("kind", ["dropout", "attention_dropout", "feed_forward_dropout"])
def test_each_dropout_acts_in_training_only(kind):
    model = Transformer(replace(CONFIG, **{kind: 0.3}))
    assert not torch.equal(model(SOURCE, TARGET), model(SOURCE, TARGET))
    model.eval()
    assert torch.equal(model(SOURCE, TARGET), model(SOURCE, TARGET))


@pytest.mark.parametrize("steps", [[1, 2, 3, 4, 5], [2, 5]])
def test_decoding_with_a_cache_equals_one_pass(steps):
    model, cache = twins.jitter(Transformer(CONFIG)), Cache()
    memory, mask = model.encode(SOURCE), minitx.padding_mask(SOURCE)
    pieces = [model.decode(TARGET[:, :end], memory, mask, cache) for end in steps]
    torch.testing.assert_close(torch.cat(pieces, dim=1), model(SOURCE, TARGET))


def test_no_tensor_is_made_on_another_device_than_the_models():
    logits = Transformer(CONFIG).to("meta")(SOURCE.to("meta"), TARGET.to("meta"))
    assert minitx.sequence_loss(logits, TARGET.to("meta"), 0.1).is_meta


def test_every_part_can_be_replaced():
    parts = Parts(
        self_attention=lambda c: MultiHeadAttention(c.d_model, 3),
        cross_attention=lambda c: MultiHeadAttention(c.d_model, 4),
        feed_forward=lambda c: nn.Linear(c.d_model, c.d_model),
        norm=lambda c: nn.RMSNorm(c.d_model),
        positions=lambda c: LearnedPositions(30, c.d_model),
    )
    model = Transformer(CONFIG, parts)
    model(SOURCE, TARGET).sum().backward()
    kinds = {type(module) for module in model.modules()}
    assert {nn.RMSNorm, LearnedPositions} <= kinds
    assert not {FeedForward, minitx.nn.LayerNorm} & kinds
    assert model.decoder.layers[0].cross_attention.n_heads == 4
    assert all(p.grad is not None for p in model.parameters())
    assert minitx.greedy_decode(model, SOURCE) == minitx.greedy_decode(model, SOURCE, cache=False)


@pytest.mark.parametrize(
    "wrong", [{"n_heads": 5}, {"d_ff": 0}, {"d_model": 12.0}, {"dropout": 1.0}, {"norm": "Pre"}]
)
def test_an_impossible_config_names_its_value(wrong):
    with pytest.raises(ValueError, match=str(*wrong.values())):
        replace(CONFIG, **wrong)
