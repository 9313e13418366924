"""fetch.py PATH [SOURCE]: makes the model that PATH names, from pretrained weights on the hub."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

FOLDERS = {
    "distilgpt2": "distilbert/distilgpt2",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "whisper-tiny": "openai/whisper-tiny",
}


def download(repository, file):
    from huggingface_hub import hf_hub_download

    return hf_hub_download(repository, file)


def minilm_onnx(path):
    shutil.copy(download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def resnet18_npz(path):
    """Folds each batch normalisation into the convolution before it."""
    from safetensors.numpy import load_file

    given = load_file(download("timm/resnet18.a1_in1k", "model.safetensors"))
    folded = {name: given[name] for name in ("fc.weight", "fc.bias")}
    for norm in (name.removesuffix(".running_var") for name in given if "running_var" in name):
        conv = norm.replace("bn", "conv").replace("downsample.1", "downsample.0")
        scale = given[f"{norm}.weight"] / np.sqrt(given[f"{norm}.running_var"] + np.float32(1e-5))
        folded[f"{conv}.weight"] = given[f"{conv}.weight"] * scale[:, None, None, None]
        folded[f"{conv}.bias"] = given[f"{norm}.bias"] - given[f"{norm}.running_mean"] * scale
    np.savez(path, **folded)


def resnet18_tflite(path, weights):
    import tensorflow as tf
    from resnet import for_tensorflow

    classify = for_tensorflow(weights)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([classify], tf.Module())
    path.write_bytes(converter.convert())


def smollm2_gguf(path, folder):
    """Has no vocabulary, as its program deals in token numbers."""
    import gguf
    from safetensors import deserialize

    config = json.loads((folder / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in sorted(deserialize((folder / "model.safetensors").read_bytes())):
        assert tensor["dtype"] == "BF16", name
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        values = bits.view(np.float32).reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        kind = np.float16 if values.ndim > 1 else np.float32
        writer.add_tensor(names.get_name(name, (".weight",)), values.astype(kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def smollm2_ct2(path):
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(FOLDERS["smollm2"]).convert(str(path), quantization="int8_float32")


def make(path, *sources):
    if path.name in FOLDERS:
        path.mkdir()
        for file in ("config.json", "model.safetensors"):
            shutil.copy(download(FOLDERS[path.name], file), path)
    else:
        globals()[path.name.replace(".", "_")](path, *sources)


if __name__ == "__main__":
    target, *sources = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        make(Path(scratch, target.name), *sources)
        os.replace(Path(scratch, target.name), target)
