"""A real kernel, driven cell by cell as a person drives one in JupyterLab."""

import os
import signal
import tempfile
import time
from pathlib import Path

import nbformat
from jupyter_client import BlockingKernelClient

from shared_kernels import SharedForkServer


class LiveKernel:
    """With `as_jupyterlab`, the kernel is told its notebook's path and each request's cell."""

    def __init__(self, notebook, *, as_jupyterlab=True):
        self._path, self._notebook = notebook, nbformat.read(notebook, as_version=4)
        self.as_jupyterlab = as_jupyterlab
        self.said = ""
        """What the latest call of `run` wrote to stderr."""
        self._folder = tempfile.TemporaryDirectory()
        connection = Path(self._folder.name) / "kernel.json"
        arguments = ["-f", str(connection), "--HistoryManager.enabled=False"]
        arguments.append("--IPKernelApp.exec_lines=__import__('sys').path.append('')")
        environment = {"TMPDIR": self._folder.name}
        if as_jupyterlab:
            environment["JPY_SESSION_NAME"] = str(notebook)
        server = SharedForkServer([], None, notebook.parent, dict(os.environ))
        self._pid = server.fork(arguments, notebook.parent, environment)
        deadline = time.monotonic() + 240
        while not (connection.exists() and connection.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        self._client = BlockingKernelClient(connection_file=str(connection))
        self._client.load_connection_file()
        self._client.start_channels(hb=False)
        self._client.wait_for_ready(timeout=240)

    def close(self):
        self._client.stop_channels()
        os.kill(self._pid, signal.SIGKILL)
        self._folder.cleanup()

    @property
    def cells(self):
        return [cell for cell in self._notebook.cells if cell.cell_type == "code"]

    def save(self):
        nbformat.write(self._notebook, self._path)

    def insert(self, source, *, above):
        cells = self._notebook.cells
        cells.insert(cells.index(self.cell(above)), cell := nbformat.v4.new_code_cell(source))
        return cell

    def through(self, text):
        return self.cells[: self.cells.index(self.cell(text)) + 1]

    def cell(self, text):
        (found,) = (cell for cell in self.cells if text in cell.source)
        return found

    def below(self, text):
        return self.cells[self.cells.index(self.cell(text)) + 1 :]

    def edit(self, old, new):
        cell = self.cell(old)
        cell.source = cell.source.replace(old, new)
        return cell

    def run(self, *cells):
        """Run cells, or code in a new cell, until one fails. Gives that one's message."""
        self.said = ""
        for cell in cells:
            cell = nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell
            content = {"code": cell.source, "silent": False, "stop_on_error": False}
            metadata = {"cellId": cell.id} if self.as_jupyterlab else {}
            request = self._client.session.msg("execute_request", content, metadata=metadata)
            self._client.shell_channel.send(request)
            while (reply := self._client.get_shell_msg(timeout=240))["msg_type"] != "execute_reply":
                pass
            self._listen(request)
            if reply["content"]["status"] != "ok":
                return reply["content"]["evalue"] or reply["content"]["ename"]
        return None

    def _listen(self, request):
        while True:
            message = self._client.get_iopub_msg(timeout=240)
            content = message["content"]
            if content.get("name") == "stderr":
                self.said += content["text"]
            is_ours = message["parent_header"].get("msg_id") == request["header"]["msg_id"]
            if is_ours and content.get("execution_state") == "idle":
                return
