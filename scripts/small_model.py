"""Serve SmolLM2-135M-Instruct on loopback with Ollama, as `smollm`: `python scripts/small_model.py [PORT]`.

The first run downloads the publisher's weights (270 MB), and converts them to a GGUF file, which llama.cpp
can serve too. It needs the `gguf` and `huggingface-hub` packages, and `ollama`, which `make ollama` installs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import numpy as np
import platformdirs
from huggingface_hub import hf_hub_download
from safetensors import deserialize

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
INSTALLED = Path(__file__).parents[1] / ".venv" / "ollama" / "bin"
MODELFILE = """\
FROM {file}
TEMPLATE "{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"
PARAMETER num_ctx 4096
PARAMETER num_thread 1
"""


def find_ollama() -> str | None:
    """The program that `make ollama` installs, or else the one on PATH."""
    return shutil.which("ollama", path=INSTALLED) or shutil.which("ollama")


@contextmanager
def serving(ollama: str, port: int) -> Iterator[subprocess.Popen]:
    """A server of its own, with no cloud features, that leaves the user's Ollama models alone."""
    file = converted()
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("wb") as log:
        own = {"HOME": home, "OLLAMA_MODELS": home, "OLLAMA_HOST": f"127.0.0.1:{port}"}
        environment = os.environ | own | {"OLLAMA_NO_CLOUD": "1"}
        with subprocess.Popen([ollama, "serve"], env=environment, stdout=log, stderr=log) as server:
            try:
                while "Listening on" not in (said := Path(log.name).read_text("utf-8")):
                    if server.poll() is not None:
                        raise RuntimeError(f"Ollama did not start: {said}")
                    time.sleep(0.1)
                Path(home, "Modelfile").write_text(MODELFILE.format(file=file), "utf-8")
                create = [ollama, "create", "smollm"]
                subprocess.run(create, env=environment, cwd=home, check=True, capture_output=True)
                yield server
            finally:
                server.terminate()


def converted() -> Path:
    """The model as a GGUF file with 8-bit weights."""
    file = Path(platformdirs.user_cache_dir("tatemae-models")) / "smollm2-135m-instruct-q8_0.gguf"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}.partial")
        writer, config = gguf.GGUFWriter(partial, "llama"), json.loads(download("config.json"))
        add_shape(writer, config)
        add_tokenizer(writer, config)
        add_weights(writer, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        partial.replace(file)
    return file


def download(name: str) -> bytes:
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, config: dict) -> None:
    tokenizer = json.loads(download("tokenizer.json"))
    numbers, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if each in special else "NORMAL"] for each in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads(download("tokenizer_config.json"))["chat_template"])


def add_weights(writer: gguf.GGUFWriter, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    kinds = gguf.GGMLQuantizationType
    for name, tensor in sorted(deserialize(download("model.safetensors"))):
        weights = gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), kinds.BF16).reshape(
            tensor["shape"]
        )
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs of a head's numbers, and not its two halves.
            weights = (
                weights.reshape(-1, 2, head // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
            )
        kind = kinds.Q8_0 if weights.ndim == 2 else kinds.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


if __name__ == "__main__":
    if not (program := find_ollama()):
        sys.exit("Ollama was not found: run `make ollama`, or install it")
    port = int(sys.argv[1]) if sys.argv[1:] else 8080
    with suppress(KeyboardInterrupt), serving(program, port) as process:
        print(f"Serving smollm at http://127.0.0.1:{port}/v1", flush=True)
        process.wait()
