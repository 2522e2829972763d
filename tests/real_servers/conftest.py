"""llama.cpp and Ollama on loopback, with one very small model."""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from huggingface_hub import snapshot_download

HERE = Path(__file__).parent
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# A server may answer 200 without the grammar, and say so only in its log.
_complaints = re.compile(
    r".*(?:(?:error parsing|failed to parse|unsupported) grammar|schema conversion|SIG[A-Z]+).*"
).findall


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log: Path
    read: int = 0

    def complaints(self):
        """What it has logged against a schema since the last look, and whether it has died."""
        text = self.log.read_bytes()[self.read :]
        self.read += len(text)
        died = [] if self.process.poll() is None else ["the server died"]
        return _complaints(text.decode(errors="replace")) + died


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return "{}:{}".format(*listener.getsockname())


@contextmanager
def serving(command, address, ready, log, env=None):
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not is_up(f"http://{address}{ready}"):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield Server(f"http://{address}", process, log)
    finally:
        process.terminate()
        process.wait()


def is_up(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("servers")


@pytest.fixture(scope="session")
def ollama_server(home):
    weights = home / "weights"
    names = ["*config.json", "tokenizer.json", "special_tokens_map.json", "model.safetensors"]
    snapshot_download(MODEL, local_dir=weights, allow_patterns=names)
    (home / "Modelfile").write_text(f"FROM {weights}\n{(HERE / 'Modelfile').read_text()}")
    address = free_address()
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": address}
    env |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_MODELS": str(home / "models")}
    with serving(["ollama", "serve"], address, "/", home / "ollama.log", env) as server:
        create = ["ollama", "create", "smol", "-f", home / "Modelfile"]
        subprocess.run(create, env=env, check=True, capture_output=True)
        yield server


@pytest.fixture(scope="session")
def llama_server(home, ollama_server):
    """It loads the GGUF file that Ollama made of the weights."""
    shown = httpx.post(f"{ollama_server.url}/api/show", json={"model": "smol"}, trust_env=False)
    [converted] = re.findall("^FROM (.+)", shown.json()["modelfile"], re.MULTILINE)
    # conda-forge's build has no instructions for 16-bit floats, and runs this four times as fast.
    model = home / "model.gguf"
    subprocess.run(["llama-quantize", converted, model, "F32"], check=True, capture_output=True)
    host, port = (address := free_address()).split(":")
    command = ["llama-server", "--model", model, "--host", host, "--port", port, "--offline"]
    command += ["--jinja", "--chat-template-file", HERE / "template.jinja", "--ctx-size", "2048"]
    command += [
        "--threads",
        "1",
        "--parallel",
        "1",
        "--cache-ram",
        "0",
        "--temp",
        "0",
        "--seed",
        "1",
    ]
    with serving(command, address, "/health", home / "llama.log") as server:
        yield server


@pytest.fixture
def server(request):
    """The server that a test's `api` is on. The test fails if its log complains of a schema."""
    server = request.getfixturevalue(f"{request.node.callspec.params['api'].server}_server")
    yield server
    assert server.complaints() == []
