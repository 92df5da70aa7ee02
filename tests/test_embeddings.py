"""The local embedding model, which runs in a process of its own."""

import os
import signal
import subprocess
import sys

import pytest

from nightclerk import ToolError
from nightclerk.core.settings import Settings
from nightclerk.models.embeddings import LocalEmbeddings

MODEL = Settings.model_fields["embedding_model"].default
SCRIPT = f"""
import os, sys
from nightclerk.models.embeddings import LocalEmbeddings
model = LocalEmbeddings({MODEL!r})
print(len(model.embed_query("包裹")), "tokenizers" in sys.modules, flush=True)
os.kill(os.getpid(), 9)
"""


def test_the_model_stays_out_of_its_worker_and_ends_with_it():
    # The model's process shares stderr, so this returns only when both have ended.
    killed = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=300)
    assert (killed.returncode, killed.stdout) == (-signal.SIGKILL, "384 False\n")
    assert "Traceback" not in killed.stderr


def test_a_killed_model_is_started_again():
    model = LocalEmbeddings(MODEL)
    before = model.embed_query("a lost parcel")
    os.kill(pid := model._embedder._process.pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert model.embed_query("a lost parcel") == pytest.approx(before)


def test_a_model_that_cannot_be_loaded_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:1")
    with pytest.raises(ToolError, match="nobody/nothing could not be loaded"):
        LocalEmbeddings("nobody/nothing").embed_query("x")
