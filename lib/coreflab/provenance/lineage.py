"""From the cells that ran, in their order, to the code behind the last cell's result.

A cell depends on the cells that assigned the names that it reads. Running a cell again outdates
its earlier execution, and with it all that depends on that one.
"""

import ast
import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from coreflab.provenance.cells import Cell, Code, imported_paths
from coreflab.provenance.parameter_cells import ParameterCells


@dataclass(eq=False)
class Execution:
    number: int
    place: int
    """The number of the cell's first execution, which stands for its place in the notebook."""
    cell: Cell
    code: Code
    inputs: list["Execution"] = field(default_factory=list)
    imports: dict[str, str] = field(default_factory=dict)
    """What the imported names that it uses were bound to when it ran."""
    runs: frozenset["Execution"] = frozenset()
    """The executions that began the runs whose data or parameters it depends on."""
    was_run_again: bool = False
    is_replaced: bool = False
    digest: str = ""

    @property
    def adds_up(self) -> bool:
        """Whether running it twice differs from running it once, as `model.fit(data)` may."""
        code = self.code
        return bool(self.inputs) and (not code.writes or bool(code.reads & code.writes))

    def is_same_cell(self, other: "Execution") -> bool:
        if self.cell.id is not None and other.cell.id is not None:
            return self.cell.id == other.cell.id
        if self.code.text == other.code.text:
            return True
        # Without ids, an edited cell is known only by its role and by the names that it assigns.
        code = self.code
        has_role = code.defines or code.calls("measure") or code.calls("start_run")
        return has_role and bool(code.writes) and code.writes == other.code.writes


class Lineage:
    """The executions that the last of `cells` rests on. Setting `parameters` is no code.

    With `in_order`, the cells are known to be a notebook's from top to bottom, each run once.
    """

    def __init__(
        self, cells: Sequence[Cell], parameters: Collection[str], *, in_order: bool = False
    ) -> None:
        self._executions: list[Execution] = []
        self._writers: dict[str, Execution] = {}
        self._imports: dict[str, str] = {}
        self._import_lines: dict[str, str] = {}
        found = ParameterCells.among(cells)
        declared = found.declaring.assignments.keys() & parameters if found.declaring else ()
        import_cells: dict[str, str | None] = {}
        for number, cell in enumerate(cells, start=1):
            sets_parameters = cell in found.all or cell.only_assigns(declared)
            code = cell.without_assignments(parameters if sets_parameters else ())
            for name, path in code.imports.items() if cell.id and not in_order else ():
                if import_cells.get(name) == cell.id:  # the user has edited this import
                    for earlier in self._executions:
                        earlier.is_replaced |= earlier.imports.get(name, path) != path
            import_cells |= dict.fromkeys(code.imports, cell.id)
            self._imports |= code.imports
            self._import_lines |= code.import_lines
            if code.statements:
                self._add(Execution(number, number, cell, code), in_order=in_order)

        self._outdated: set[Execution] = set()
        for execution in self._executions:
            is_gone = execution.is_replaced or execution.cell.failed
            if is_gone or self._outdated.intersection(execution.inputs):
                self._outdated.add(execution)
        below = set() if in_order else self._below_the_last_cell(cells)
        acting = (e for e in self._executions if e.code.may_change_objects and e not in below)
        self._needed = self._with_inputs(self._executions[-1:])
        self._counted = self._with_inputs(
            [*self._needed, *(e for e in acting if e not in self._outdated)]
        )

    def _add(self, execution: Execution, *, in_order: bool) -> None:
        code = execution.code
        execution.inputs = self._writers_of(code.reads)
        execution.digest = _digest([code.text, *sorted(e.digest for e in execution.inputs)])
        used = (code.reads | code.function_reads) & self._imports.keys()
        execution.imports = {name: self._imports[name] for name in used}
        begun = [execution] if code.calls("from_notebook") or code.calls("start_run") else []
        execution.runs = frozenset(begun).union(*(e.runs for e in execution.inputs))
        for earlier in () if in_order else self._executions:
            if execution.is_same_cell(earlier):
                self._run_again(earlier, execution)
        execution.inputs += self._read_by_functions(execution)
        # A cell that failed may be run again, on the values that it was about to change.
        written = code.writes - code.reads if execution.cell.failed else code.writes
        self._writers |= dict.fromkeys(written, execution)
        self._executions.append(execution)

    def _run_again(self, earlier: Execution, execution: Execution) -> None:
        execution.place = min(execution.place, earlier.place)
        earlier.was_run_again = True
        if not execution.adds_up:
            earlier.is_replaced = True
        elif execution.code.may_change_objects:  # so what was made of its objects since is stale
            objects = {e for e in execution.inputs if e not in e.runs and e is not earlier}
            for later in self._executions:
                if later.number > earlier.number and not later.is_same_cell(execution):
                    later.is_replaced |= bool(objects.intersection(later.inputs))

    def _read_by_functions(self, execution: Execution) -> list[Execution]:
        """The cells whose names may be read by the functions that this one can call.

        A cell further down that belongs to another run is left over from an earlier pass.
        """
        found: list[Execution] = []
        waiting = [execution, *execution.inputs] if execution.code.runs_calls else []
        while waiting:
            for writer in self._writers_of(
                waiting.pop().code.function_reads - execution.code.writes
            ):
                is_in_use = writer.place < execution.place or writer.runs <= execution.runs
                if is_in_use and writer not in found:
                    found.append(writer)
                    waiting.append(writer)
        return found

    def _below_the_last_cell(self, cells: Sequence[Cell]) -> set[Execution]:
        """What ran after a run was finished, and before the notebook was run from its top again."""
        top = cells[0]
        restart = max(
            number
            for number, cell in enumerate(cells, start=1)
            if cell.source == top.source or (cell.id is not None and cell.id == top.id)
        )
        finished = min((e.number for e in self._executions if e.code.calls("finish")), default=0)
        return {e for e in self._executions if 0 < finished < e.number < restart}

    def _writers_of(self, names: Iterable[str]) -> list[Execution]:
        return list({self._writers[name] for name in names if name in self._writers})

    def _with_inputs(self, executions: Iterable[Execution]) -> list[Execution]:
        found, waiting = set(), list(executions)
        while waiting:
            if (execution := waiting.pop()) not in found:
                found.add(execution)
                waiting += execution.inputs + self._writers_of(execution.code.function_reads)
        return sorted(found, key=lambda execution: execution.number)

    def cells_to_run(self) -> list[Execution]:
        """What must run again before the last cell, because it failed or its inputs changed."""
        objects = {e for e in self._needed if e not in self._outdated and not e.code.defines}

        def changed_one_in_place(execution: Execution) -> bool:
            code = execution.code
            acts = code.may_change_objects and not code.writes and not execution.cell.failed
            return acts and not code.calls("finish") and bool(objects & set(execution.inputs))

        in_place = [e for e in self._outdated if not e.was_run_again and changed_one_in_place(e)]
        return [
            execution
            for execution in self._with_inputs([*self._needed, *in_place])
            if execution in self._outdated and not execution.was_run_again
            if execution is not self._executions[-1]
        ]

    @property
    def is_outdated(self) -> bool:
        return bool(self._outdated.intersection(self._needed) or self.cells_to_run())

    def sources(self) -> list[str]:
        """The imports and then the cells that count, as code that gives the same fingerprint."""
        imports = "\n".join(sorted({self._import_lines[name] for name, _ in self._used_imports()}))
        return [imports, *(ast.unparse(ast.Module(e.code.statements, [])) for e in self._counted)]

    @property
    def imports(self) -> set[str]:
        """The dotted paths of what those cells use from other modules."""
        return {path for _, path in self._used_imports()}.union(
            *(imported_paths(execution.code.nodes()) for execution in self._counted)
        )

    def _used_imports(self) -> list[tuple[str, str]]:
        used = {name for e in self._counted for name in e.code.reads | e.code.function_reads}
        now = {item for item in self._imports.items() if item[0] in used or "*" in item[0]}
        return sorted(now.union(*(execution.imports.items() for execution in self._counted)))

    def fingerprint(self, module_digests: Iterable[str] = ()) -> str:
        """Equal for the same code. Comments, plots and the order of unrelated cells are no part."""
        imports = (f"{name}={path}" for name, path in self._used_imports())
        cells = sorted(execution.digest for execution in self._counted)
        return _digest([*cells, *imports, *sorted(module_digests)])[:10]


def _digest(parts: list[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()
