"""Colonies in a fleet, on a real Valkey."""

import asyncio
import multiprocessing
import signal
import subprocess
import sys
import time

import pytest
from support import valkey_in

from holobiont import Colony, HolobiontError


def answer(request):
    return "ok"


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def valkey(tmp_path):
    with valkey_in(tmp_path) as server:
        yield server


def test_replicas_share_what_feedback_teaches(valkey):
    with Colony({"m": answer}, state=valkey.url) as first, Colony({"m": answer}, state=valkey.url) as second:
        assert second.feedback(first.run("q").id, 0.25)
        eventually(lambda: first.report().quality == 0.25)
        assert second.status().fleet.connected
    with Colony({"m": answer}, state=valkey.url) as later:
        eventually(lambda: later.status().fossil_count == 1)


def test_a_script_that_never_closes_its_colony_hands_in_what_it_did(valkey):
    script = """import sys, holobiont
holobiont.Colony({"m": lambda _: "ok"}, state=sys.argv[1]).run("q", expected="ok")"""
    subprocess.run([sys.executable, "-c", script, valkey.url], check=True)
    with Colony({"m": answer}, state=valkey.url) as colony:
        assert colony.status().fossil_count == 1


def work(colony, ids):
    ids.put([result.id for result in (colony.run("q") for _ in range(5)) if result.answer])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_keep_to_one_budget_and_hand_in_all_when_they_end(valkey):
    context = multiprocessing.get_context("fork")
    with Colony({"m": answer}, state=valkey.url, budget={"calls": 12}) as colony:
        ids = context.Queue()
        workers = [context.Process(target=work, args=(colony, ids)) for _ in range(3)]
        for worker in workers:
            worker.start()
        answered = {id for _ in workers for id in ids.get(timeout=60)}
        for worker in workers:
            worker.join()
        assert len(answered) == 12
        assert all(colony.feedback(id, 1.0) for id in answered)
        eventually(lambda: (colony.status().spent.calls, colony.status().fossil_count) == (12, 12))


def test_an_event_loop_never_waits_for_the_store(valkey):
    async def main():
        valkey.send_signal(signal.SIGSTOP)
        colony = Colony({"m": answer}, state=valkey.url)
        first = asyncio.ensure_future(colony.arun("q"))
        await asyncio.sleep(0.05)
        assert not first.done()
        valkey.send_signal(signal.SIGCONT)
        await first

        valkey.send_signal(signal.SIGSTOP)
        stored = asyncio.ensure_future(colony.afeedback(first.result().id, 1.0))
        assert colony.feedback((await colony.arun("q")).id, 1.0)
        await asyncio.sleep(0.05)
        assert not stored.done()
        valkey.send_signal(signal.SIGCONT)
        assert await stored
        await colony.aclose()

    asyncio.run(main())


def test_a_wrong_password_is_an_error_that_does_not_show_it(valkey):
    with pytest.raises(HolobiontError, match="WRONGPASS") as refusal:
        Colony({"m": answer}, state=valkey.url.replace("SECRET", "SECRET2"))
    assert "SECRET" not in str(refusal.value)


def test_feedback_can_be_held_to_an_account():
    colony = Colony({"m": answer}, accounts={"ana": {"calls": 1}})
    result = colony.run("q", account="ana")
    assert colony.run("q", account="ana").stopped.code == "budget_exhausted"
    with pytest.raises(HolobiontError, match="unknown"):
        colony.feedback(result.id, 1.0, account="bo")
    assert colony.feedback(result.id, 1.0, account="ana")
    assert colony.status().accounts["ana"].spent.calls == 1
