"""The cross-encoder, and its scores for pairs of mentions."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from coreflab.arrays import Floats, Indices
from coreflab.corpus.documents import MentionInContext
from coreflab.device import cpu_has_bfloat16, default_device, reduced_precision, torch_seed
from coreflab.errors import CoreflabError, check_choice
from coreflab.features.encoders import locate_encoder, window_size
from coreflab.features.pieces import batches_by_length
from coreflab.models.mention_pair.adapters import LAYOUTS, add_bottlenecks, add_lora
from coreflab.models.mention_pair.inputs import Context, PairFormat, Sides
from coreflab.models.scorers import PairScorer
from coreflab.progress import tqdm

Variant = Literal["full", "adapter", "lora"]
Readout = Literal["cls", "mentions"]

# The mentions' cosine adds between -5 and 5 to the log odds as it goes from 0 to 1.
COSINE_WEIGHT = 10.0


class CrossEncoder(nn.Module):
    """A softmax classifier on the `[CLS]` vector of two concatenated mentions.

    `variant` says what trains beside the classifier: the whole encoder, Pfeiffer adapters or
    LoRA. `context` says what is read of a mention: its span, or its sentence with the span marked.
    With the `readout` "mentions", the cosine of the two mentions' own vectors adds to the log odds,
    so that training starts from the encoder's sense of which words are alike.

    `seed` draws the new weights. `coreflab.models.weights` saves and loads the trained tensors.
    With `bfloat16`, a processor that has instructions for that type uses mixed precision, as a GPU
    always does.
    """

    def __init__(
        self,
        encoder: str,
        *,
        variant: Variant = "full",
        context: Context = "span",
        readout: Readout = "cls",
        bfloat16: bool = False,
        seed: int = 0,
    ) -> None:
        super().__init__()
        check_choice("variant", variant, Variant)
        check_choice("context", context, Context)
        check_choice("readout", readout, Readout)
        self.encoder, self.variant, self.readout = locate_encoder(encoder), variant, readout
        self._cpu_bfloat16 = bfloat16 and cpu_has_bfloat16()
        tokenizer = self.encoder.load_tokenizer()
        with seeded(seed):
            self.transformer = self.encoder.load_model()
            if self._cpu_bfloat16:  # in that type, torch's own attention is slow to train on a CPU
                self.transformer.set_attn_implementation("eager")
            if variant == "adapter":
                add_bottlenecks(self.transformer)
            elif variant == "lora":
                add_lora(self.transformer)
            self.dropout = nn.Dropout(0.1)
            self.classifier = nn.Linear(self.transformer.config.hidden_size, 2)
        self.format = PairFormat(tokenizer, window_size(tokenizer, self.transformer), context)
        if not self.format.start:
            raise CoreflabError(
                f"{self.encoder.name} puts no [CLS] piece before a text, so it cannot classify "
                "pairs. Use an encoder like BERT or RoBERTa."
            )
        if readout == "cls" and (layout := LAYOUTS.get(self.transformer.config.model_type)):
            # After the last attention no position reads another, and only [CLS] is wanted.
            last = self.transformer.get_submodule(layout.blocks)[-1]
            last.get_submodule(layout.attention_norm).register_forward_pre_hook(_first_position)
        self.to(default_device()).eval()

    @property
    def device(self) -> torch.device:
        return self.classifier.weight.device

    @property
    def precision(self) -> torch.dtype | None:
        """The type of the encoder's matrix products, if that is not float32."""
        return torch.bfloat16 if self._cpu_bfloat16 else reduced_precision(self.device)

    def forward(self, sides: Sides, inputs: Indices) -> Tensor:
        """The (n,) log odds of a link for (n, 2) side numbers."""
        tensors = {k: v.to(self.device) for k, v in self.format.tensors(sides, inputs).items()}
        with torch.autocast(self.device.type, self.precision, enabled=self.precision is not None):
            vectors = self.transformer(**tensors).last_hidden_state
        # In full precision, as rounded logits would tie and blur the ranking of pairs.
        classes = self.classifier(self.dropout(vectors[:, 0].float()))
        log_odds = classes[:, 1] - classes[:, 0]
        if self.readout == "mentions":
            masks = self.format.mention_masks(sides, inputs).to(self.device)
            one, other = (masks.float() @ vectors.float()).unbind(1)
            log_odds = log_odds + COSINE_WEIGHT * (torch.cosine_similarity(one, other) - 0.5)
        return log_odds

    def scorer(self, mentions: Sequence[MentionInContext]) -> PairScorer:
        """Logits for pairs of these mentions, which need not be those of training."""
        return CrossEncoderScorer(self, self.format.sides(mentions))


class CrossEncoderScorer(PairScorer):
    """Runs the model once for each distinct input of a call, and remembers nothing after it."""

    def __init__(self, model: CrossEncoder, sides: Sides) -> None:
        self.model, self.sides = model, sides

    def pairs(self, pairs: Indices) -> Floats:
        inputs, inverse = np.unique(self.sides.inputs(pairs), axis=0, return_inverse=True)
        lengths = self.sides.lengths(inputs) + self.model.format.special
        logits = np.empty(len(inputs), dtype=np.float32)
        self.model.eval()
        bar = tqdm(total=len(inputs), desc="Scoring", unit="pair", leave=False, delay=2)
        with bar, torch.no_grad():
            for batch in batches_by_length(lengths.tolist(), self.model.device):
                logits[batch] = self.model(self.sides, inputs[batch]).cpu().numpy()
                bar.update(len(batch))
        if not np.isfinite(logits).all():
            raise CoreflabError(
                "The mention-pair model gives scores that are not finite. Train it again with a "
                "lower learning_rate."
            )
        return logits[inverse.ravel()]


def seeded(*numbers: int) -> AbstractContextManager[None]:
    """Seed torch for a block, with a seed that follows from all of `numbers`."""
    return torch_seed(int(np.random.SeedSequence(numbers).generate_state(1)[0]))


def _first_position(_: nn.Module, arguments: tuple[Tensor]) -> Tensor:
    return arguments[0][:, :1]
