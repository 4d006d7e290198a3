"""A study: a YAML file that describes a set of runs.

defaults: {corpus: ecbplus}         # for every notebook that has the parameter
grid: {train_fraction: [0.05, 0.85]}  # likewise, once for each combination
seeds: [0, 1, 2]
runs:
  - notebook: 04_gae                # with overrides, and its own grid and seeds if it likes
    encoder: featureless
    search: {space: {learning_rate: [0.001, 0.01]}}  # tried on validation data; the best is run

A `search` at the top applies to every run that has the parameter and does not set it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from coreflab.errors import CoreflabError, suggestion
from coreflab.parameters import NOTEBOOKS, Parameters, role_of
from coreflab.parameters.base import STUDY_KEYS
from coreflab.parameters.masked import FEATURELESS
from coreflab.studies.notebooks import find_notebook
from coreflab.studies.search_space import SearchSpace
from coreflab.textfiles import read_text
from coreflab.workspace import Workspace

MAX_RUNS = 100_000

_KEYS = (*STUDY_KEYS, "search")

Grid = dict[str, list[Any]]


class _PlannedRun(NamedTuple):
    parameters: Parameters
    seed_position: int  # in the study's list of seeds


@dataclass(frozen=True)
class PlannedSearch:
    """One model whose settings are still to be chosen. `values` are those that stay fixed."""

    notebook: type[Parameters]
    values: dict[str, Any]
    space: SearchSpace
    trial_seed: Any
    seeds: list[Any]

    def run(self, setting: Mapping[str, Any], seed: Any) -> Parameters:
        return self.notebook.checked({**self.values, **setting, "seed": seed})


@dataclass(frozen=True)
class Study:
    runs: list[Parameters]
    searches: list[PlannedSearch]

    def only(self, wanted: Grid) -> "Study":
        """What `--only` keeps. A search is judged by the values that it does not try out."""
        untuned = [[search.run({}, seed) for seed in search.seeds] for search in self.searches]
        kept = set(map(id, select([*self.runs, *(r for runs in untuned for r in runs)], wanted)))
        searches = []
        for search, runs in zip(self.searches, untuned, strict=True):
            if seeds := [s for s, run in zip(search.seeds, runs, strict=True) if id(run) in kept]:
                searches.append(replace(search, seeds=seeds))
        return Study([run for run in self.runs if id(run) in kept], searches)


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
    """The runs of a study that wait for no search."""
    return load_study(path, overrides=overrides).runs


def load_study(path: Path, *, overrides: Grid | None = None) -> Study:
    """Expand and check a study. All runs of one seed come before any of the next.

    Notebooks that read the store come last. `overrides` win over the file, in every notebook that
    has the parameter.
    """
    study = _read_file(path)
    defaults = _mapping(study.get("defaults"), f"{path}: `defaults`")
    shared = _choices(defaults, study, f"{path}")
    overrides = overrides or {}
    problems: list[str] = []
    runs: list[_PlannedRun] = []
    searches: list[PlannedSearch] = []
    names: set[str] = set()
    shared_search = _search(study, f"{path}")
    for number, entry in enumerate(_listed(study["runs"], path, "runs"), start=1):
        place = f"{path}: run {number}"
        entry = {"notebook": entry} if isinstance(entry, str) else _mapping(entry, place)
        notebook = _notebook(entry.get("notebook"), place)
        names |= _fields(notebook)
        own = {k: v for k, v in entry.items() if k not in ("notebook", "grid", "seeds", "search")}
        own_grid, overridden = _choices(own, entry, place), _known(overrides, notebook)
        grid = _known(shared, notebook) | own_grid
        for name, choices in overridden.items():
            grid[name] = _listed(_whole_lists(choices, notebook, name), "--set", name)
        # As with any value, the command line wins over a run, and a run over the whole study.
        if "search" in entry:
            space = _without(_search(entry, place), overridden.keys())
        else:
            unknown = (shared_search.space.keys() if shared_search else set()) - _fields(notebook)
            space = _without(shared_search, {*unknown, *own_grid, *overridden})
        try:
            if space:
                searches += _searches(notebook, grid, space, place)
            else:
                runs += _runs(notebook, grid, place)
        except CoreflabError as error:
            problems.append(str(error))
    searched = shared_search.space if shared_search else {}
    for source, used in ((path, [*shared, *searched]), ("--set", list(overrides))):
        problems += (
            f"{source}: no notebook of the study has a parameter {name!r}. "
            + suggestion(name, names)
            for name in used
            if name not in names
        )
    if problems:
        raise CoreflabError("\n".join(dict.fromkeys(problems)))
    runs.sort(key=lambda run: (run.parameters.reads_store, run.seed_position))
    return Study([run.parameters for run in runs], searches)


def _read_file(path: Path) -> dict[str, Any]:
    """A study file's top-level keys, once it is known to be a study."""
    study = _mapping(_parse(read_text(path), path), path)
    if "runs" not in study and not study.keys() <= set(_KEYS):
        known = {name for notebook in NOTEBOOKS.values() for name in notebook.model_fields}
        if study.keys() <= known:
            raise CoreflabError(
                f"{path} is a flat parameter file, not a study: it has no `runs`. "
                f"Pass it to papermill: papermill NOTEBOOK out.ipynb -f {path}"
            )
    if unknown := study.keys() - set(_KEYS):
        key = min(unknown)
        raise CoreflabError(f"{path}: a study has no {key!r}. {suggestion(key, _KEYS)}")
    if not study.get("runs"):
        raise CoreflabError(f"{path} has no runs. List some under `runs`, each with a `notebook`.")
    return study


