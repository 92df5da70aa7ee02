"""`nightclerk doctor`, and what a terminal gets."""

import os
import pty
import subprocess
import sys
from functools import partial

import pytest

from nightclerk import ToolError
from tests.building import command, in_turn, nightclerk, sql
from tests.target import closed_port

pytestmark = pytest.mark.slow


async def findings(project):
    said = await command(project, "doctor", "--json")
    assert said.code == (not said.json["ok"])
    return {each["subject"]: f"{each['state']} {each['found']} {each['fix']}" for each in said.json["findings"]}


@pytest.mark.unmigrated
async def test_each_trouble_is_named_with_its_fix(payments, database, endpoint, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    look, endpoint.script = partial(findings, payments), ["OK", 401, "OK", "OK", "OK"]
    found = await look()
    assert (found["migrations"][:4], found["model"][:2]) == ("note", "ok")
    assert sql(database, "SELECT to_regclass('nightclerk_runs')") == [(None,)]
    await command(payments, "run", "write", "--input", '{"order_id": "1", "amount": 1}', "--detach")
    found = await look()
    assert "problem None is running, and runs are due: 1. Start one" in found["workers"]
    assert found["model"].startswith("problem") and "OPENAI_API_KEY" in found["model"]
    monkeypatch.setenv("NIGHTCLERK_JOURNAL_KEY", "another")
    assert "problem This database's journal is signed with another key" in (await look())["keys"]
    monkeypatch.delenv("NIGHTCLERK_JOURNAL_KEY")
    (key_file := payments / ".nightclerk" / "journal-key").unlink(missing_ok=True)
    found = await look()
    assert ("key is missing" in found["keys"], key_file.exists()) == (True, False)
    assert found["index"].startswith("note Not checked")
    sql(database, "INSERT INTO nightclerk_migrations VALUES (99)")
    assert "Upgrade this installation" in (await look())["migrations"]
    monkeypatch.setenv("NIGHTCLERK_DATABASE_URL", f"postgresql://me:hunter2@127.0.0.1:{closed_port()}/db")
    monkeypatch.setenv("NIGHTCLERK_ENCRYPTION_KEY", "short")
    found = await look()
    assert found["keys"].startswith("problem")
    assert "Check NIGHTCLERK_DATABASE_URL" in found["database"] and "hunter2" not in str(found)


async def test_a_missing_extra_names_its_install_command(open_clerk, monkeypatch, tmp_path):
    clerk = await open_clerk(in_turn(lambda state: {}), settings="[knowledge]\napprovals = 1")
    await clerk.knowledge.approve(
        (await clerk.knowledge.propose("Refunds take a week.", source="s", by="a")).id, by="b"
    )
    monkeypatch.setitem(sys.modules, "chromadb", None)
    with pytest.raises(ToolError, match=r"pip install 'nightclerk\[knowledge\]'"):
        await clerk.knowledge.search("refund")
    assert "nightclerk[knowledge]" in (await findings(tmp_path))["index"]


def test_colour_is_only_for_a_terminal_that_wants_it_and_the_shell_completes(tmp_path):
    def on_a_terminal(**environment):
        ours, theirs = pty.openpty()
        subprocess.run(
            [sys.executable, "-m", "nightclerk", "doctor"], cwd=tmp_path, stdout=theirs, env=plain | environment
        )
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as screen:
            return screen.read(10_000)

    plain = {"TERM": "xterm"}
    assert (b"\x1b[31m" in on_a_terminal(), b"\x1b[3" in on_a_terminal(NO_COLOR="1")) == (True, False)
    assert nightclerk("doctor", cwd=tmp_path, env=plain).stdout.startswith("problem  project")
    asking = {"_NIGHTCLERK_COMPLETE": "complete_bash", "COMP_WORDS": "nightclerk dec", "COMP_CWORD": "1"}
    assert nightclerk(cwd=tmp_path, env=asking).stdout.split() == ["decide"]
