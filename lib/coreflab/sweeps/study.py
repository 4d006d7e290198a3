"""A study: a YAML file that describes a set of runs.

defaults: {corpus: ecbplus}         # for every notebook that has the parameter
grid: {train_fraction: [0.05, 0.85]}  # likewise, once for each combination
seeds: [0, 1, 2]
runs:
  - notebook: 04_gae                # with overrides, and its own grid and seeds if it likes
    encoder: featureless
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from coreflab.errors import CoreflabError, suggestion
from coreflab.parameters import NOTEBOOKS, Parameters
from coreflab.parameters.base import STUDY_KEYS
from coreflab.parameters.masked import FEATURELESS
from coreflab.textfiles import read_text

MAX_RUNS = 100_000

Grid = dict[str, list[Any]]


def _parse(text: str, place: object) -> Any:
    """YAML 1.2, in which `1e-3` is a number and `no` a word, and a repeated key is an error."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    try:
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        cause = " ".join(str(error.problem).split())
        if "\t" in "".join(text.split("\n")[line : line + 1]):
            cause = "YAML does not allow a tab here. Use spaces"
        raise CoreflabError(f"{place}:{line + 1}: {cause}.") from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise CoreflabError(f"{place} is not YAML: {error}") from None


def parse_assignments(assignments: Sequence[str], option: str) -> Grid:
    """Read the command line's `KEY=VALUE` and `KEY=[A,B]`."""
    grid: Grid = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise CoreflabError(f"{option} takes KEY=VALUE, not {assignment!r}.")
        # A lone value stays text for its parameter's type to read, so any path will do.
        value = _parse(text, f"{option} {name}") if text.lstrip().startswith("[") else text
        name = "seed" if name.strip() == "seeds" else name.strip()
        if name in grid:
            raise CoreflabError(f"{option} names {name} twice. For several, write '{name}=[A,B]'.")
        grid[name] = value if isinstance(value, list) else [value]
    return grid


def read_study(path: Path, *, overrides: Grid | None = None) -> list[Parameters]:
    """Expand and check a study. All runs of one seed come before any of the next.

    Notebooks that read the store come last. `overrides` win over the file, in every notebook that
    has the parameter.
    """
    study = _mapping(_parse(read_text(path), path), path)
    if "runs" not in study and not study.keys() <= set(STUDY_KEYS):
        known = {name for notebook in NOTEBOOKS.values() for name in notebook.model_fields}
        if study.keys() <= known:
            raise CoreflabError(
                f"{path} is a flat parameter file, not a study: it has no `runs`. "
                f"Pass it to papermill: papermill NOTEBOOK out.ipynb -f {path}"
            )
    for key in study.keys() - set(STUDY_KEYS):
        raise CoreflabError(f"{path}: a study has no {key!r}. {suggestion(key, STUDY_KEYS)}")
    if not study.get("runs"):
        raise CoreflabError(f"{path} has no runs. List some under `runs`, each with a `notebook`.")

    defaults = _mapping(study.get("defaults"), f"{path}: `defaults`")
    shared = _choices(defaults, study, f"{path}")
    overrides = overrides or {}
    problems: list[str] = []
    ranked: list[tuple[int, Parameters]] = []
    names: set[str] = set()
    for number, entry in enumerate(_listed(study["runs"], path, "runs"), start=1):
        place = f"{path}: run {number}"
        entry = {"notebook": entry} if isinstance(entry, str) else _mapping(entry, place)
        notebook = _notebook(entry.get("notebook"), place)
        names |= notebook.model_fields.keys()
        own = {k: v for k, v in entry.items() if k not in ("notebook", "grid", "seeds")}
        grid = _known(shared, notebook) | _choices(own, entry, place)
        for name, choices in _known(overrides, notebook).items():
            grid[name] = _listed(_whole_lists(choices, notebook, name), "--set", name)
        for rank, values in _combinations(grid, place):
            try:
                ranked.append((rank, notebook.checked(values)))
            except CoreflabError as error:
                problems += (f"{place}: {line}" for line in str(error).splitlines())
    for source, grid in ((path, shared), ("--set", overrides)):
        problems += (
            f"{source}: no notebook of the study has a parameter {name!r}. "
            + suggestion(name, names)
            for name in grid
            if name not in names
        )
    if problems:
        raise CoreflabError("\n".join(dict.fromkeys(problems)))
    ranked.sort(key=lambda pair: (pair[1].reads_store, pair[0]))
    return [parameters for _, parameters in ranked]


