"""Imports a project's graphs and tools."""

import asyncio
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from types import ModuleType
from typing import Any

from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.store.base import BaseStore

from nightclerk.core.errors import UsageError, unknown
from nightclerk.core.redaction import describe
from nightclerk.execution.flow.versions import versions_of
from nightclerk.execution.loop.code import LIBRARIES, SINGLE_CALL, Code, Graph, Process, in_project, location
from nightclerk.execution.loop.inputs import InputShape
from nightclerk.execution.pipeline.delivery import STALE
from nightclerk.execution.run import tracking  # noqa: F401  (Importing it starts the tracking of tasks.)
from nightclerk.execution.tools.permissions import is_granted
from nightclerk.execution.tools.registry import BUILT_IN, loading_project, tools_of
from nightclerk.runtime.projects.experiments import PEOPLE, by_hand
from nightclerk.runtime.projects.project import Project
from nightclerk.runtime.projects.single_call import single_call
from nightclerk.storage.serde import note_loaded_classes


def load_code(project: Project, store: BaseStore) -> Code:
    """`store` is given to each graph that has none of its own."""
    root = project.root
    _put_first(root)
    what, token = "tools", loading_project.set(root)
    try:
        processes = {}
        for what, target in project.graphs.items():
            processes[what] = _process(project, what, _graph(root, target), store)
        if any(each.variant == PEOPLE for each in project.settings.experiments.values()):
            processes.setdefault(PEOPLE, _process(project, PEOPLE, by_hand(), store))
        what = "tools"
        if (root / "tools" / "__init__.py").is_file():
            importlib.import_module("tools")
            for module in pkgutil.walk_packages([str(root / "tools")], "tools."):
                importlib.import_module(module.name)
        own = [module for name, module in list(sys.modules.items()) if _is_own(name, module, root)]
        tools = tools_of(own)
        for tool in tools.values():
            _ = tool.signature.arguments, tool.signature.result  # A wrong type hint fails here, not mid-run.
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"Cannot load {what}: {describe(error)}{location(error, root)}.") from error
    finally:
        loading_project.reset(token)
    note_loaded_classes()
    built_in = {SINGLE_CALL: _process(project, SINGLE_CALL, single_call(tools), store)}
    code = Code(processes, tools, sorted({Path(_file(module)) for module in own}), built_in)
    _check_settings(project, code)
    return code


def _put_first(root: Path) -> None:
    """Make the project's modules the ones that get imported, even after another project's of the same names."""
    folders = [root, *([root / "src"] if (root / "src").is_dir() else [])]
    sys.path[:] = [*map(str, folders), *(entry for entry in sys.path if Path(entry) not in folders)]
    importlib.invalidate_caches()
    names = {entry.stem for folder in folders for entry in folder.iterdir() if entry.suffix in ("", ".py")} - {
        "nightclerk",
        "tests",
        "conftest",
    }
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in names and not name.startswith("__"):
            file = _file(module)
            if file and not file.startswith(LIBRARIES) and "site-packages" not in file and not in_project(file, root):
                del sys.modules[name]


def _graph(root: Path, target: str) -> Graph:
    source, _, attribute = target.rpartition(":")
    if source.endswith(".py"):
        file = (root / source).resolve()
        if not file.is_file() or not file.is_relative_to(root):
            raise UsageError(f"langgraph.json names {source}, which is not a file in the project.")
        source = ".".join(file.relative_to(root).with_suffix("").parts).removeprefix("src.")
    graph = getattr(importlib.import_module(source.removesuffix(".__init__")), attribute)
    if callable(graph) and not isinstance(graph, Pregel):
        graph = _made_by(graph)
    if isinstance(graph, StateGraph):
        graph = graph.compile()
    if not isinstance(graph, Pregel):
        raise UsageError(f"langgraph.json names {target}, which is a {type(graph).__name__} and not a graph.")
    return graph


def _made_by(factory: Callable[..., Any]) -> Any:
    """As LangGraph's server takes them: with a config or without, and perhaps async. Here it is called once."""
    takes_config = any(each.default is each.empty for each in inspect.signature(factory).parameters.values())
    made = factory({"configurable": {}}) if takes_config else factory()
    if not inspect.iscoroutine(made):
        return made
    with ThreadPoolExecutor(1) as pool:  # This thread may have a loop running.
        return pool.submit(copy_context().run, asyncio.run, made).result()


def _process(project: Project, name: str, graph: Graph, store: BaseStore) -> Process:
    settings = project.settings.processes.get(name)
    limit = (settings and settings.step_limit) or project.settings.step_limit
    context = (settings.context if settings else {}) if graph.context_schema else None
    return Process(
        name,
        graph if graph.store else graph.copy({"store": store}),
        InputShape(name, graph),
        InputShape(name, graph, "state_schema"),
        versions_of(graph),
        limit,
        context,
    )


def _check_settings(project: Project, code: Code) -> None:
    try:
        for name, process in project.settings.processes.items():
            code.process(name)
            code.process(process.on_flag or name)
            if process.about and (fields := code.process(name).input.fields) and process.about not in fields:
                raise UsageError(unknown(f"input field that {name} is about,", process.about, fields))
            for pattern in process.tools or ():
                if not any(is_granted(tool, (pattern,)) for tool in (*code.tools, *BUILT_IN)):
                    raise UsageError(unknown(f"tool granted to {name},", pattern, code.tools))
        for subscription in project.settings.subscriptions.values():
            code.process(subscription.process)
        for playbook in filter(None, dict(project.settings.playbooks).values()):
            code.process(playbook)
        _check_experiments(project, code)
        for name, settings in project.settings.tools.items():
            for former in set(project.settings.names_of(name)[:-1]).intersection(code.tools):
                raise UsageError(f"{name} was formerly {former}, but a tool of that name still exists.")
            fallbacks = [STALE, *(route.name for route in code.tool(name).fallbacks)]
            for fallback in set(settings.disabled_fallbacks).difference(fallbacks):
                raise UsageError(unknown(f"fallback of {name},", fallback, fallbacks))
    except UsageError as error:
        raise UsageError(f"nightclerk.toml: {error}") from None


def _check_experiments(project: Project, code: Code) -> None:
    subjects = [each.process for each in project.settings.experiments.values()]
    for name, experiment in project.settings.experiments.items():
        fields = code.process(experiment.process).input.fields
        code.process(experiment.variant)
        if experiment.first_response:
            code.tool(experiment.first_response)
        if experiment.by and fields is not None and experiment.by not in fields:
            raise UsageError(unknown(f"input field in experiment {name},", experiment.by, fields))
        if subjects.count(experiment.process) > 1:
            raise UsageError(f"{experiment.process} is in two experiments, whose results could not be told apart.")


def _is_own(name: str, module: ModuleType, root: Path) -> bool:
    is_test = any(part in ("tests", "conftest") or part.startswith("test_") for part in name.split("."))
    return not is_test and not name.startswith("__") and in_project(_file(module), root)


def _file(module: ModuleType) -> str:
    names = getattr(module, "__dict__", {})
    return str(names.get("__file__") or next(iter(names.get("__path__") or ()), ""))
