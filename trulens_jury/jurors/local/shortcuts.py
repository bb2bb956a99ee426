"""Sparing a model the work that cannot change its output."""

import math
from typing import Any

import torch

# Their layers are built alike, and their classifiers read only the first token's last state.
_ENCODERS = {"bert", "deberta-v2", "electra", "roberta", "xlm-roberta"}


def take_shortcuts(network: Any) -> None:
    if network.config.model_type not in _ENCODERS:
        return
    encoder = network.base_model.encoder
    if type(network).__name__.endswith("ForSequenceClassification"):
        # Two tokens, since a lone row would go through a matrix routine that rounds differently.
        encoder.layer[-1].attention.output.register_forward_pre_hook(
            lambda _, states: tuple(each[:, :2] for each in states)
        )
    if _is_deberta_v3(network.config):
        for layer in encoder.layer:
            layer.attention.self = _Attention(layer.attention.self, encoder.get_rel_embedding())
    if network.device.type == "cpu" and torch.cpu.get_capabilities().get("avx2"):
        for name, module in list(encoder.named_modules()):
            if isinstance(module, torch.nn.Linear):
                encoder.set_submodule(name, _PackedLinear(module))


def _is_deberta_v3(config: Any) -> bool:
    has_both_terms = set(getattr(config, "pos_att_type", None) or ()) == {"c2p", "p2c"}
    return has_both_terms and config.relative_attention and getattr(config, "share_att_key", False)


class _PackedLinear(torch.nn.Module):
    """A linear layer whose weights are laid out for the processor once, not for every batch."""

    USUAL_TOKENS = 256

    def __init__(self, original: torch.nn.Linear) -> None:
        super().__init__()
        self.bias = original.bias
        self.packed = torch.ops.mkldnn._reorder_linear_weight(
            original.weight.detach(), self.USUAL_TOKENS
        )

    def forward(self, states: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")


class _Attention(torch.nn.Module):
    """DeBERTa's attention, with the distances between tokens projected once and for all."""

    def __init__(self, original: Any, distances: torch.Tensor) -> None:
        super().__init__()
        self.original = original
        with torch.no_grad():
            self.distance_keys = self._by_head(original.key_proj(distances))
            self.distance_queries = self._by_head(original.query_proj(distances))
        # A score is the sum of three products.
        self.scale = 1 / math.sqrt(3 * self.distance_keys.size(-1))

    def forward(
        self, states: torch.Tensor, mask: torch.Tensor, *_: Any, relative_pos: Any, **__: Any
    ) -> tuple[torch.Tensor, None]:
        queries = self._by_head(self.original.query_proj(states))
        keys = self._by_head(self.original.key_proj(states))
        values = self._by_head(self.original.value_proj(states))
        # The row of each distance that occurs, from the furthest ahead to the furthest behind.
        buckets = torch.cat([relative_pos[0, 0].flip(0), relative_pos[0, 1:, 0]])
        count = self.distance_keys.size(-2)
        rows = (buckets + count // 2).clamp(0, count - 1)
        bias = _by_token(queries, self.distance_keys[:, rows.flip(0)] * self.scale)
        bias = bias + _by_token(keys, self.distance_queries[:, rows] * self.scale).mT
        bias += torch.where(mask[:, :, :1].bool(), 0, -math.inf).to(bias.dtype)
        attended = torch.nn.functional.scaled_dot_product_attention(
            queries, keys, values, bias, scale=self.scale
        )
        return attended.transpose(1, 2).flatten(2), None

    def _by_head(self, states: torch.Tensor) -> torch.Tensor:
        heads = self.original.num_attention_heads
        return torch.unflatten(states, -1, (heads, -1)).transpose(-2, -3)


def _by_token(tokens: torch.Tensor, distances: torch.Tensor) -> torch.Tensor:
    """Each token's product with the distance to each other token, as a view that copies nothing."""
    products = (tokens @ distances.mT).contiguous()
    length = tokens.size(-2)
    *outer, row, _ = products.stride()
    return products.as_strided((*products.shape[:-1], length), (*outer, row - 1, 1), length - 1)
