# Lets a kernel that starts in a workspace's root, as papermill's does, import from notebooks/.
#
# A notebook may import the user's modules before coreflab, so pyproject.toml also installs this
# among IPython's startup files. Those run in the user's namespace, so it leaves no name behind.


def _add_notebooks_to_path() -> None:
    import sys
    from pathlib import Path

    ipython, notebooks = sys.modules.get("IPython"), Path("notebooks")
    is_kernel = ipython and hasattr(ipython.get_ipython(), "kernel")
    if is_kernel and notebooks.is_dir() and Path("params").is_dir():
        sys.path.append(str(notebooks.resolve()))


_add_notebooks_to_path()
del _add_notebooks_to_path
