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


def test_the_vectors_are_those_that_stored_knowledge_was_embedded_with():
    # From embed-anything 0.7.1, which embedded each text alone. The last is longer than the model's window.
    known = {
        "a lost parcel": [0.02056, -0.01346, -0.01608, 0.00622, 0.02205],
        "订单W1000002还没有收到，东西到哪了？": [-0.01812, 0.00611, 0.0182, -0.03845, -0.0242],
        "x y z w " * 400: [0.03849, -0.00641, 0.05298, 0.01469, -0.08696],
    }
    vectors = LocalEmbeddings(MODEL).embed_documents(list(known))
    assert [each[:5] for each in vectors] == [pytest.approx(each, abs=1e-4) for each in known.values()]


def test_a_model_of_another_kind_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    for name, text in {"refs/main": "0", "snapshots/0/config.json": '{"model_type": "mpnet"}'}.items():
        (file := tmp_path / "models--some--other" / name).parent.mkdir(parents=True)
        file.write_text(text)
    with pytest.raises(ToolError, match=r"not a plain BERT model.*embedding_url"):
        LocalEmbeddings("some/other").embed_query("x")


def test_a_killed_model_is_started_again():
    model = LocalEmbeddings(MODEL)
    before = model.embed_query("a lost parcel")
    os.kill(pid := model._embedder._process.pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert model.embed_query("a lost parcel") == pytest.approx(before)


def test_a_model_that_cannot_be_loaded_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ToolError, match="nobody/nothing could not be loaded"):
        LocalEmbeddings("nobody/nothing").embed_query("x")
