"""Runs llama.cpp's converter and transformers on the checkpoints that make.ts lists on stdin."""

import json
import sys
from pathlib import Path

llama_cpp, output = map(Path, sys.argv[1:])
sys.path[:0] = [str(llama_cpp), str(llama_cpp / "gguf-py")]

import convert_hf_to_gguf
import torch
import transformers
from conversion.base import TextModel

recognise_tokenizer = TextModel.get_vocab_base_pre


def convert(name, folder, pre, sees):
    TextModel.get_vocab_base_pre = (lambda *_: pre) if pre else recognise_tokenizer
    runs = {"F16": ["--outtype", "f16"], "Q8_0": ["--outtype", "q8_0"]}
    if sees:
        runs["mmproj"] = ["--outtype", "f16", "--mmproj"]
    for ending, flags in runs.items():
        sys.argv = ["convert", folder, *flags, "--outfile", str(output / f"{name}-{ending}.gguf")]
        convert_hf_to_gguf.main()


def evaluate(folder, sees, texts, prompt):
    # This class follows tokenizer.json to the letter, where AutoTokenizer may rebuild it by model type.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    kind = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    model, loading = kind.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    assert not loading["missing_keys"] and not loading["unexpected_keys"], loading
    with torch.no_grad():
        best = model(torch.tensor([tokenizer.encode(prompt)])).logits[0, -1].log_softmax(-1).topk(10)
    return {
        "version": transformers.__version__,
        "tokens": [" ".join(map(str, tokenizer.encode(text))) for text in texts],
        "logProbabilities": {id: round(value, 4) for id, value in zip(best.indices.tolist(), best.values.tolist())},
    }


job = json.load(sys.stdin)
for model in job["models"]:
    convert(**model)
    result = evaluate(model["folder"], model["sees"], job["texts"], job["prompt"])
    (output / f"{model['name']}.json").write_text(json.dumps(result))
