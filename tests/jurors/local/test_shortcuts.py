import pytest

torch = pytest.importorskip("torch", reason='needs the extra "local"')
transformers = pytest.importorskip("transformers")

DEBERTA = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "max_relative_positions": 32}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("deberta-v2", DEBERTA | {"share_att_key": True, "position_buckets": 16}),
        ("deberta-v2", DEBERTA | {"share_att_key": True, "norm_rel_ebd": "layer_norm"}),
        ("deberta-v2", DEBERTA),
        *((kind, {}) for kind in ("deberta-v2", "bert", "electra", "roberta", "xlm-roberta")),
    ],
)
def test_shortcuts_change_no_output(kind, settings):
    from trulens_jury.jurors.local.shortcuts import take_shortcuts

    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=50,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=0.5,
        **settings,
    )
    network = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    inputs = [
        {
            "input_ids": torch.randint(2, 50, (2, length)),
            "attention_mask": (torch.arange(length) < torch.tensor([[length], [2]])).long(),
        }
        for length in (3, 60, 12, 2)
    ]
    expected = [network(**each).logits for each in inputs]
    take_shortcuts(network)
    for each, logits in zip(inputs, expected, strict=True):
        torch.testing.assert_close(network(**each).logits, logits, atol=1e-4, rtol=1e-4)
