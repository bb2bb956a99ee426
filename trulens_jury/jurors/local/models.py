"""The pretrained models: each is loaded once a process, on first use, and shared by all jurors."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from logging import ERROR
from typing import Any, ClassVar, NamedTuple

from cachetools import LRUCache

from trulens_jury.calls.clock import off_the_clock
from trulens_jury.jurors.local.batcher import on_model_thread, run_batched

# Inputs are padded to a multiple of this many tokens. Many then have one length and can share a
# batch, and no input's padding, which moves the rounding, depends on its company.
LENGTH_STEP = 8
# The jurors of a panel ask a model some of the same things, and rows share their sources.
REMEMBERED_OUTPUTS = 4096

_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}


class _Loaded(NamedTuple):
    network: Any
    tokenizer: Any
    pad_id: int
    input_names: list[str]
    control_tokens: re.Pattern[str]


class Model[Output](ABC):
    auto_class: ClassVar[str]
    longest = 512  # tokens that it reads at once

    def __init__(self, repository: str, revision: str) -> None:
        self.repository = repository
        self.revision = revision
        self._in_memory: _Loaded | None = None
        self._remembered: LRUCache[tuple[int, ...], Output] = LRUCache(REMEMBERED_OUTPUTS)

    @property
    def version(self) -> str:
        return f"{self.repository}@{self.revision[:7]}"

    def read(self, inputs: Sequence[tuple[str, ...]]) -> list[Output]:
        """The model's output for each text, or pair of texts. Nothing is truncated."""
        with off_the_clock():
            encodings = [self._encode(*texts) for texts in inputs]
            for encoding in encodings:
                encoding.pad(
                    len(encoding) + -len(encoding) % LENGTH_STEP, pad_id=self._loaded.pad_id
                )
            return run_batched(self._run_batch, encodings)

    def length(self, text: str) -> int:
        """In tokens."""
        return len(self._encode(text))

    def passages(self, sentences: Sequence[str], tokens: int) -> list[str]:
        """All the sentences, in runs of at most `tokens` that overlap by a short sentence."""
        runs: list[list[str]] = []
        used = last = 0
        for piece, size in (each for text in sentences for each in self._pieces(text, tokens)):
            if not runs or used + size > tokens:
                overlaps = bool(runs) and last <= min(tokens // 3, tokens - size)
                runs.append(runs[-1][-1:] if overlaps else [])
                used = last if overlaps else 0
            runs[-1].append(piece)
            used, last = used + size, size
        return [" ".join(run) for run in runs]

    @abstractmethod
    def _outputs(self, tensors: dict[str, Any], encodings: list[Any]) -> Sequence[Output]: ...

    def _pieces(self, text: str, tokens: int) -> Iterator[tuple[str, int]]:
        size = self.length(text)
        if size <= tokens:
            yield text, size
            return
        middle = len(text) // 2
        cut = text.rfind(" ", middle // 2, middle) + 1 or middle
        yield from self._pieces(text[:cut].rstrip(), tokens)
        yield from self._pieces(text[cut:], tokens)

    def _encode(self, *texts: str) -> Any:
        # A "[SEP]" or "</s>" in the text is blanked, or the model would take it for its own.
        loaded = self._loaded
        plain = [loaded.control_tokens.sub(lambda found: " " * len(found[0]), t) for t in texts]
        return loaded.tokenizer.encode(*plain)

    def _run_batch(self, encodings: list[Any]) -> Sequence[Output]:
        """Only the model thread comes here, so what is remembered needs no lock."""
        by_ids = {tuple(encoding.ids): encoding for encoding in encodings}
        outputs = {ids: self._remembered[ids] for ids in by_ids if ids in self._remembered}
        if new := [ids for ids in by_ids if ids not in outputs]:
            outputs.update(zip(new, self._infer([by_ids[ids] for ids in new]), strict=True))
            self._remembered.update(outputs)
        return [outputs[tuple(encoding.ids)] for encoding in encodings]

    def _infer(self, encodings: list[Any]) -> Sequence[Output]:
        import torch

        loaded = self._loaded
        tensors = {
            name: torch.tensor(
                [getattr(encoding, _FIELDS[name]) for encoding in encodings],
                device=loaded.network.device,
            )
            for name in loaded.input_names
        }
        with torch.inference_mode():
            return self._outputs(tensors, encodings)

    @property
    def _loaded(self) -> _Loaded:
        if self._in_memory is not None:
            return self._in_memory
        with off_the_clock():
            try:
                self._download()
                return on_model_thread(self._load)
            except OSError as error:
                raise RuntimeError(
                    f"Could not load {self.repository} from the Hugging Face hub. Its first use "
                    f"needs a connection, or HF_HOME set to a cache that holds it. {error}"
                ) from error

    def _download(self) -> None:
        """On the caller's thread, so that the models already here keep working meanwhile."""
        from huggingface_hub.utils.tqdm import tqdm

        # The hub's own bar says only "model.safetensors", and is hidden outside a terminal.
        look = {"desc": f"Downloading {self.repository.split('/')[-1]}", "disable": False}

        class Bar(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | look)  # type: ignore[no-untyped-call]

        hub_file(self.repository, "model.safetensors", revision=self.revision, tqdm_class=Bar)

    def _load(self) -> _Loaded:
        if self._in_memory is None:
            import transformers

            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.repository, revision=self.revision, trust_remote_code=False
            )
            # Unlike its wrapper, the backend can be called from many threads.
            backend = tokenizer.backend_tokenizer
            backend.no_truncation()
            backend.no_padding()
            self._in_memory = _Loaded(
                self._network(),
                backend,
                tokenizer.pad_token_id,
                tokenizer.model_input_names,
                re.compile("|".join(map(re.escape, tokenizer.all_special_tokens))),
            )
        return self._in_memory

    def _network(self) -> Any:
        import torch
        import transformers

        from trulens_jury.jurors.local.shortcuts import take_shortcuts

        # Three times as fast where the processor has instructions for it; far slower elsewhere.
        is_native = torch.cpu.get_capabilities().get("avx512_bf16")
        with _quietly():
            network = getattr(transformers, self.auto_class).from_pretrained(
                self.repository,
                revision=self.revision,
                trust_remote_code=False,
                weights_only=True,
                dtype=torch.bfloat16 if is_native else torch.float32,
            )
        take_shortcuts(network.to("cuda" if torch.cuda.is_available() else "cpu"))
        return network


def hub_file(repository: str, name: str, **options: Any) -> str:
    """The path of a file from the Hugging Face hub, which is downloaded unless it is cached."""
    from huggingface_hub import constants, hf_hub_download

    # People write "no limit" as a huge number, and the hub's client overflows past 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    return str(hf_hub_download(repository, name, **options))


@contextmanager
def _quietly() -> Iterator[None]:
    """No bar for reading the disk, and no notes on a checkpoint that the user cannot change."""
    from transformers import logging

    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(lambda bar, args, named: bar(*args, **named | {"disable": True}))
    logging.set_verbosity(ERROR)
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
