"""A classifier of the user's choice, from the Hugging Face hub or a folder."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from trulens_jury.jurors.local.catalogue import Classifier
from trulens_jury.jurors.local.models import hub_file

# Some models have room for a few more positions than they can use.
_RESERVED_POSITIONS = 2


class ChosenModel(Classifier):
    """Only its settings are read at first. Code that comes with a model is never run."""

    def __init__(self, repository: str, revision: str, settings: dict[str, Any]) -> None:
        super().__init__(repository, revision)
        kinds = ", ".join(settings.get("architectures") or ["no architecture"])
        if "ForSequenceClassification" not in kinds:
            raise ValueError(
                f"{repository} is not a text classifier: its config.json names {kinds}. "
                "Choose an NLI model, a reranker (a cross-encoder) or a classifier."
            )
        if settings.get("auto_map"):
            raise ValueError(
                f"{repository} needs code of its own, and local jurors never run that. "
                "Choose another model, or call this one in a function of yours."
            )
        count = settings.get("num_labels", 2)
        names = settings.get("id2label") or {at: f"LABEL_{at}" for at in range(count)}
        self.labels: list[str] = list(names.values())
        self.family = str(settings.get("model_type", repository)).split("-")[0]
        self.is_multi_label = settings.get("problem_type") == "multi_label_classification"
        positions = settings.get("max_position_embeddings", self.longest) - _RESERVED_POSITIONS
        self.longest = min(self.longest, positions)

    def _download(self) -> None:
        from huggingface_hub.errors import EntryNotFoundError

        # Weights in another form than one safetensors file are fetched as they are loaded.
        if not Path(self.repository).is_dir():
            with suppress(EntryNotFoundError):
                super()._download()


@cache
def chosen_model(where: str) -> ChosenModel:
    """The model in a folder, or on the hub as "owner/name" or "owner/name@revision"."""
    folder = Path(where).expanduser()
    if folder.is_dir():
        repository, config, revision = str(folder.resolve()), folder / "config.json", _stamp(folder)
    else:
        repository, config = _from_hub(where)
        revision = config.parent.name
    try:
        settings = json.loads(config.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise ValueError(
            f"{where} holds no readable config.json. Save the model and its tokenizer there "
            f"with save_pretrained. {error}"
        ) from error
    return ChosenModel(repository, revision, settings)


def _from_hub(where: str) -> tuple[str, Path]:
    repository, _, revision = where.partition("@")
    try:
        config = hub_file(repository, "config.json", revision=revision or None)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"{where!r} is not a folder, nor a model that the Hugging Face hub gave us. Check the "
            f"name and your connection, and set HF_TOKEN for a private model. {error}"
        ) from error
    return repository, Path(config)


def _stamp(folder: Path) -> str:
    """Changes when a file does, so that a model that is trained again gets no old votes."""
    files = [
        (f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir() if f.is_file()
    ]
    return hashlib.sha256(repr(sorted(files)).encode()).hexdigest()
