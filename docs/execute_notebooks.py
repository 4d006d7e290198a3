"""Write executed copies of the notebooks, so that they can be read without installing anything.

`make results` runs this. The notebooks run in a new workspace: the report on the reference runs
alone, and then the others on the bundled sample.
"""

import base64
import io
import os
import sys
import tempfile
from pathlib import Path

import nbformat
from PIL import Image

from coreflab.progress import tqdm
from coreflab.studies.sweep import Sweep
from coreflab.workspace import Workspace

REPORT = "11_report"


def with_palette(encoded_png: str) -> str:
    """The same plot in 256 colours, which takes about a third of the space."""
    plot = Image.open(io.BytesIO(base64.b64decode(encoded_png))).convert("RGB")
    plot.quantize(method=Image.Quantize.MAXCOVERAGE).save(
        file := io.BytesIO(), "PNG", optimize=True
    )
    return base64.b64encode(file.getvalue()).decode()


def readable(path: Path) -> nbformat.NotebookNode:
    """Without progress bars, timings and the cell that papermill adds."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata.pop("papermill")
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.tags]
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.tags else {}
        if cell.cell_type == "markdown":
            cell.source = cell.source.replace("](../docs/", "](../")
        else:
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                if "image/png" in output.get("data", {}):
                    output.data["image/png"] = with_palette(output.data["image/png"])
    return notebook


def main(target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder).resolve())
        workspace.lay_out()
        os.chdir(folder)
        os.environ |= {"COREFLAB_HOME": "", "MLFLOW_TRACKING_URI": ""}
        others = sorted({path.stem for path in workspace.notebooks.glob("[0-9]*.ipynb")} - {REPORT})
        for name in tqdm([REPORT, *others], unit="notebook"):
            (study := Path("study.yaml")).write_text(f"runs: [{name}]")
            sweep = Sweep.plan(study, overrides={}, only={}, reference=False, force=True)
            for failure in sweep.run():
                sys.exit(f"{name} failed: {failure.error}")
            (record,) = sweep.done.values()
            executed = sweep.store.artifact(record, f"{name}.ipynb")
            nbformat.write(readable(executed), target / executed.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
