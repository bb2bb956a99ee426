"""The models that the jurors use, and what each one gives for an input."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trulens_jury.jurors.local.models import Model


class Classifier(Model[dict[str, float]]):
    """A logit for each label."""

    auto_class = "AutoModelForSequenceClassification"

    def _outputs(self, tensors: dict[str, Any], encodings: list[Any]) -> list[dict[str, float]]:
        network = self._loaded.network
        return [
            {network.config.id2label[label]: logit for label, logit in enumerate(row)}
            for row in network(**tensors).logits.tolist()
        ]


class YesOrNo(Model[float]):
    """The log-odds that the reply to a prompt starts with "yes" rather than "no"."""

    auto_class = "AutoModelForSeq2SeqLM"

    def _outputs(self, tensors: dict[str, Any], encodings: list[Any]) -> list[float]:
        network, token_id = self._loaded.network, self._loaded.tokenizer.token_to_id
        # Only the first position is read. With just one, a batch of one input would go through
        # another matrix routine, and be rounded differently from the same input in company.
        start = tensors["input_ids"].new_full(
            (len(encodings), 2), network.config.decoder_start_token_id
        )
        logits = network(**tensors, decoder_input_ids=start, use_cache=False).logits[:, 0]
        yes, no = (
            logits[:, [token_id(f"▁{word}"), token_id(f"▁{word.title()}")]].float().logsumexp(1)
            for word in ("yes", "no")
        )
        return list((yes - no).tolist())


class Span(NamedTuple):
    log_odds: float  # against there being no answer
    start: int
    end: int


class AnswerFinder(Model[Span]):
    """The characters of the second text that best answer the first."""

    auto_class = "AutoModelForQuestionAnswering"
    LONGEST_ANSWER = 40  # tokens

    def _outputs(self, tensors: dict[str, Any], encodings: list[Any]) -> list[Span]:
        logits = self._loaded.network(**tensors)
        starts, ends = logits.start_logits.float(), logits.end_logits.float()
        return list(map(self._best, starts, ends, encodings, strict=True))

    def _best(self, starts: Any, ends: Any, encoding: Any) -> Span:
        passage = [at for at, text in enumerate(encoding.sequence_ids) if text == 1]
        spans = starts[passage, None] + ends[None, passage]
        allowed = spans.new_ones(spans.shape).triu().tril(self.LONGEST_ANSWER)
        first, last = divmod(int((spans + allowed.log()).argmax()), len(passage))
        return Span(
            float(spans[first, last] - starts[0] - ends[0]),
            encoding.offsets[passage[first]][0],
            encoding.offsets[passage[last]][1],
        )


class Embedder(Model[Any]):
    """A NumPy vector of unit length that stands for the text's meaning."""

    auto_class = "AutoModel"
    LONGEST_PIECE = 256  # tokens

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        """A row for each text: the mean of its pieces, if it is too long to read at once."""
        pieces = [self.passages([text], self.LONGEST_PIECE) for text in texts]
        vectors = iter(self.read([(piece,) for each in pieces for piece in each]))
        return np.array([np.mean([next(vectors) for _ in each], axis=0) for each in pieces])

    def _outputs(self, tensors: dict[str, Any], encodings: list[Any]) -> list[Any]:
        tokens = self._loaded.network(**tensors).last_hidden_state.float()
        summed = (tokens * tensors["attention_mask"][..., None]).sum(1)
        return list((summed / summed.norm(dim=1, keepdim=True)).cpu().numpy())


DEBERTA_NLI = Classifier(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
DEBERTA_LARGE_NLI = Classifier(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
)
DEBERTA_ZERO_SHOT = Classifier(
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8"
)
DEBERTA_LARGE_ZERO_SHOT = Classifier(
    "MoritzLaurer/deberta-v3-large-zeroshot-v2.0", "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2"
)
FLAN_T5 = YesOrNo("google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2")
MINILM = Embedder(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
MS_MARCO = Classifier(
    "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
)
ROBERTA_SQUAD = AnswerFinder(
    "deepset/roberta-base-squad2", "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4"
)
TOXIC_BERT = Classifier("unitary/toxic-bert", "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94")
