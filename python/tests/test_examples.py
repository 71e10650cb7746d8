"""The examples that call OpenAI, against a stand-in for its server."""

import json
import os
import re
import subprocess
import sys

import pytest
from support import KEY, PATIENCE, ROOT


@pytest.fixture
def run(provider, tmp_path):
    def run(example, *arguments, input=""):
        environment = os.environ | {"OPENAI_BASE_URL": f"{provider.url}/v1", "OPENAI_API_KEY": KEY}
        command = [sys.executable, ROOT / "examples/python" / example, *arguments]
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 8 * PATIENCE}
        done = subprocess.run(command, input=input, cwd=tmp_path, env=environment, **options)
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_a_script_with_a_test_keeps_its_answers_and_shows_its_saving(provider, run):
    def read(receipt, is_careless=False):
        items = re.findall(r"(\d) x \w+ at (\d+\.\d+)", receipt)
        lines = [round(int(count) * float(price), 2) for count, price in items]
        return json.dumps({"lines": lines[is_careless:], "total": round(sum(lines), 2)})

    def chat(body):
        receipt = body["messages"][-1]["content"]
        return read(receipt, body["model"] == "gpt-4o-mini" and "5:" in receipt)

    provider.chat = chat
    receipts = (ROOT / "examples/tasks/receipts.txt").read_text(encoding="utf-8")
    done = run("cut_costs.py", input=receipts)
    assert done.stdout.splitlines() == [read(receipt) for receipt in receipts.splitlines()]
    large = sum(body["model"] == "gpt-4o" for body in provider.bodies)
    paid = large * 450 + (len(provider.bodies) - large) * 27
    reported = float(re.search(r"saving +([\d.]+)%", done.stderr)[1])
    assert 50 < reported == pytest.approx(100 * (1 - paid / (40 * 450)), abs=0.1)
    assert "40 tasks" in run("cut_costs.py").stderr


def test_a_new_species_meets_the_papers_five_under_both_policies(provider, run, tmp_path):
    provider.chat = lambda body: "Paris"
    tasks = [{"type": "capital", "text": f"Question {number}?", "expected": "Paris"} for number in range(4)]
    (tmp_path / "tasks.json").write_text(json.dumps(tasks))
    printed = run("new_species.py", "tasks.json").stdout
    for row in (
        "paper",
        "adaptive",
        "debate:mini",
        "aco:mini",
        "abc:mini",
        "fa:mini",
        "sso:mini",
        "dbo:mini",
    ):
        assert re.search(rf"^{row} +1\.000", printed, re.MULTILINE), printed
    assert len(re.findall(r"gave debate \d+% of", printed)) == 2
    assert len(provider.bodies) == 4 * 29
    assert (run("new_species.py", "tasks.json").stdout, len(provider.bodies)) == (printed, 4 * 29)
