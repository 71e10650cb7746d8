"""Threads, event loops, streams and cancellation."""

import asyncio
import contextvars
import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from support import PATIENCE, eventually, prompt, run_script, say

import holobiont
from holobiont import Colony, Model, Reply

USER = contextvars.ContextVar("user")


@pytest.fixture(params=["in memory", "stored"])
def make(request, tmp_path):
    state = tmp_path / "state.db" if request.param == "stored" else None
    return lambda model, **settings: Colony({"m": model}, state=state, **settings)


@pytest.fixture(params=["run", "arun"])
def run(request):
    if request.param == "run":
        return lambda colony, *text, **options: colony.run(*text, **options)
    return lambda colony, *text, **options: asyncio.run(colony.arun(*text, **options))


async def echo(request):
    await asyncio.sleep(0)
    return prompt(request)


def test_the_sync_calls_of_a_stage_run_side_by_side(make, run):
    together, count = threading.Barrier(3, timeout=PATIENCE), itertools.count()

    def model(request):
        if (number := next(count)) < 6:
            together.wait()
        return f"draft {number}"

    assert run(make(model), "Go", species="sso").answer == "draft 6"


def test_the_async_calls_of_a_stage_run_side_by_side(make, run):
    arrived = []

    async def model(request):
        arrived.append(asyncio.current_task())
        number = len(arrived)
        while len(arrived) < 3:
            await asyncio.sleep(0.001)
        return f"draft {number}"

    assert run(make(model), "Go", species="sso", budget={"deadline_ms": 1000 * PATIENCE}).answer == "draft 7"
    assert len(set(arrived)) == 7


async def pieces(request):
    yield "o"
    yield "k"
    yield Reply(input_tokens=3, output_tokens=2)


def sync_pieces(request):
    yield from "ok"
    return Reply(input_tokens=3, output_tokens=2)


class Client:
    async def __call__(self, request):
        return sync_pieces(request)


@pytest.mark.parametrize("model", [pieces, sync_pieces, Client(), lambda r: pieces(r), lambda r: Client()(r)])
def test_every_kind_of_callback_runs_and_streams(model, make, run):
    async def read():
        async with colony.astream("Go") as stream:
            return [piece async for piece in stream], stream.result.output_tokens

    colony = make(model)
    assert run(colony, "Go").answer == "ok"
    stream = colony.stream("Go")
    assert (list(stream), stream.result.output_tokens) == asyncio.run(read()) == (["o", "k"], 2)


def test_a_piece_arrives_before_the_reply_ends(make):
    heard = threading.Event()

    def model(request):
        yield "first"
        assert heard.wait(PATIENCE)
        yield "second"

    stream = make(model).stream("Go")
    assert next(stream) == "first"
    heard.set()
    assert list(stream) == ["second"]
    assert list(make(say("whole")).stream("Go")) == ["whole"]


def test_leaving_a_stream_closes_its_generator(make):
    closed = threading.Event()

    def endless(request):
        try:
            while not closed.wait(0.001):
                yield "more "
        finally:
            closed.set()

    colony = make(endless)
    for _ in colony.stream("Go"):
        break
    assert closed.wait(PATIENCE)
    assert colony.status().running == 0


async def stall(request):
    yield "first"
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("settings", "options", "code"),
    [
        ({}, {"budget": {"deadline_ms": 100}}, "deadline_passed"),
        ({"budget": {"tokens": 1}}, {}, "budget_exhausted"),
        ({}, {"budget": {"tokens": 1}}, "task_cap_reached"),
    ],
)
def test_a_stream_that_a_cap_cuts_raises(settings, options, code, make):
    async def read():
        return [piece async for piece in colony.astream("Go", **options)]

    colony = make(stall, **settings)
    for reader in (lambda: list(colony.stream("Go", **options)), lambda: asyncio.run(read())):
        with pytest.raises(holobiont.CapError) as caught:
            reader()
        assert caught.value.code == caught.value.result.stopped.code == code


def test_a_stream_that_is_cancelled_from_elsewhere_raises(make):
    colony = make(stall)
    stream = colony.stream("Go")
    assert next(stream) == "first"
    colony.cancel_all()
    with pytest.raises(holobiont.CancelledError):
        next(stream)


