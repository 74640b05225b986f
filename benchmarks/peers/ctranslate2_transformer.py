"""Times CTranslate2's Transformer on a workload: `ctranslate2_transformer.py WORKLOAD float32|int8`."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from ctranslate2 import Translator
from ctranslate2.specs import TransformerSpec
from rates import THREADS, decoding_rates


def save_random_model(work: dict[str, Any], folder: str) -> None:
    sizes, random = work["transformer"], np.random.default_rng(1)
    width, inner = sizes["hidden"], sizes["feed_forward"]
    spec = TransformerSpec.from_config((sizes["encoder_layers"], sizes["decoder_layers"]), sizes["attention_heads"])

    def weights(outputs: int, inputs: int = width) -> Any:
        return random.standard_normal((outputs, inputs), np.float32) * 0.02

    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        layer.ffn.linear_0.weight, layer.ffn.linear_1.weight = weights(inner), weights(width, inner)
        for linear, parts in zip(layer.self_attention.linear, (3, 1), strict=True):
            linear.weight = weights(parts * width)
    for layer in spec.decoder.layer:
        for linear, parts in zip(layer.attention.linear, (1, 2, 1), strict=True):
            linear.weight = weights(parts * width)
    normalised = [spec.encoder, spec.decoder, *(layer.attention for layer in spec.decoder.layer)]
    normalised += [
        part for each in (*spec.encoder.layer, *spec.decoder.layer) for part in (each.self_attention, each.ffn)
    ]
    for part in normalised:
        part.layer_norm.gamma, part.layer_norm.beta = np.ones(width, np.float32), np.zeros(width, np.float32)
    table = weights(work["size"])
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = spec.decoder.projection.weight = table
    spec.decoder.projection.bias = -np.log(np.arange(1, work["size"] + 1, dtype=np.float32))  # as on the other side
    tokens = ["</s>", "<unk>", *map(str, range(2, work["size"] - 1)), "<s>"]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.validate()
    spec.optimize()
    spec.save(folder)


def decode(work: dict[str, Any], precision: str) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        save_random_model(work, folder)
        translator = Translator(folder, "cpu", compute_type=precision, intra_threads=THREADS)
    steps = work["steps"]

    def answer(posts: list[list[int]]) -> None:
        found = translator.translate_batch(
            [[*map(str, post), "</s>"] for post in posts],
            beam_size=work["beam"],
            min_decoding_length=steps,
            max_decoding_length=steps,
            no_repeat_ngram_size=3,
        )
        assert all(len(each.hypotheses[0]) == steps for each in found)

    return dict(decoding_rates(answer, work))


if __name__ == "__main__":
    print(json.dumps(decode(json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2])))
