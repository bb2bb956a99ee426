"""A real Ollama server on loopback, with a small model from Hugging Face."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

from trulens_jury.jurors.local.models import hub_file

_WEIGHTS = "HuggingFaceTB/SmolLM2-360M-Instruct"
_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
_CHAT_TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)


@contextmanager
def ollama_server(folder, weights=_WEIGHTS):
    """Gives the address of a server with the model `smol`. It writes only in `folder`."""
    # Ollama does not follow the links that the download is made of.
    (folder / "weights").mkdir()
    for name in _FILES:
        shutil.copyfile(hub_file(weights, name), folder / "weights" / name)
    (folder / "Modelfile").write_text(
        f'FROM weights\nTEMPLATE """{_CHAT_TEMPLATE}"""\n'
        "PARAMETER stop <|im_end|>\nPARAMETER num_predict 200\nPARAMETER repeat_penalty 1.2\n"
        # Its threads wait for each other by spinning, which is slow on a busy machine.
        "PARAMETER num_thread 1\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"HOME": str(folder), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    environment, log = os.environ | settings, folder / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            ["ollama", "serve"], env=environment, stdout=output, stderr=output
        )
    try:
        while not _is_listening(port):
            assert server.poll() is None, log.read_text()
            time.sleep(0.1)
        create = ["ollama", "create", "smol", "--quantize", "q8_0"]
        subprocess.run(create, env=environment, cwd=folder, check=True, capture_output=True)
        yield f"http://127.0.0.1:{port}"
    finally:
        # Asked to end, it also ends the process that runs the model.
        server.terminate()
        server.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
