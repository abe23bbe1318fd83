"""Sentence embeddings from a local ONNX model."""

import os
from collections.abc import Sequence
from functools import cache

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from wellworn.base.errors import WellwornError

Vectors = NDArray[np.float32]

_MOST_TOKENS = 128
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Embedder:
    def __init__(self, graph: str, tokenizer: str) -> None:
        options = onnxruntime.SessionOptions()
        # One text on one thread wastes nothing on padding or spinning; callers add threads as they like.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(max_length=_MOST_TOKENS)

    def embed(self, text: str) -> Vectors:
        """A unit vector."""
        return _unit(self._run([self._token_ids(text)])[0].mean(axis=0))

    def can_read(self, text: str) -> bool:
        """Not so where its vocabulary has to spell the text out, as an English model's does Korean."""
        letters = sum(map(str.isalnum, text[:100]))
        return len(self._token_ids("".join(c if c.isalnum() else " " for c in text[:100]))) - 2 <= 0.7 * letters

    def embed_words(self, words: Sequence[str]) -> Vectors:
        """A unit vector each. Words of as many tokens go through the model together."""
        ids = [self._token_ids(word) for word in words]
        vectors: dict[int, Vectors] = {}
        for length in set(map(len, ids)):
            places = [place for place, own in enumerate(ids) if len(own) == length]
            for start in range(0, len(places), 64):
                batch = places[start : start + 64]
                vectors.update(zip(batch, self._run([ids[place] for place in batch]).mean(axis=1), strict=True))
        return _unit(np.array([vectors[place] for place in range(len(words))]))

    def _token_ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text[: _MOST_TOKENS * 12], padding=None, truncation=self._truncation).ids)

    def _run(self, ids: list[list[int]]) -> Vectors:
        tokens = np.array(ids, dtype=np.int64)
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        states: Vectors = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return states


@cache
def load(graph: str, tokenizer: str) -> Embedder:
    try:
        return Embedder(graph, tokenizer)
    except Exception as error:  # neither library has a class of its own for a bad file
        raise WellwornError(f"the model at {graph} could not be loaded ({error})") from None


def fetch(model: str) -> tuple[str, str]:
    """The graph and the tokenizer of a model in a folder, or on the hub: that one is downloaded once."""
    folder = os.path.expanduser(model)
    if os.path.isabs(folder) or os.path.isdir(folder):
        for graph in (os.path.join(folder, name) for name in _GRAPHS):
            if os.path.isfile(graph):
                return os.path.abspath(graph), os.path.abspath(os.path.join(folder, "tokenizer.json"))
        raise WellwornError(f"{folder} holds no model.onnx")

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    def file(name: str) -> str:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return cached
        # With no network this fails at once, where a download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(model, name), timeout=10)
        return hf_hub_download(model, name)

    try:
        tokenizer = file("tokenizer.json")
        for name in _GRAPHS:
            try:
                return file(name), tokenizer
            except errors.RemoteEntryNotFoundError:
                continue
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it uses
        raise WellwornError(f"{model} could not be downloaded ({type(error).__name__})") from None
    raise WellwornError(f"{model} has no ONNX file")


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit
