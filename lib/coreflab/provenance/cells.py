"""One code cell: what it assigns, what it reads, and its code without comments or layout."""

import ast
import dis
import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from types import CodeType
from typing import Any

PARAMETERS_HEADER = "# Parameters"
"""papermill starts the cell that it injects with this, and so do our own parameters cells."""

# Calls that show something and change nothing. Any other call might change a model in place.
_SHOWING_OWNERS = {"plots", "examples", "unseen_run", "plt", "sns", "ax", "axes", "fig", "figure"}
_SHOWING_CALLS = {"print", "display", "len", "type", "repr", "help", "dir", "round", "sorted"}
_SHOWING_CALLS |= {"min", "max", "sum", "mean", "std", "median", "list", "set", "items", "keys"}
_SHOWING_CALLS |= {"head", "tail", "describe", "summary", "info", "query", "value_counts"}
_SHOWING_CALLS |= {"groupby", "agg", "unique", "plot", "hist", "get_ipython", "system"}
_SHOWING_MAGICS = {
    "matplotlib",
    "config",
    "load_ext",
    "autoreload",
    "pinfo",
    "pinfo2",
    "who",
    "whos",
}
_WRAPPING_MAGICS = {"time", "capture"}


def to_python(source: str) -> str:
    """A cell with its magics as the calls that IPython makes of them."""
    from IPython.core.inputtransformer2 import TransformerManager

    return str(TransformerManager().transform_cell(source))


@dataclass(frozen=True, eq=False)
class Cell:
    """A cell as it was run once. `source` is Python: IPython has translated its magics.

    `id` is the same for all versions of a cell in JupyterLab, and missing under papermill.
    """

    source: str
    id: str | None = None
    failed: bool = False
    is_tagged_parameters: bool = False

    @cached_property
    def statements(self) -> list[ast.stmt]:
        try:
            return _unwrapped(self.source)
        except SyntaxError:  # such a cell cannot have run
            return []

    @property
    def has_header(self) -> bool:
        comments = takewhile(lambda line: line[:1] in "#", self.source.splitlines())
        return any(line.startswith(PARAMETERS_HEADER) for line in comments)

    @cached_property
    def assignments(self) -> dict[str, ast.expr]:
        """The names that the cell sets by a plain `name = value`."""
        plain = (_assignment(statement) for statement in self.statements)
        return dict(pair for pair in plain if pair)

    @cached_property
    def literals(self) -> dict[str, Any]:
        """Those of `assignments` whose value is written out: a number, a string, a list."""
        values = {}
        for name, node in self.assignments.items():
            with suppress(ValueError, TypeError):
                values[name] = ast.literal_eval(node)
        return values

    def only_assigns(self, names: Collection[str]) -> bool:
        """Whether it does nothing but set some of these names, to values that take no call."""
        nodes = (node for statement in self.statements for node in ast.walk(statement))
        if not self.statements or any(isinstance(node, ast.Call) for node in nodes):
            return False
        return all(_assigns(statement, names) for statement in self.statements)

    def without_assignments(self, names: Collection[str]) -> "Code":
        return Code([s for s in self.statements if not _assigns(s, names)])


