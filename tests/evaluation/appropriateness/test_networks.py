"""The oracle is transformers, which reads each response with a copy of its context."""

import pytest
import torch
import transformers

from cueword.core.errors import CuewordError
from cueword.evaluation.appropriateness.networks import Bert, Llama
from tests.evaluation.synthetic import write_tiny_bert

CPU = torch.device("cpu")
GROUPS = [("又下雨了", ["带伞吧", "我没带伞了"]), ("吃火锅" * 20, ["好"])]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("bert"), "又下雨了带伞吧我没吃火锅好")


def batch_of(network):
    batch = []
    for context, responses in GROUPS:
        place = len(batch)
        batch.append(network.context(context))
        batch += [network.response(response, batch, place) for response in responses]
    return batch


def test_bert_equals_transformers(folder, tmp_path):
    config = transformers.BertConfig.from_pretrained(folder)
    model = transformers.BertForNextSentencePrediction(config).eval()
    model.save_pretrained(tmp_path)
    (tmp_path / "tokenizer.json").write_bytes((folder / "tokenizer.json").read_bytes())
    bert = Bert(tmp_path, CPU)
    pairs = [(context, response) for context, responses in GROUPS for response in responses]
    *_, states = bert.states([bert.text(*pair) for pair in pairs])
    tokeniser = transformers.AutoTokenizer.from_pretrained(folder)
    for (context, response), ours in zip(pairs, states, strict=True):
        read = context[-(config.max_position_embeddings // 2 - 2) :]
        theirs = model(**tokeniser(read, response, return_tensors="pt"), output_hidden_states=True)
        torch.testing.assert_close(ours, theirs.hidden_states[-1][0], atol=1e-4, rtol=0)
        torch.testing.assert_close(bert.follows(ours[:1]), -theirs.logits[0].diff(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("tied", [True, False])
def test_llama_equals_transformers(folder, tmp_path, tied):
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=20, num_hidden_layers=2, initializer_range=0.3, tie_word_embeddings=tied, **sizes
    )
    (model := transformers.LlamaForCausalLM(config).eval()).save_pretrained(tmp_path)
    (tmp_path / "tokenizer.json").write_bytes((folder / "tokenizer.json").read_bytes())
    llama = Llama(tmp_path, CPU)
    batch = batch_of(llama)
    responses = [text for text in batch if text.context is not None]
    for text, ours in zip(responses, llama.log_probabilities(batch), strict=True):
        logits = model(torch.tensor([batch[text.context].ids + text.ids])).logits[0, -len(text.ids) - 1 : -1]
        torch.testing.assert_close(ours, logits.log_softmax(1)[range(len(text.ids)), text.ids], atol=1e-4, rtol=0)


def test_damaged_weights_are_refused(folder, tmp_path):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_bytes((folder / name).read_bytes()[:5000])
    with pytest.raises(CuewordError, match="does not load"):
        Bert(tmp_path, CPU)
