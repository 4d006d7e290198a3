"""Tables compiled by the real pdflatex."""

import re
import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(sources, folder, options=""):
    """The log of an article with these tables, which fit its pages."""
    body = "\n\\clearpage\n".join(sources)
    (folder / "paper.tex").write_text(
        f"\\documentclass[{options}]{{article}}\\usepackage{{booktabs,graphicx}}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    finished = subprocess.run(command, cwd=folder, capture_output=True)
    log = (folder / "paper.log").read_text(errors="replace")
    assert finished.returncode == 0, log[-1500:]
    assert re.findall("Overfull.*|.*too large.*|Missing character.*", log) == []
    return log
