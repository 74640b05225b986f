"""A stamp names the code that decides a result: our modules by their syntax, and libraries by major.minor version."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

from cueword.core.errors import CuewordError
from cueword.core.files import fingerprint, sha256
from cueword.core.registry import module_file, plugin_file, plugin_folder

Stamp = dict[str, dict[str, str]]

# These carry, check or show a result, and never decide it. Any other library counts, a plug-in's too.
_BYSTANDERS = frozenset(
    "aiohttp distributed dvc filelock fsspec great_expectations huggingface_hub loky markupsafe openai "  # noqa: SIM905
    "pandas platformdirs psutil pyarrow pydantic rich ruamel safetensors scmrepo srsly tqdm typer".split()
)
_BOOKKEEPING = (
    *("cueword.core.processes", "cueword.core.registry", "cueword.core.stamps", "cueword.core.workers"),
    *("cueword.core.orphans", "cueword.workspace.curves", "cueword.workspace.stage"),
)
_THIS_CODE = sha256(Path(__file__))

parsed: dict[str, tuple[str, list[str]]] = {}  # each module's syntax and imports, by a hash of its package and bytes


def stamp(*parts: str) -> Stamp:
    """Of these modules or module:Name addresses, and of all that they import, within functions too."""
    code: dict[str, str] = {}
    libraries: set[str] = set()
    waiting = [part.partition(":")[0] for part in parts]
    while waiting:
        module = waiting.pop()
        top = module.partition(".")[0]
        if top not in ("cueword", "plugins", "stages"):
            libraries.add(top)
        elif module not in code and module not in _BOOKKEEPING and (file := _file(module)):
            code[module], imports = _parse(module, file)
            waiting += [*imports, *_parents(module)]
            code |= _data_files(file) if top == "plugins" else {}
    versions = {name: _version(name) for name in sorted(libraries - _BYSTANDERS - sys.stdlib_module_names)}
    return {"code": dict(sorted(code.items())), "libraries": {name: at for name, at in versions.items() if at}}


def _file(module: str) -> Path | None:
    top = module.partition(".")[0]
    if top == "plugins":
        return plugin_file(module)
    file = module_file(Path(__file__).parents[1] if top == "cueword" else Path(top), module)
    return None if file and file.name == "__init__.py" and not _holds_code(file) else file


def _holds_code(package: Path) -> bool:
    """A table of parts decides nothing: one more name in it must not retrain every model."""
    return b"Registry(" not in package.read_bytes()


def _parents(module: str) -> list[str]:
    """A plug-in's own packages run when it is imported."""
    parent = module.rpartition(".")[0]
    return [parent] if parent.startswith("plugins.") else []


def _data_files(source: Path) -> dict[str, str]:
    """The files in plugins/ that a plug-in may open: its code names them or their folder, or they share its stem."""
    folder = plugin_folder()
    assert folder
    others = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".py"]
    others = [path for path in others if not any(part.startswith((".", "__pycache__")) for part in path.parts)]
    code = repr(_syntax(ast.parse(source.read_bytes()))) if others else ""
    named = (path for path in others if path.stem == source.stem or any(part in code for part in path.parts))
    return {f"file:{path.as_posix()}": sha256(folder / path) for path in named}


def _parse(module: str, file: Path) -> tuple[str, list[str]]:
    text, package = file.read_bytes(), module if file.name == "__init__.py" else module.rpartition(".")[0]
    if (key := fingerprint(_THIS_CODE, package, hashlib.sha256(text).hexdigest())) not in parsed:
        try:
            tree = ast.parse(text)
        except SyntaxError as error:
            raise CuewordError(f"{file}, line {error.lineno}: {error.msg}") from None
        parsed[key] = fingerprint(_syntax(tree)), sorted(set(_imports(tree, package)))
    return parsed[key]


def _syntax(node: object) -> object:
    """The tree less its docstrings. Empty fields are left out too, since each Python adds some."""
    if isinstance(node, list):
        return [_syntax(each) for each in node if not _is_docstring(each)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = ((name, _syntax(value)) for name, value in ast.iter_fields(node) if value is not None)
    return [type(node).__name__, {name: value for name, value in fields if value != []}]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """`from a import b` gives a.b as well, which counts if it is a module."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield (module := resolve_name("." * node.level + (node.module or ""), package))
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imports(child, package)


@cache
def _version(library: str) -> str:
    """Empty for an optional library that is not installed."""
    try:
        return ".".join(metadata.version(library).split(".")[:2])
    except metadata.PackageNotFoundError:  # it may be installed under another name, as sklearn is
        names = set(_distributions().get(library, ())) - {library}
        return " ".join(map(_version, sorted(names)))


_distributions = cache(metadata.packages_distributions)  # it reads every package's list of files
