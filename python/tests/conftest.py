import json
import os
import subprocess

import pytest
from support import ROOT, Provider


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture(scope="session")
def llama():
    """A real llama-server with SmolLM2-135M: its `url` and `key`."""
    command = "cargo run -q -p holobiont-local --features test-support --example llama_server"
    command = os.environ.get("HOLOBIONT_LLAMA_SERVER", command)
    with subprocess.Popen(command.split(), cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield json.loads(server.stdout.readline())
