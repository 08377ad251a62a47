"""X-CLIP's text tower."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import RemoteEntryNotFoundError
from torch import Tensor
from transformers import AutoTokenizer, XCLIPTextModel
from transformers.utils import logging

from evsynth.errors import UserError
from evsynth.text.settings import TextModel

BATCH = 64
FILES = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


class Tokens(NamedTuple):
    """Token states (prompts, tokens, text_size), and which of them are no padding (prompts, tokens)."""

    states: Tensor
    mask: Tensor

    def select(self, rows: Tensor | Sequence[int]) -> "Tokens":
        index = torch.as_tensor(rows)
        longest = int(self.mask[index].sum(1).max())
        return Tokens(self.states[index, :longest], self.mask[index, :longest])


class TextEncoder:
    def __init__(self, model: TextModel) -> None:
        # The checkpoint also holds a video tower, whose every weight would be reported as unused.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            self.model, folder = _fetched(model)
            self.tokenizer = AutoTokenizer.from_pretrained(folder)
            self.tower, report = XCLIPTextModel.from_pretrained(
                folder, key_mapping={r"^text_model\.": ""}, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise OSError(
                f"Cannot load the text model {model.name!r}. Run `hf download {model.name}` once with a "
                f"network, or set text.name in params.yaml to a folder that holds it. ({error})"
            ) from error
        if report["missing_keys"]:
            raise UserError(f"{model.name!r} holds no X-CLIP text tower. Set text.name to an X-CLIP model.")
        self.size: int = 2 * self.tower.config.hidden_size
        self.max_tokens: int = self.tower.config.max_position_embeddings
        self.too_long = f"is longer than the text model's {self.max_tokens} tokens; shorten it"

    def fits(self, prompt: str) -> bool:
        """Whether the tower can read the whole prompt. Nothing is ever cut."""
        return len(prompt) < 100 * self.max_tokens and len(self._ids([prompt])[0]) <= self.max_tokens

    @torch.no_grad()
    def tokens(self, prompts: Sequence[str], dtype: torch.dtype = torch.float32) -> Tokens:
        """Each token's last state, which has read the words before it, beside its embedding, which has not.

        Context can all but wipe a word out: the state of "7" in "figure 7" says little about seven.
        """
        ids = self._ids(prompts)
        lengths = torch.tensor([len(row) for row in ids])
        states = torch.zeros(len(ids), int(lengths.max()), self.size, dtype=dtype)
        # Prompts of one length run together, so that no work goes into padding.
        for length in lengths.unique().tolist():
            for rows in torch.where(lengths == length)[0].split(BATCH):
                batch = torch.tensor([ids[row] for row in rows])
                halves = (
                    self.tower(input_ids=batch).last_hidden_state,
                    self.tower.get_input_embeddings()(batch),
                )
                states[rows, :length] = torch.cat(
                    [F.layer_norm(half, half.shape[-1:]) for half in halves], dim=2
                ).to(dtype)
        return Tokens(states, torch.arange(states.shape[1]) < lengths[:, None])

    @torch.no_grad()
    def padded_states(self, prompts: Sequence[str]) -> Tensor:
        """The last states of each prompt, padded to the tower's length, as the paper takes them."""
        ids = self.tokenizer(list(prompts), padding="max_length", max_length=self.max_tokens)["input_ids"]
        return torch.cat(
            [self.tower(input_ids=rows).last_hidden_state for rows in torch.tensor(ids).split(BATCH)]
        )

    def summaries(self, prompts: Sequence[str]) -> Tensor:
        """The tower's own summary of each prompt, the state of its last token, at unit length."""
        states, mask = self.tokens(prompts)
        return F.normalize(states[torch.arange(len(states)), mask.sum(1) - 1, : self.size // 2], dim=1)

    def _ids(self, prompts: Sequence[str]) -> list[list[int]]:
        return self.tokenizer(list(prompts))["input_ids"]


def _fetched(model: TextModel) -> tuple[TextModel, Path]:
    """The model by its commit, so that weights always meet the states that they learned on, and its folder.

    Loading from a folder needs no network, whereas loading by name asks the Hub for optional files.
    """
    if Path(model.name).is_dir():
        return TextModel(name=str(Path(model.name).resolve())), Path(model.name)
    folder = Path(hf_hub_download(model.name, "config.json", revision=model.revision)).parent
    for name in FILES:
        hf_hub_download(model.name, name, revision=folder.name)
    try:
        hf_hub_download(model.name, "model.safetensors", revision=folder.name)
    except RemoteEntryNotFoundError:
        # Some X-CLIP models have only these, of which transformers reads nothing but tensors.
        hf_hub_download(model.name, "pytorch_model.bin", revision=folder.name)
    return TextModel(name=model.name, revision=folder.name), folder