def select(runs: Sequence[Parameters], only: Grid) -> list[Parameters]:
    """The runs that have, for every name in `only`, one of its values."""

    def same(first: Any, second: Any) -> bool:
        if _is_nothing(first) and _is_nothing(second):
            return True
        if isinstance(first, list):
            second = second if isinstance(second, list) else [second]
            return len(first) == len(second) and all(map(same, first, second))
        try:
            return float(first) == float(second)
        except (TypeError, ValueError):
            return str(first).lower() == str(second).strip().lower()

    tables = [{"notebook": run.notebook, **run.constants, **run.model_dump()} for run in runs]
    names = {name for table in tables for name in table}
    for name in only.keys() - names:
        raise CoreflabError(f"--only: no run has a parameter {name!r}. {suggestion(name, names)}")
    chosen = [
        run
        for run, table in zip(runs, tables, strict=True)
        if all(
            name in table
            and any(same(table[name], value) for value in _whole_lists(values, type(run), name))
            for name, values in only.items()
        )
    ]
    if not chosen:
        raise CoreflabError("--only matches no run of the study. List them with --dry-run.")
    return chosen


def _mapping(value: Any, place: object) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise CoreflabError(f"{place} should hold `name: value` lines, with a space after `:`.")
    return {str(name): inner for name, inner in (value or {}).items()}


def _listed(value: Any, place: object, name: str) -> list[Any]:
    if value == []:
        raise CoreflabError(f"{place}: the list of {name} is empty, so nothing would run.")
    return value if isinstance(value, list) else [value]


def _choices(values: Mapping[str, Any], holder: Mapping[str, Any], place: str) -> Grid:
    """Single values, and the `grid` and `seeds` that stand beside them, as one grid."""
    grid = {name: [value] for name, value in values.items()}
    for name, choices in _mapping(holder.get("grid"), f"{place}: `grid`").items():
        grid[name] = _listed(choices, place, name)
    if holder.get("seeds") is not None:
        grid["seed"] = _listed(holder["seeds"], place, "seeds")
    return grid


def _known(grid: Grid, notebook: type[Parameters]) -> Grid:
    return {name: values for name, values in grid.items() if name in notebook.model_fields}


def _whole_lists(choices: list[Any], notebook: type[Parameters], name: str) -> list[Any]:
    """For a parameter that takes a list, `[A,B]` is one value, and `[[A],[B]]` a grid."""
    is_flat = not any(isinstance(choice, list) or _is_nothing(choice) for choice in choices)
    return [choices] if notebook.takes_list(name) and is_flat else choices


def _is_nothing(value: Any) -> bool:
    return str(value).strip().lower() in ("none", "null", "[]", FEATURELESS)


def _notebook(name: Any, place: str) -> type[Parameters]:
    if name is None:
        raise CoreflabError(f"{place} names no notebook. Add `notebook: 04_gae`, for example.")
    stem = Path(str(name).strip()).stem
    if stem not in NOTEBOOKS:
        raise CoreflabError(f"{place}: no notebook is {name!r}. {suggestion(stem, NOTEBOOKS)}")
    return NOTEBOOKS[stem]


def _combinations(grid: Grid, place: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each combination of the grid, with its seed's position in the list of seeds."""
    for count, values in enumerate(product(*grid.values())):
        if count >= MAX_RUNS:
            raise CoreflabError(f"{place} expands to over {MAX_RUNS:,} runs. Shrink its grid.")
        combination = dict(zip(grid, values, strict=True))
        yield grid["seed"].index(combination["seed"]) if "seed" in grid else 0, combination