def test_a_closed_stream_has_its_ending_at_once(make):
    stream = make(stall).stream("Go")
    assert next(stream) == "first"
    stream.close()
    assert (stream.result.answer, stream.result.stopped.code) == ("first", "cancelled")


def test_close_names_aclose_where_it_cannot_wait_and_cancels_nothing(make):
    async def model(request):
        await go.wait()
        return "ok"

    async def start():
        stream = colony.astream("Go")
        with pytest.raises(RuntimeError, match=r"would block.*aclose"):
            colony.close()
        return stream

    colony, go, loop = make(model), asyncio.Event(), asyncio.new_event_loop()
    stream = loop.run_until_complete(start())
    with pytest.raises(RuntimeError, match=r"has stopped.*aclose"):
        colony.close()
    go.set()
    loop.run_until_complete(colony.aclose())
    loop.close()
    assert (stream.result.answer, stream.result.stopped) == ("ok", None)


def test_close_on_a_loop_waits_for_sync_callbacks(make):
    async def main():
        with make(lambda request: threading.Event().wait(0.05) or "ok") as colony:
            stream = colony.astream("Go")
        return stream.result.answer

    assert asyncio.run(main()) == "ok"


def test_an_endless_reply_is_cut_off(make, run):
    async def endless(request):
        while True:
            yield "x" * 100_000

    with pytest.raises(holobiont.HolobiontError) as caught:
        run(make(endless), "Go").raise_if_stopped()
    assert caught.value.code == "limit_exceeded"


@pytest.mark.parametrize("is_async", [False, True])
def test_each_callback_has_its_own_copy_of_the_callers_context(is_async, make, run):
    def model(request):
        seen.append(USER.get())
        USER.set("changed")
        return str(len(seen))

    async def amodel(request):
        return model(request)

    seen = []
    USER.set("ana")
    result = run(
        make(amodel if is_async else model), "Go", species="sso", check=lambda *_: USER.get() == "ana"
    )
    assert (seen, result.quality, USER.get()) == (["ana"] * 7, 1, "ana")


def test_time_outs_and_cancel_scopes_inside_a_callback_touch_only_it(run):
    async def model(request):
        with anyio.move_on_after(0.001) as scope:
            await anyio.sleep_forever()
        async with anyio.create_task_group() as group:
            group.start_soon(anyio.sleep_forever)
            group.cancel_scope.cancel()
        if sys.version_info >= (3, 11):
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.001):
                    await asyncio.Event().wait()
        return str(scope.cancelled_caught)

    assert run(Colony({"m": model}), "Go", species="sso").answer == "True"


def test_a_callback_has_a_task_of_its_own_and_may_share_a_future():
    async def model(request):
        tasks.append(asyncio.current_task())
        return await shared if prompt(request) == "wait" else f"draft {len(tasks)}"

    async def main():
        nonlocal shared
        shared, colony = asyncio.get_running_loop().create_future(), Colony({"m": model})
        await colony.arun("at once", species="sso")
        assert len({*tasks, asyncio.current_task()}) == 8
        tasks[-1].cancel()
        asyncio.get_running_loop().call_later(0.01, shared.set_result, "shared")
        results = await asyncio.gather(colony.arun("wait"), colony.arun("wait"))
        assert [result.answer for result in results] == ["shared"] * 2

        shared = asyncio.create_task(asyncio.Event().wait())
        await colony.astream("wait").aclose()
        await asyncio.wait([shared], timeout=PATIENCE)
        assert shared.cancelled()

    tasks, shared = [], None
    asyncio.run(main())


def test_a_callers_cancel_scope_reaches_the_callback(make):
    ended = []

    async def hang(request):
        try:
            scope.cancel()
            await asyncio.Event().wait()
        finally:
            ended.append(request)

    async def main():
        nonlocal scope
        with anyio.CancelScope() as scope:
            await colony.arun("Go")
        assert scope.cancelled_caught
        assert colony.status().calls_in_flight == 0
        await asyncio.sleep(0.01)
        assert ended

    scope, colony = None, make(hang)
    asyncio.run(main())


def test_a_call_that_outlasts_its_time_out_is_cancelled_and_tried_again(make, run):
    attempts = itertools.count()

    async def model(request):
        if next(attempts) == 0:
            await asyncio.Event().wait()
        return "ok"

    result = run(make(Model(model, timeout_ms=300)), "Go")
    assert (result.answer, result.call_log[0].failure) == ("ok", "timeout")


