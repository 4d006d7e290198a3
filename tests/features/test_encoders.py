import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
from transformers import AutoModel

from coreflab.errors import CoreflabError
from coreflab.features.encoders import locate_encoder, window_size
from tiny_encoders import WINDOW, save_encoder

COMMIT = "0123456789abcdef" * 2 + "01234567"
LOCATE = """
import sys
from coreflab.errors import CoreflabError
from coreflab.features.encoders import locate_encoder
for name in sys.argv[1:]:
    try:
        print(locate_encoder(name).revision)
    except CoreflabError as error:
        print(error)
print({"torch", "transformers"} & set(sys.modules))
"""
LOAD_TWICE = """
import os, huggingface_hub
from coreflab.features.encoders import locate_encoder
def load():
    encoder = locate_encoder("lab/tiny")
    assert encoder.load_tokenizer().tokenize("the storm") == ["the", "storm"]
    encoder.load_model()
load()
huggingface_hub.get_session().get(os.environ["HF_ENDPOINT"] + "/cached")  # a mark in the hub's log
load()
"""


def hub_variables(server, cache):
    return {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(cache),
        "HF_HUB_CACHE": str(cache / "hub"),
        "HF_TOKEN": "",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


@pytest.fixture
def folder(tmp_path):
    return Path(save_encoder("bert", tmp_path / "tiny"))


@pytest.fixture
def hub(tmp_path):
    """Locate encoders in a new process, whose hub is a local one with the model lab/tiny."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            found = self.path.startswith("/lab/tiny/resolve/")
            self.send_response(200 if found else 404)
            headers = {"X-Repo-Commit": COMMIT, "ETag": '"abc"', "Content-Length": "2"}
            for header in (headers if found else {"X-Error-Code": "RepoNotFound"}).items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{}")

    def locate(*names, **variables):
        variables |= hub_variables(server, tmp_path)
        environment = {**os.environ, "HF_HUB_OFFLINE": "0", **variables}
        command = [sys.executable, "-c", LOCATE, *names]
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield locate, requests
        server.shutdown()


def test_a_hub_name_costs_one_small_file_once_and_no_heavy_import(hub):
    locate, requests = hub
    assert locate("lab/tiny") == [COMMIT, "set()"]
    assert {Path(path).name for path in requests if "/lab/" in path} == {"config.json"}
    requests.clear()
    assert locate("lab/tiny") == [COMMIT, "set()"]
    assert requests == []


def test_an_encoder_is_downloaded_without_bars_and_then_loads_without_the_hub(folder, tmp_path):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            file = folder / Path(self.path).name
            found = "/resolve/" in self.path and file.is_file()
            self.content = file.read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("Content-Length", str(len(self.content)))
            if found:
                self.send_header("ETag", hashlib.sha256(self.content).hexdigest())
            elif file.name != "adapter_config.json":  # a mirror may not say what is missing
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(self.content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = hub_variables(server, tmp_path) | {"HF_HUB_OFFLINE": "0"}
        command = [sys.executable, "-c", LOAD_TWICE]
        finished = subprocess.run(command, env=os.environ | variables, capture_output=True)
        server.shutdown()
    assert finished.returncode == 0, finished.stderr
    assert requests[-1] == "/cached"
    said = [line for line in finished.stderr.decode().splitlines() if "HF_TOKEN" not in line]
    assert said == [f"Downloading the {part} of lab/tiny." for part in ("tokenizer", "weights")]


@pytest.mark.parametrize("offline", ["0", "1"])
def test_a_model_that_cannot_be_had_is_an_error_with_a_cure(hub, offline):
    message, _ = hub[0]("lab/absent", HF_HUB_OFFLINE=offline)
    assert "encoder lab/absent" in message
    assert "give its folder" in message


def test_a_folder_is_known_by_its_base_name_and_content(folder, tmp_path):
    first = locate_encoder(folder)
    assert first.name == "tiny"
    assert str(tmp_path) not in repr(first)
    assert locate_encoder(shutil.copytree(folder, tmp_path / "moved" / "tiny")) == first
    (folder / "README.md").write_text("Notes change no vector.")
    assert locate_encoder(folder) == first
    save_encoder("bert", folder, seed=1)
    assert locate_encoder(folder).revision != first.revision


def test_a_relative_folder_starts_at_the_workspace_root(folder, tmp_path, monkeypatch):
    for name in ("notebooks", "params"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    assert locate_encoder("tiny") == locate_encoder(folder)


def test_what_is_neither_a_model_folder_nor_a_hub_name(tmp_path):
    for name, message in [(" ", "empty"), ("./absent", "no folder"), (tmp_path, "no config.json")]:
        with pytest.raises(CoreflabError, match=message):
            locate_encoder(name)


def test_loading_is_quiet_about_heads_and_always_float32(folder, capfd):
    capfd.readouterr()
    locate_encoder(folder).load_model()
    assert capfd.readouterr().err == ""
    AutoModel.from_pretrained(folder).half().save_pretrained(folder)
    model = locate_encoder(folder).load_model()
    assert (model.dtype, model.training, model.pooler) == (torch.float32, False, None)


def test_weights_are_never_made_up(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 5}))
    with pytest.raises(CoreflabError, match=r"lack 16 tensors.*encoder\.layer\.4"):
        locate_encoder(folder).load_model()
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(CoreflabError, match="Cannot load the weights"):
        locate_encoder(folder).load_model()


def test_a_vocabulary_is_never_made_up(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(CoreflabError, match="no vocabulary"):
        locate_encoder(folder).load_tokenizer()


@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2"])
def test_the_window_is_the_longest_input_that_the_model_takes(family, tmp_path):
    encoder = locate_encoder(save_encoder(family, tmp_path))
    model = encoder.load_model()
    assert window_size(encoder.load_tokenizer(), model) == WINDOW
    model(torch.full((1, WINDOW), 9))
    with pytest.raises((IndexError, RuntimeError)):
        model(torch.full((1, WINDOW + 1), 9))
