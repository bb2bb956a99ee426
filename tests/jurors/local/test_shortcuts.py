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
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.1)])
def test_shortcuts_change_no_output(kind, settings, dtype, tolerance):
    from trulens_jury.jurors.local.shortcuts import take_shortcuts

    if dtype == "bfloat16" and not torch.cpu.get_capabilities().get("avx512_bf16"):
        pytest.skip("models run in bfloat16 only where the processor has AVX-512 BF16")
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
    network = transformers.AutoModelForSequenceClassification.from_config(config, dtype=dtype)
    inputs = [
        {
            "input_ids": torch.randint(2, 50, (2, length)),
            "attention_mask": (torch.arange(length) < torch.tensor([[length], [2]])).long(),
        }
        for length in (3, 60, 12, 2)
    ]
    with torch.inference_mode():
        expected = [network.eval()(**each).logits for each in inputs]
        take_shortcuts(network)
        found = [network(**each).logits for each in inputs]
    torch.testing.assert_close(found, expected, atol=tolerance, rtol=tolerance)
