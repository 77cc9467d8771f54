"""torch.nn's modules, given the weights of ours."""

import torch
from torch import nn


def jitter(module):
    """Biases of zero and scales of one would hide a mix-up."""
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    return module


def attention_weights(ours):
    """By torch's names. They stay attached to our parameters, so gradients reach those."""
    joined = {
        f"in_proj_{kind}": torch.cat([getattr(p, kind) for p in (ours.query, ours.key, ours.value)])
        for kind in ("weight", "bias")
    }
    return joined | dict(ours.output.named_parameters("out_proj"))


def transformer_weights(ours):
    found = {}
    for side in ("encoder", "decoder"):
        stack = getattr(ours, side)
        found |= dict(stack.norm.named_parameters(f"{side}.norm"))
        for index, layer in enumerate(stack.layers):
            at = f"{side}.layers.{index}"
            attentions, residuals = {"self_attn": layer.self_attention}, [layer.self_residual]
            if side == "decoder":
                attentions["multihead_attn"] = layer.cross_attention
                residuals.append(layer.cross_residual)
            for name, attention in attentions.items():
                found |= {f"{at}.{name}.{k}": v for k, v in attention_weights(attention).items()}
            for number, residual in enumerate([*residuals, layer.feed_residual], start=1):
                found |= dict(residual.norm.named_parameters(f"{at}.norm{number}"))
            found |= dict(layer.feed_forward.widen.named_parameters(f"{at}.linear1"))
            found |= dict(layer.feed_forward.narrow.named_parameters(f"{at}.linear2"))
    return found


def torch_transformer(config):
    pre = config.norm == "pre"
    sizes = config.n_heads, config.n_encoder_layers, config.n_decoder_layers, config.d_ff
    theirs = nn.Transformer(config.d_model, *sizes, dropout=0.0, batch_first=True, norm_first=pre)
    if not pre:
        theirs.encoder.norm = theirs.decoder.norm = None
    return theirs


def assert_same_values_and_gradients(ours, theirs, inputs):
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)
    mix = torch.randn_like(ours)
    gradients = [torch.autograd.grad(out, inputs, mix) for out in (ours, theirs)]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4)
