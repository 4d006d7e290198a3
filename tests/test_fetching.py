"""Downloads from a local server that refuses some requests."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from coreflab.fetching import fetch


@pytest.fixture
def server(monkeypatch):
    """It answers with each of `refusals` in turn, and then with the file."""
    state = SimpleNamespace(refusals=[], waits=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, delay = state.refusals.pop(0) if state.refusals else (200, None)
            self.send_response(status)
            if delay:
                self.send_header("Retry-After", delay)
            self.end_headers()
            self.wfile.write(b"the file" if status == 200 else b"a refusal")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=state.waits.append))
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        state.url = f"http://127.0.0.1:{running.server_port}/file"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield state
        running.shutdown()


def test_a_refused_request_is_repeated_after_the_servers_delay(server, tmp_path, capsys):
    server.refusals += [(429, 37), (502, None), (503, 5)]
    fetch(server.url, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == b"the file"
    assert server.waits == [37, 2, 5]
    assert "Trying again in 37 s" in capsys.readouterr().err


@pytest.mark.parametrize(("refusal", "waits"), [((404, None), []), ((429, 1), [1] * 6)])
def test_a_lasting_refusal_is_an_error(server, tmp_path, refusal, waits):
    server.refusals += [refusal] * 20
    with pytest.raises(OSError, match=str(refusal[0])):
        fetch(server.url, tmp_path / "file")
    assert server.waits == waits and not (tmp_path / "file").exists()
