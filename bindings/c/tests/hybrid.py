"""Runs the built examples/c/hybrid against stand-ins for its two servers."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3] / "python/tests"))
from support import KEY, Provider

with Provider() as device, Provider() as remote, tempfile.TemporaryDirectory() as folder:
    device.chat = lambda body: "7" if "hard" in body["messages"][-1]["content"] else "42"
    remote.chat = lambda body: "42"

    def ask(*types):
        """Who answered each."""
        lines = "".join(f'{type}\tA "{type}" question?\t42\r\n' for type in types)
        environment = os.environ | {"DEVICE_URL": device.url, "REMOTE_URL": remote.url, "OPENAI_API_KEY": KEY}
        printed = subprocess.check_output(sys.argv[1:], input=lines, text=True, cwd=folder, env=environment)
        return [line.split("\t")[0] for line in printed.splitlines()]

    ask(*["easy", "hard"] * 60)
    # Each run is a new process, which has only the saved state to go by.
    easy, hard = ask(*["easy"] * 10), ask(*["hard"] * 10)
    assert easy.count("device") >= 8 and hard.count("device") <= 2, (easy, hard)

    assert ask("private") == ["device"] and "private" not in str(remote.bodies)

    remote.script = [(401, {"error": {"message": "no such key"}})]
    assert ask(*["hard"] * 3) == ["device"] * 3 and not remote.script
print("hybrid: easy questions stay on the device, and hard ones go out")
