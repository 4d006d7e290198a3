"""A resolver's file leads to the encoder that it was trained on, whatever the hub has since."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from coreflab.errors import CoreflabError
from coreflab.features.encoders import locate_encoder
from coreflab.features.windows import WindowEncoder
from coreflab.models.weights import read_tensors, write_tensors
from coreflab.resolve.files import WEIGHTS, SavedResolver
from coreflab.resolve.model import Resolver, ResolverSettings
from coreflab.tracking.records import read_records
from tiny_encoders import save_encoder

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """An empty cache of the hub, which itself cannot be reached."""

    def offline(*_, **__):
        raise OSError("offline")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    return tmp_path


def publish(cache, name, commit):
    """Make `commit` the newest revision of `name`, and give the folder for its files."""
    repository = cache / f"models--{name.replace('/', '--')}"
    (repository / "refs").mkdir(parents=True, exist_ok=True)
    (repository / "refs" / "main").write_text(commit)
    (folder := repository / "snapshots" / commit).mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text("{}")
    return folder


def untrained(source, **options):
    settings = ResolverSettings(encoder=source, depth=2, language="en", kinds=["event"])
    return Resolver(settings, WindowEncoder(locate_encoder(source), 2, **options))


@pytest.mark.parametrize("path", sorted(WEIGHTS.glob("*.safetensors")), ids=lambda path: path.stem)
def test_shipped_weights_get_the_revision_that_their_runs_logged(path, hub_cache):
    saved = SavedResolver.read(path, ["1", "2", "3"])
    name = json.loads(saved.settings_json)["encoder"]
    (logged,) = {
        run.params["encoder_revision"]
        for run in read_records(Path(__file__).parents[2] / "mlruns" / "reference.jsonl")
        if run.params.get("encoder") == name and run.params["model"].endswith("resolver")
    }
    for commit in (logged, NEW):
        publish(hub_cache, name, commit)
    assert saved.locate_encoder(name, None).revision == logged


def test_a_new_file_keeps_its_revision_when_the_hub_moves_on(hub_cache, tmp_path):
    trained_on = save_encoder("bert", publish(hub_cache, "lab/tiny", OLD))
    untrained("lab/tiny").save(path := tmp_path / "weights.safetensors")
    save_encoder("bert", publish(hub_cache, "lab/tiny", NEW), seed=1)
    assert Resolver.load(path).encoder.encoder.revision == OLD

    # Where that revision cannot be had, another will do only if it gives the same vectors.
    shutil.rmtree(trained_on)
    with pytest.raises(CoreflabError, match="is not the one"):
        Resolver.load(path)
    save_encoder("bert", publish(hub_cache, "lab/tiny", NEW))
    assert Resolver.load(path).encoder.encoder.revision == NEW


def test_a_revision_that_is_not_cached_is_asked_of_the_hub(hub_cache, monkeypatch):
    def download(name, file, revision):
        return publish(hub_cache, name, revision or NEW) / file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert locate_encoder("lab/tiny", revision=OLD).revision == OLD


@pytest.mark.parametrize("is_from_0_2_0", [False, True])
def test_a_file_on_albert_gets_the_layers_that_it_was_trained_on(tmp_path, is_from_0_2_0):
    source, path = save_encoder("albert", tmp_path / "albert"), tmp_path / "weights.safetensors"
    lowest, highest = untrained(source), untrained(source, from_top=True)
    assert not torch.allclose(lowest.probe, highest.probe, rtol=0.05)
    (highest if is_from_0_2_0 else lowest).save(path)
    tensors, metadata = read_tensors(path, "the resolver")
    if is_from_0_2_0:
        del metadata["encoder_revision"]
    write_tensors(tensors, path, metadata)
    assert torch.equal(Resolver.load(path).probe, tensors["probe"].float())
