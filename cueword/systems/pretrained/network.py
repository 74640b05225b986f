"""Opens a pretrained model with transformers: safetensors only, no remote code, and no network."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from cueword.core.errors import CuewordError
from cueword.systems.pretrained.files import require_only_data, require_peft

ADAPTER = "lora.safetensors"
_SPECIAL_TOKENS = ("bos_token_id", "eos_token_id", "decoder_start_token_id", "forced_bos_token_id")
_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def load_text_parts(folder: Path, where: str) -> tuple[Any, Any]:
    """Its configuration and its tokenizer."""
    with _opening(where):
        require_only_data(folder, where)
        config = transformers.AutoConfig.from_pretrained(folder, **_LOCAL)
        masked = any(name.endswith("ForMaskedLM") for name in config.architectures or ())
        if masked or type(config) not in _auto_class(config)._model_mapping:
            raise CuewordError(f"{where}: the model, a {config.model_type}, is neither causal nor an encoder-decoder")
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:  # transformers makes up an empty one
            raise CuewordError(f"{where}: the model has no tokenizer's files, such as tokenizer.json")
    return config, tokenizer


def load_network(folder: Path, config: Any, bf16: bool, where: str) -> Any:
    dtype = torch.bfloat16 if bf16 else torch.float32
    with _opening(where):
        network, report = _auto_class(config).from_pretrained(
            folder, config=config, dtype=dtype, use_safetensors=True, output_loading_info=True, **_LOCAL
        )
    if missing := sorted(report["missing_keys"]):  # transformers would fill them with random numbers
        raise CuewordError(f"{where}: the model's weights lack {missing[0]}, so it is not one that generates text")
    # Its own settings for decoding may ask for draws or penalties that params.yaml does not show.
    own = network.generation_config
    network.generation_config = type(own)(**{key: getattr(own, key) for key in _SPECIAL_TOKENS})
    return network


def with_lora(network: Any, rank: int, where: str) -> Any:
    """Its own weights are frozen, and each linear layer but the last gets a low-rank term that starts at zero."""
    peft = require_peft(where)
    with warnings.catch_warnings(action="ignore"):  # that it has adapted itself to GPT-2's transposed layers
        return peft.get_peft_model(network, peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"))


def _auto_class(config: Any) -> Any:
    return transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM


@contextmanager
def _opening(where: str) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except CuewordError:
        raise
    except Exception as error:  # each of its parsers has errors of its own
        if "trust_remote_code" in str(error):
            raise CuewordError(f"{where}: the model needs code of its own, and no remote code is run") from None
        said = " ".join(str(error).split())[:400]
        raise CuewordError(f"{where}: transformers cannot open the model ({type(error).__name__}: {said})") from None