def _runs(notebook: type[Parameters], grid: Grid, place: str) -> list[_PlannedRun]:
    """Each run of a grid. One error names all their problems."""
    runs: list[_PlannedRun] = []
    problems: list[str] = []
    for values in _combinations(grid, place):
        seed_position = grid["seed"].index(values["seed"]) if "seed" in grid else 0
        try:
            runs.append(_PlannedRun(notebook.checked(values), seed_position))
        except CoreflabError as error:
            problems += (f"{place}: {line}" for line in str(error).splitlines())
    if problems:
        raise CoreflabError("\n".join(dict.fromkeys(problems)))
    return runs


def _searches(
    notebook: type[Parameters], grid: Grid, space: SearchSpace, place: str
) -> list[PlannedSearch]:
    """A search for each combination of the grid. Its trials take the first seed."""
    if "protocol" not in notebook.constants:
        raise CoreflabError(
            f"{place}: {notebook.stem()} scores no model, so a search has nothing to go by. "
            "`coreflab new` writes a notebook that does."
        )
    if fixed_by_study := [name for name in space.space if role_of(name) != "model"]:
        raise CoreflabError(
            f"{place}: {fixed_by_study[0]} is no setting of the model, so a search may not choose "
            "it. List its values under `grid`."
        )
    fixed = {name: values for name, values in grid.items() if name not in space.space}
    searches = prod(len(values) for name, values in fixed.items() if name != "seed")
    if (trials := searches * space.budget) > MAX_RUNS:
        raise CoreflabError(
            f"{place} expands to {trials:,} trials, and the limit is {MAX_RUNS:,} runs. Shrink the "
            "`space` of its search, or give it fewer `trials`."
        )
    _runs(notebook, fixed, place)
    first = {name: values[:1] for name, values in fixed.items()}
    for name, value in space.extremes():
        _runs(notebook, first | {name: [value]}, place)
    seeds = fixed.pop("seed", [notebook.cell_defaults.get("seed", 0)])
    return [
        PlannedSearch(notebook, values, space, seeds[0], seeds)
        for values in _combinations(fixed, place)
    ]


def _search(holder: Mapping[str, Any], place: str) -> SearchSpace | None:
    return None if holder.get("search") is None else SearchSpace.checked(holder["search"], place)


def _without(search: SearchSpace | None, names: Collection[str]) -> SearchSpace | None:
    space = {n: values for n, values in search.space.items() if n not in names} if search else {}
    return search.model_copy(update={"space": space}) if search and space else None


def _fields(notebook: type[Parameters]) -> set[str]:
    """The parameters that a study may set."""
    return notebook.model_fields.keys() - {"search"}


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

    tables = [{"notebook": run.stem(), **run.constants, **run.model_dump()} for run in runs]
    names = {name for table in tables for name in table}
    if unknown := only.keys() - names:
        name = min(unknown)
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
    return {name: values for name, values in grid.items() if name in _fields(notebook)}


def _whole_lists(choices: list[Any], notebook: type[Parameters], name: str) -> list[Any]:
    """For a parameter that takes a list, `[A,B]` is one value, and `[[A],[B]]` a grid."""
    is_flat = not any(isinstance(choice, list) or _is_nothing(choice) for choice in choices)
    return [choices] if notebook.takes_list(name) and is_flat else choices


def _is_nothing(value: Any) -> bool:
    return str(value).strip().lower() in ("none", "null", "[]", FEATURELESS)


def _notebook(name: Any, place: str) -> type[Parameters]:
    if name is None:
        raise CoreflabError(f"{place} names no notebook. Add `notebook: 04_gae`, for example.")
    try:
        return find_notebook(name, Workspace.find())
    except CoreflabError as error:
        raise CoreflabError(f"{place}: {error}") from None


def _combinations(grid: Grid, place: str) -> Iterator[dict[str, Any]]:
    if prod(map(len, grid.values())) > MAX_RUNS:
        raise CoreflabError(f"{place} expands to over {MAX_RUNS:,} runs. Shrink its grid.")
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