def test_many_threads_and_loops_share_a_colony(make):
    loops = {}

    async def model(request):
        loops[prompt(request)] = asyncio.get_running_loop()
        return await echo(request)

    async def on_a_loop(texts):
        results = await asyncio.gather(*(colony.arun(text) for text in texts))
        assert {loops[text] for text in texts} == {asyncio.get_running_loop()}
        return results

    def worker(number):
        texts = [f"{number} {task}" for task in range(25)]
        results = asyncio.run(on_a_loop(texts)) if number % 2 else [colony.run(text) for text in texts]
        return [result.answer for result in results] == texts

    colony = make(Model(model, concurrency=3))
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(worker, range(8)))
    assert colony.status().spent.calls == 200


def test_a_long_queue_of_instant_calls_does_not_nest():
    async def model(request):
        if prompt(request) == "0":
            await asyncio.sleep(0.01)
        return "ok"

    async def main():
        colony = Colony({"m": Model(model, concurrency=1)})
        return await asyncio.gather(*(colony.arun(str(number)) for number in range(3000)))

    assert {result.answer for result in asyncio.run(main())} == {"ok"}


def test_run_works_inside_a_running_loop_and_inside_callbacks(make):
    async def model(request):
        depth = int(prompt(request))
        if depth == 0:
            return "bottom"
        inner = colony.run(str(depth - 1)) if depth % 2 else await colony.arun(str(depth - 1))
        return inner.answer

    async def notebook_cell():
        return colony.run("5").answer, (await colony.arun("5")).answer

    colony = make(model)
    assert asyncio.run(notebook_cell()) == ("bottom", "bottom")


def test_the_answer_need_not_wait_for_its_judges(make):
    go = threading.Event()

    def model(request):
        return '{"score": 10}' if request.role == "judge" and go.wait(PATIENCE) else "An answer."

    with make(model, judges={"models": ["m"], "audit": False}) as colony:
        result = colony.run("Go", wait=False)
        assert (result.answer, result.quality, colony.status().running) == ("An answer.", None, 1)
        go.set()
    assert colony.report().quality == 1


def test_cancel_all_ends_the_tasks_of_other_threads(make):
    colony = make(lambda request: threading.Event().wait())
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(colony.run, "Go")
        eventually(lambda: colony.status().calls_in_flight)
        colony.cancel_all()
        assert isinstance(waiting.exception(), holobiont.CancelledError)
        assert waiting.exception().result.calls == 1


def test_an_exit_in_a_callback_reaches_the_caller(make, run):
    colony = make(lambda request: sys.exit(3))
    with pytest.raises(SystemExit):
        run(colony, "Go")
    eventually(lambda: colony.status().running == 0)


@pytest.mark.parametrize("call", ["colony.run(**task)", "asyncio.run(colony.arun(**task))"])
def test_ctrl_c_cancels_keeps_the_state_and_lets_the_process_end(call, tmp_path):
    source = f"""
        import asyncio, itertools, os, signal, sys, time
        from holobiont import Colony

        calls = itertools.count()
        def model(request):
            if (number := next(calls)) == 6:
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(3600)
            return f"draft {{number}}"

        signal.signal(signal.SIGINT, signal.default_int_handler)
        colony, task = Colony({{"m": model}}, state=sys.argv[1]), dict(text="Go", species="sso", key="job")
        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(source, tmp_path / "state.db") == "interrupted\n"
    seen = []
    colony = Colony({"m": lambda request: seen.append(request) or "merged"}, state=tmp_path / "state.db")
    assert (colony.status().spent.calls, colony.status().reserved.calls) == (7, 0)
    assert (colony.run("Go", species="sso", key="job").answer, len(seen)) == ("merged", 1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_keeps_what_was_learned_under_its_own_ids():
    source = """
        import multiprocessing
        from holobiont import Colony, Router

        colony, router = Colony({"m": lambda request: str(request.seed)}), Router(["a", "b"])
        first = colony.run("Go")

        def child(_):
            result = colony.run("Go")
            return result.id, result.answer, router.choose().id, colony.feedback(first.id, 1.0)

        with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=1) as pool:
            print([len(set(column)) for column in zip(*pool.map(child, range(3), 1), child(None))])
    """
    assert run_script(source) == "[4, 4, 4, 1]\n"
