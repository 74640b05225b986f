"""Hugging Face models of a few thousand random weights, and a way to put systems in a workspace."""

from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from cueword.workspace.lineup import read_lineup
from cueword.workspace.systems import check_systems
from tests.tiny_project import corpus_text, editing_params, run_stage

SPECIAL = ["<pad>", "</s>", "<unk>", "<|start|>", "<|end|>"]
# Like Gemma's, it refuses a system message and turns that do not alternate.
TEMPLATE = (
    "{% for m in messages %}{% if (m.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('roles') }}"
    "{% endif %}<|start|>{{ m.role[0] }}:{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>a:{% endif %}"
)


def write_models(root):
    letters = sorted({*corpus_text(), *map(chr, range(32, 127))})
    vocabulary = {token: index for index, token in enumerate(SPECIAL + letters)}
    ids = {"vocab_size": len(vocabulary), "pad_token_id": 0, "eos_token_id": 1}
    small = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 96}
    t5 = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    gpt2 = transformers.GPT2Config(**ids, **small, bos_token_id=1, initializer_range=0.3)
    llama = transformers.LlamaConfig(**ids, **small, intermediate_size=32, initializer_range=0.3, attention_dropout=0.1)
    builders = {
        "gpt2": lambda: transformers.GPT2LMHeadModel(gpt2),
        "chat": lambda: transformers.LlamaForCausalLM(llama),
        "t5": lambda: transformers.T5ForConditionalGeneration(transformers.T5Config(**ids, **t5)),
    }
    for name, build in builders.items():
        backend = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.Split("", "isolated"), decoders.Fuse()
        if name == "t5":
            backend.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
        tokens = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "extra_special_tokens": SPECIAL[3:]}
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **tokens)
        tokenizer.chat_template = TEMPLATE if name == "chat" else None
        tokenizer.save_pretrained(root / name)
        torch.manual_seed(0)
        network = build()
        network.generation_config.update(do_sample=True, temperature=5.0, repetition_penalty=3.0)  # to be ignored
        network.save_pretrained(root / name)
    return {name: str(root / name) for name in builders}


def declare(systems, finetuned=None, **sections):
    with editing_params() as params:
        params |= {"systems": systems, "finetuned": finetuned or {}, **sections}


def check():
    check_systems(read_lineup())


def run_stages(*names):
    """Such as "bundle mine"."""
    for name in names:
        run_stage(Path(), f"stages.{name}")


def bundle(**entry):
    declare({"mine": entry})
    run_stages("bundle mine")
    return Path("data/models/mine").resolve()