class Code:
    """Statements, apart from the imports among them, and the global names that they touch."""

    def __init__(self, statements: list[ast.stmt]) -> None:
        self.imports = dict(pair for s in statements for pair in _imported_names(s))
        self.import_lines = {n: ast.unparse(s) for s in statements for n, _ in _imported_names(s)}
        self.statements = [s for s in statements if not isinstance(s, ast.Import | ast.ImportFrom)]
        self.text = canonical(self.statements)
        self.writes: set[str] = set()
        self.reads: set[str] = set()
        """The names whose earlier values it uses."""
        self.function_reads: set[str] = set()
        """The names that its functions will look up, whenever they are called."""
        module = ast.Module(self.statements, type_ignores=[])
        with suppress(SyntaxError):
            self._trace(compile(module, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT))

    def _trace(self, code: CodeType, *, in_function: bool = False) -> None:
        """Byte code has the loads and stores in the order in which they happen."""
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
                if in_function:
                    self.function_reads.add(step.argval)
                elif step.argval not in self.writes:
                    self.reads.add(step.argval)
            elif step.opname in ("STORE_NAME", "STORE_GLOBAL") and not in_function:
                self.writes.add(step.argval)
            elif isinstance(step.argval, CodeType):
                runs_at_once = step.argval.co_name.endswith(("comp>", "genexpr>"))
                self._trace(step.argval, in_function=in_function or not runs_at_once)
        self.writes.discard("__doc__")

    def nodes(self) -> Iterator[ast.AST]:
        return (node for statement in self.statements for node in ast.walk(statement))

    def calls(self, name: str) -> bool:
        return any(isinstance(n, ast.Call) and _called_name(n) == name for n in self.nodes())

    @property
    def defines(self) -> bool:
        """Whether it defines a function or a class."""
        return any(isinstance(s, ast.FunctionDef | ast.ClassDef) for s in self.statements)

    @property
    def runs_calls(self) -> bool:
        """Whether it calls anything, other than inside the functions that it defines."""
        running = (s for s in self.statements if not isinstance(s, ast.FunctionDef | ast.ClassDef))
        return any(isinstance(node, ast.Call) for s in running for node in ast.walk(s))

    @property
    def may_change_objects(self) -> bool:
        """Whether running it can matter otherwise than through the names that it assigns."""
        for node in self.nodes():
            if isinstance(node, ast.Call) and not _only_shows(node):
                return True
            if isinstance(node, ast.AugAssign):
                return True
            if isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
                return True
        return False


def canonical(statements: list[ast.stmt]) -> str:
    """Code without comments, docstrings and layout. Unlike `ast.dump`, alike in every Python."""

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(item) for item in value if not _is_docstring(item)]
        if isinstance(value, ast.Constant):
            return repr(value.value)
        if not isinstance(value, ast.AST):
            return value
        fields = {name: plain(inner) for name, inner in ast.iter_fields(value)}
        return [type(value).__name__, {k: v for k, v in fields.items() if v not in (None, [])}]

    return json.dumps(plain(statements), sort_keys=True)


def _unwrapped(source: str) -> list[ast.stmt]:
    """A cell's statements, with those inside `%time` or `%%time` in the magic's place."""
    statements = []
    for statement in ast.parse(source).body:
        match statement:
            case ast.Expr(ast.Call(args=[*_, ast.Constant(str(body))]) as call):
                if _magic(call) in _WRAPPING_MAGICS:
                    statements += _unwrapped(to_python(body))
                    continue
        statements.append(statement)
    return statements


def _magic(call: ast.Call) -> str | None:
    match call:
        case ast.Call(ast.Attribute(attr=method), [ast.Constant(str(name)), *_]):
            return name if method in ("run_line_magic", "run_cell_magic") else None
    return None


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _assignment(statement: ast.stmt) -> tuple[str, ast.expr] | None:
    match statement:
        case ast.Assign([ast.Name(name)], value):
            return name, value
        case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            return name, value
    return None


def _assigns(statement: ast.stmt, names: Collection[str]) -> bool:
    assignment = _assignment(statement)
    return assignment is not None and assignment[0] in names


def _imported_names(statement: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, and the dotted path of what it is bound to."""
    if isinstance(statement, ast.Import):
        for alias in statement.names:
            yield alias.asname or alias.name.partition(".")[0], alias.name
    elif isinstance(statement, ast.ImportFrom):
        module = "." * statement.level + (f"{statement.module}." if statement.module else "")
        for alias in statement.names:
            name = f"*{module}" if alias.name == "*" else alias.asname or alias.name
            yield name, module + alias.name


def imported_paths(nodes: Iterable[ast.AST]) -> set[str]:
    """The dotted paths of all that these nodes import."""
    return {path for node in nodes for _, path in _imported_names(node)}


def _called_name(call: ast.Call) -> str | None:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


def _only_shows(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Name(module)) if module in _SHOWING_OWNERS:
            return True
    return _called_name(call) in _SHOWING_CALLS or _magic(call) in _SHOWING_MAGICS
