"""Follows a page of the docs as its reader would.

A block with a `title` is that file, or a diff of it. A `bash` block is run, and each line of a `text` block must be
in its output, with … for anything.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt


def follow(page, folder):
    """Returns the output of each `bash` block."""
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    outputs = []
    for block in (token for token in MarkdownIt().parse(page.read_text()) if token.type == "fence"):
        language, title = re.match(r'(\w*)(?: title="(.*)")?', block.info).groups()
        if title and language == "diff":
            _patch(folder / title, block.content)
        elif title:
            (folder / title).write_text(block.content)
        elif language == "bash":
            outputs.append("")
            for command in block.content.splitlines():
                if command.startswith("cd "):
                    folder /= command[3:]
                    continue
                done = subprocess.run(
                    ["bash", "-c", f"{command}\nexit $?"], cwd=folder, env=environment, capture_output=True, text=True
                )
                outputs[-1] += done.stdout + done.stderr
                assert done.returncode == int(command.partition("# exits ")[2] or 0), f"{command}\n{outputs[-1]}"
        elif language == "text":
            for line in block.content.splitlines():
                pattern = ".*".join(re.escape(part.strip()) for part in line.split("…"))
                assert re.search(pattern, outputs[-1]), f"{line}\nis not in:\n{outputs[-1]}"
    return outputs


def _patch(file, diff):
    text = file.read_text()
    for hunk in re.split(r"(?m)^@@.*\n", diff):
        old, new = ("".join(it[1:] or "\n" for it in hunk.splitlines(True) if it[0] != sign) for sign in "+-")
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    file.write_text(text)
