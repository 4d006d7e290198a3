import pytest
import torch

from coreflab.device import default_device, torch_seed
from coreflab.errors import CoreflabWarning
from coreflab.tracking.resources import environment_tags


@pytest.fixture(autouse=True)
def _choose_anew():
    default_device.cache_clear()
    yield
    default_device.cache_clear()


@pytest.mark.parametrize(
    ("is_available", "message"),
    [
        (False, "The NVIDIA driver on your system is too old"),
        (True, "CUDA error: no kernel image is available for execution on the device"),
    ],
)
def test_a_gpu_that_does_not_work_gives_the_cpu_and_one_warning(monkeypatch, is_available, message):
    def fail():
        raise RuntimeError(f"{message}\nAdvice on debugging.")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: is_available)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.setattr(torch.cuda, "_lazy_init", fail)
    with pytest.warns(CoreflabWarning, match=f"CPU does the work: {message}. Install") as said:
        with torch_seed(1):
            first = torch.rand(1)
        with torch_seed(1):
            assert torch.rand(1) == first
        assert default_device().type == "cpu"
        assert environment_tags()["hardware"].endswith("GiB")
    assert len(said) == 1


def test_a_gpu_that_works_is_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    assert default_device().type == "cuda"
