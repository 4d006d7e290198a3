"""Write executed copies of the notebooks, so that they can be read without installing anything.

    python docs/execute_notebooks.py docs/notebooks [04_gae ...]

Without names it executes them all, as `make results` does. They run in a new workspace, whose store
holds the reference runs. It shares the cache of the workspace that you are in, so features are
computed only once.
"""

import argparse
import base64
import io
import json
import os
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from PIL import Image

from coreflab.studies.sweep import Sweep
from coreflab.workspace import Workspace

CORPUS_TEXT = "corpus-text"
"""The tag of a cell whose output quotes the corpus. Only the sample's text is ours to publish."""


@dataclass(frozen=True)
class Setting:
    """The parameters of a notebook's copy, and what a reader should know of them."""

    parameters: dict[str, Any] = field(default_factory=dict)
    remark: str = ""


ECB = {"corpus": "ecbplus"}
SETTINGS = {
    # These read the store, so they go first, while it has the scores of reference runs alone.
    "11_report": Setting(),
    "08_analysis": Setting(ECB),
    "09_low_data": Setting(ECB),
    "03_baselines": Setting(ECB),
    "04_gae": Setting(ECB),
    "05_vgae": Setting(ECB),
    "06_mention_pair": Setting(
        ECB | {"max_updates": 250},
        "That is a third of an epoch with a small encoder, so that it takes minutes on a CPU. "
        "[The results](../results/README.md) have larger encoders, trained for a whole epoch.",
    ),
    "07_embedding_ablations": Setting(
        ECB | {"epochs": 2},
        "That is a short training with small embeddings, so that it takes minutes on a CPU. "
        "[The results](../results/README.md) have the full study.",
    ),
    "10_bi_encoder": Setting(
        ECB, "That is the small encoder. [The results](../results/README.md) have a large one."
    ),
    "12_chain_gae": Setting(ECB),
}
ON_THE_SAMPLE = Setting(
    remark="This copy was executed on the bundled sample, so its scores are not results."
)


def execute(name: str, setting: Setting) -> nbformat.NotebookNode:
    study = Path("study.yaml")
    study.write_text(json.dumps({"runs": [{"notebook": name, **setting.parameters}]}))
    sweep = Sweep.plan(study, force=True)
    if failures := sweep.run():
        sys.exit(f"{name} failed: {failures[0].error}")
    (record,) = sweep.done.values()
    return nbformat.read(sweep.store.artifact(record, f"{name}.ipynb"), as_version=4)


def make_readable(notebook: nbformat.NotebookNode, setting: Setting) -> None:
    """Take out progress bars, timings and a real corpus's text, and state the setting."""
    notebook.metadata.pop("papermill")
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.tags]
    for cell in notebook.cells:
        tags = cell.metadata.tags
        cell.metadata = {"tags": tags} if tags else {}
        if cell.cell_type == "markdown":
            cell.source = cell.source.replace("](../docs/", "](../")
        elif CORPUS_TEXT in tags and "corpus" in setting.parameters:
            text = "This output quotes the corpus, so it is left out. Run the notebook to see it.\n"
            cell.outputs = [nbformat.v4.new_output("stream", text=text)]
        else:
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                if "image/png" in output.get("data", {}):
                    output.data["image/png"] = with_palette(output.data["image/png"])
    if note := describe(setting):
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(f"> {note}", id="setting"))


def describe(setting: Setting) -> str:
    if not setting.parameters:
        return setting.remark
    values = " and ".join(f"`{name} = {value!r}`" for name, value in setting.parameters.items())
    return f"This copy was executed with {values}, and otherwise as below. {setting.remark}".strip()


def with_palette(encoded_png: str) -> str:
    """The same plot in 256 colours, which takes about a third of the space."""
    plot = Image.open(io.BytesIO(base64.b64decode(encoded_png))).convert("RGB")
    plot.quantize(method=Image.Quantize.MAXCOVERAGE).save(
        file := io.BytesIO(), "PNG", optimize=True
    )
    return base64.b64encode(file.getvalue()).decode()


def enter_new_workspace(folder: Path) -> None:
    here, new = Workspace.find(), Workspace(folder)
    cache, data = here.cache, here.data
    os.environ.update(COREFLAB_HOME="", MLFLOW_TRACKING_URI="", COREFLAB_DATA=str(data or ""))
    new.lay_out()
    cache.mkdir(parents=True, exist_ok=True)
    new.cache.symlink_to(cache)
    os.chdir(folder)


def main() -> None:
    numbered = sorted(path.stem for path in Workspace.shipped().notebooks.glob("[0-9]*.ipynb"))
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("target", type=Path, help="the folder for the copies")
    parser.add_argument("names", nargs="*", help="such as 04_gae; all of them by default")
    arguments = parser.parse_args()
    names, target = arguments.names or numbered, arguments.target.resolve()
    if unknown := sorted(set(names) - set(numbered)):
        parser.error(f"There is no notebook {unknown[0]}. Choose from {', '.join(numbered)}.")

    target.mkdir(parents=True, exist_ok=True)
    settings = SETTINGS | {name: ON_THE_SAMPLE for name in numbered if name not in SETTINGS}
    with tempfile.TemporaryDirectory() as folder:
        enter_new_workspace(Path(folder).resolve())
        for name, setting in settings.items():
            if name in names:
                notebook = execute(name, setting)
                make_readable(notebook, setting)
                nbformat.write(notebook, target / f"{name}.ipynb")


if __name__ == "__main__":
    main()
