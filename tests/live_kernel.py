"""A real kernel, driven cell by cell as a person drives one in JupyterLab."""

import sys

import nbformat
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager


class _Manager(KernelManager):
    kernel_spec = KernelSpec(
        argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        language="python",
    )


class LiveKernel:
    """With `sends_ids`, each request names its cell, as JupyterLab's do and papermill's do not."""

    def __init__(self, notebook, *, sends_ids):
        cells = nbformat.read(notebook, as_version=4).cells
        self.cells = [cell for cell in cells if cell.cell_type == "code"]
        self.sends_ids = sends_ids
        self._manager = _Manager()
        self._manager.start_kernel(cwd=notebook.parent)
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(timeout=240)

    def close(self):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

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
        for cell in cells:
            cell = nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell
            content = {"code": cell.source, "silent": False, "stop_on_error": False}
            metadata = {"cellId": cell.id} if self.sends_ids else {}
            request = self._client.session.msg("execute_request", content, metadata=metadata)
            self._client.shell_channel.send(request)
            while (reply := self._client.get_shell_msg(timeout=240))["msg_type"] != "execute_reply":
                pass
            if reply["content"]["status"] != "ok":
                return reply["content"]["evalue"] or reply["content"]["ename"]
        return None
