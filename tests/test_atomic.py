"""Files that are written whole, and that stay what they were."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from coreflab.atomic import write_text
from coreflab.errors import CoreflabError
from coreflab.models.weights import save_weights
from coreflab.replacing import taking_turns
from full_disk import full_disk


def test_a_pipe_is_written_into_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_text)
        write_text(pipe, "text")
        assert received.result(timeout=60) == "text" and pipe.is_fifo()


def test_a_descriptor_that_appends_to_a_file_keeps_what_the_file_held(tmp_path):
    (log := tmp_path / "log").write_text("old ")
    with log.open("a") as stream:
        write_text(Path(f"/dev/fd/{stream.fileno()}"), "new")
    assert log.read_text() == "old new"


def test_weights_are_as_readable_as_any_new_file_and_an_old_file_keeps_its_mode(tmp_path):
    (plain := tmp_path / "plain").touch()
    save_weights(torch.nn.Linear(2, 2), path := tmp_path / "weights.safetensors")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    save_weights(torch.nn.Linear(2, 2), path)
    assert path.stat().st_mode & 0o777 == 0o640


def test_weights_on_a_full_disk_fail_in_words_and_leave_nothing(tmp_path):
    with full_disk(beyond=1000), pytest.raises(CoreflabError, match="Is the disk full"):
        save_weights(torch.nn.Linear(100, 100), tmp_path / "weights.safetensors")
    assert not list(tmp_path.iterdir())


def test_those_who_take_turns_on_a_file_lose_no_update_and_leave_no_lock(tmp_path):
    (path := tmp_path / "count").write_text("0")

    def add_one(_):
        with taking_turns(path):
            write_text(path, str(int(path.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(60)))
    assert path.read_text() == "60" and list(tmp_path.iterdir()) == [path]
