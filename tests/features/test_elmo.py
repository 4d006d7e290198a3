import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import h5py
import numpy as np
import pytest

from coreflab.corpus import Document, Mention, MentionInContext
from coreflab.errors import CoreflabError
from coreflab.features.embeddings import elmo_features as elmo_module
from coreflab.features.embeddings.elmo import Elmo
from coreflab.features.embeddings.elmo_features import OFFICIAL_NAME, elmo_features, locate_elmo
from toy_embeddings import write_elmo

DOCUMENT = Document("d", "Calm . Storms tore roofs off .", sentences=((0, 6), (7, 30)))
TORE_OFF = MentionInContext(DOCUMENT, Mention(((14, 18), (25, 28))))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_elmo(tmp_path_factory.mktemp("elmo") / "toy")


@pytest.fixture(scope="module")
def toy(folder):
    return Elmo(folder / "options.json", folder / "weights.hdf5")


@pytest.fixture(scope="module")
def allennlp(real_data):
    folder = real_data("elmo_fixture")
    return folder, Elmo(folder / "options.json", folder / "lm_weights.hdf5")


def test_the_top_layer_matches_the_allennlp_fixture(allennlp):
    folder, elmo = allennlp
    streams, states = json.loads((folder / "sentences.json").read_text()), None
    for number, sentences in enumerate(zip(*streams, strict=True)):
        vectors, states = elmo([sentence.split() for sentence in sentences], states)
        for stream, layers in enumerate(vectors):
            with h5py.File(folder / f"lm_embeddings_{stream}.hdf5") as file:
                expected = np.concatenate(file[str(number)][:], axis=1)
            np.testing.assert_allclose(layers[-1], expected, atol=1e-5, rtol=0)


def test_the_character_layer_matches_the_allennlp_fixture(allennlp):
    folder, elmo = allennlp
    words = (folder / "vocab_test.txt").read_text().split()
    with h5py.File(folder / "elmo_token_embeddings.hdf5") as file:
        expected = file["embedding"][: len(words)]
    ordinary = [row for row, word in enumerate(words) if word not in ("<S>", "</S>")]
    [layers], _ = elmo([words])
    for half in layers[0, ordinary].chunk(2, dim=1):
        np.testing.assert_allclose(half, expected[ordinary], atol=1e-5, rtol=0)


def test_a_batch_equals_its_sentences_alone(toy):
    sentences = [["a", "storm", "hit", "a", "town"], [], ["één", "x" * 200]]
    for sentence, batched in zip(sentences, toy(sentences)[0], strict=True):
        assert batched.shape == (3, len(sentence), toy.width)
        np.testing.assert_allclose(batched, toy([sentence])[0][0], atol=1e-5)


def test_a_mention_is_the_mean_of_its_words_and_of_all_layers(folder, toy):
    [layers], _ = toy([["Storms", "tore", "roofs", "off", "."]])
    [vector] = elmo_features([TORE_OFF], f"elmo:{folder}")
    np.testing.assert_allclose(vector, layers[:, [1, 3]].mean((0, 1)), atol=1e-6)
    assert locate_elmo(f"elmo:{folder}").name == "elmo:toy"


def test_the_official_files_are_downloaded(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path / "home"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(elmo_module, "OFFICIAL_URL", f"http://127.0.0.1:{server.server_port}/")
        try:
            with pytest.raises(CoreflabError, match="elmo:FOLDER"):
                elmo_features([TORE_OFF], "elmo")
            for file in folder.iterdir():
                shutil.copy(file, tmp_path / f"{OFFICIAL_NAME}_{file.name}")
            downloaded = elmo_features([TORE_OFF], "elmo")
        finally:
            server.shutdown()
    np.testing.assert_array_equal(downloaded, elmo_features([TORE_OFF], f"elmo:{folder}"))


@pytest.mark.parametrize("name", ["options.json", "weights.hdf5"])
def test_a_damaged_or_missing_file_is_explained(name, tmp_path):
    folder = write_elmo(tmp_path / "damaged")
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(CoreflabError, match="Fetch both again"):
        elmo_features([TORE_OFF], f"elmo:{folder}")
    (folder / name).unlink()
    with pytest.raises(CoreflabError, match=r"one \*options.json"):
        locate_elmo(f"elmo:{folder}")
