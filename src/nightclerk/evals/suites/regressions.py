"""Turns a run, and its reviewer's correction if it has one, into a case."""

import io
from collections import defaultdict
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from nightclerk.core.errors import RefusedError, UsageError, unknown
from nightclerk.core.output_files import write_file
from nightclerk.evals.suites.expectations import approvals
from nightclerk.evals.suites.format import SuiteFile
from nightclerk.evals.suites.loading import suite_files
from nightclerk.execution.recording import Recording
from nightclerk.files.yaml_files import YamlFile
from nightclerk.runtime.flags import Correction


def write_case(root: Path, recording: Recording, exported: str, suite: str | None, name: str | None) -> Path:
    run_id, process, files = recording.run_id, recording.started.process, suite_files(root)
    expect, suite = _expectations(recording), suite or process
    if suite in files:
        about = YamlFile(files[suite], files[suite].relative_to(root)).read_as(SuiteFile).process or suite
        if about != process:
            raise UsageError(f"The suite {suite} is for {about}, and run {run_id} is of {process}.")
    elif suite != process:
        raise UsageError(unknown("suite", suite, {*files, process}))
    file = root / "evals" / suite / f"{run_id}.yaml"
    if file.exists():
        raise RefusedError(f"{file} already holds this run's case. Delete it to write it anew.")
    if suite not in files:
        write_file(root / "evals" / f"{suite}.yaml", _yaml({"process": process}))
    write_file(file.with_suffix(".json"), exported)
    write_file(file, _yaml({"cases": [{"name": name or run_id, "recording": f"{run_id}.json", "expect": expect}]}))
    return file


def _expectations(recording: Recording) -> dict[str, Any]:
    verdict, ending = recording.correction, recording.ending
    effects: dict[str, list[Any]] = defaultdict(list)
    if verdict and isinstance(verdict.value, dict):
        correction = Correction.model_validate(verdict.value)
        for write in correction.effects:
            effects[write.tool].append(write.args)
        told = correction.model_dump(exclude_defaults=True) | ({"effects": dict(effects)} if effects else {})
        return {"status": ["completed", "waiting", "rolled_back"], **told}
    if any(decided is None for _, decided in recording.flags.values()) or (verdict and verdict.decision == "reject"):
        raise RefusedError(f"Run {recording.run_id} is flagged and has no correction, so nothing says what to expect.")
    if recording.cut_short:
        raise RefusedError(f"Run {recording.run_id} is {ending.status}. A case needs one that came to its own end.")
    writes = [
        call for call in recording.calls.values() if call.history.took_effect and not (call.is_undo or call.parent)
    ]
    for call in writes:
        effects[call.tool or ""].append(call.history.intents[-1].args)
    expect = {
        "status": ending.status,
        "error": ending.error and ending.error.kind,
        "output": _without_messages(recording.output),
        "effects": dict(effects),
        "no_other_effects": True,
        "approvals": approvals(recording),
        "undone": [name for name in effects if all(call.undone for call in writes if call.tool == name)],
    }
    return {name: value for name, value in expect.items() if value}


def _without_messages(output: Any) -> dict[str, Any]:
    """LangChain's messages carry random ids, and LangGraph shows an unfilled list only after a wait."""
    fields = output if isinstance(output, dict) else {}
    return {
        name: value
        for name, value in fields.items()
        if value not in ([], {}) and "'response_metadata':" not in repr(value)
    }


def _yaml(value: Any) -> str:
    writer, text = YAML(), io.StringIO()
    writer.width = 120
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(value, text)
    return text.getvalue()
