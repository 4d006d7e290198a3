import errno
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from coreflab.errors import CoreflabError, CoreflabWarning
from coreflab.features.cache import cached_arrays
from full_disk import full_disk


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFLAB_HOME", str(tmp_path))
    return tmp_path


def filled(value):
    return lambda: {"x": np.full(1000, value)}


def test_an_entry_is_computed_once_for_its_kind_and_inputs():
    assert cached_arrays("a", ["text", 1], filled(1))["x"][0] == 1
    assert cached_arrays("a", ["text", 1], filled(2))["x"][0] == 1
    assert cached_arrays("a", ["text", 2], filled(3))["x"][0] == 3
    assert cached_arrays("b", ["text", 1], filled(4))["x"][0] == 4


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:-30], lambda b: b"text", lambda b: b[:4000] + b"!" + b[4001:]],
    ids=["empty", "truncated", "foreign", "one byte"],
)
def test_a_damaged_entry_is_computed_again(home, damage):
    cached_arrays("a", 0, filled(1))
    [path] = home.rglob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(CoreflabWarning, match="damaged"):
        assert (cached_arrays("a", 0, filled(2))["x"] == 2).all()
    assert (cached_arrays("a", 0, filled(3))["x"] == 2).all()


@pytest.mark.filterwarnings("ignore:The cache file")
def test_no_damaged_byte_gives_other_arrays_or_a_traceback(home):
    # Too long to be read, and so checked, in one go. Its zeros lie between the headers.
    stored = {"vectors": np.zeros((90, 30)), "dropped": np.array([True, False])}
    cached_arrays("a", 0, lambda: stored)
    [path] = home.rglob("*.npz")
    whole = path.read_bytes()

    def computed_again():
        raise LookupError

    for place in [*range(220), *range(len(whole) - 400, len(whole))]:
        for flipped in (0x01, 0x40):
            damaged = bytearray(whole)
            damaged[place] ^= flipped
            path.write_bytes(damaged)
            with suppress(LookupError):
                np.testing.assert_equal(cached_arrays("a", 0, computed_again), stored)


def test_a_failed_computation_leaves_no_entry_and_no_lock():
    with pytest.raises(ZeroDivisionError):
        cached_arrays("a", 0, lambda: 1 / 0)
    assert cached_arrays("a", 0, filled(1))["x"][0] == 1


def test_a_second_process_waits_for_the_first():
    script = (
        "from coreflab.features.cache import cached_arrays\n"
        "print(cached_arrays('a', 0, lambda: {'x': [2]})['x'][0])"
    )
    others = []

    def compute_while_another_asks():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        others.append(subprocess.Popen([sys.executable, "-c", script], text=True, **pipes))
        assert "Waiting for another process" in others[0].stderr.readline()
        return {"x": np.array([1])}

    cached_arrays("a", 0, compute_while_another_asks)
    assert others[0].communicate()[0] == "1\n"


def test_a_full_disk_loses_no_features_and_leaves_no_part_of_a_file(home):
    with full_disk(beyond=4000), pytest.warns(CoreflabWarning, match="computed again next time"):
        assert (cached_arrays("a", 0, filled(1))["x"] == 1).all()
    assert not list(home.rglob("*.npz"))
    assert (cached_arrays("a", 0, filled(2))["x"] == 2).all()


def test_a_cache_that_cannot_be_written_names_the_cure(home):
    (home / ".cache").write_text("a file in the folder's place")
    with pytest.raises(CoreflabError, match="COREFLAB_HOME"):
        cached_arrays("a", 0, filled(1))


def test_a_disk_too_full_for_a_folder_loses_no_features(monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "mkdir", no_room)
    with pytest.warns(CoreflabWarning, match="No space left.*computed again next time"):
        assert (cached_arrays("a", 0, filled(1))["x"] == 1).all()
