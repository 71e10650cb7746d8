"""Builds and starts what is timed.

A runner is a process that answers each line on its standard input with one of its own:

    open PATH      prepares the job in that file, and names the actions that it offers on it, if any
    ACTION COUNT   does that so many times, and gives its CPU clock before and after, the model's calls,
                   the bytes of their prompts, and the number of results
"""

import os
import shutil
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).absolute() / "release"
BUILT = RELEASE / "speed-runners"
PYTHON = BUILT / "venv/bin/python"
COMMAND = RELEASE / "holobiont"
PEER_PACKAGES = ["langgraph==1.3.6", "agno==3.1.10", "vowpalwabbit==9.11.9"]
# Several peers report home by default.
ENVIRONMENT = os.environ | {
    "AGNO_TELEMETRY": "false",
    "LANGSMITH_TRACING": "false",
    "DO_NOT_TRACK": "1",
    "PYTHONPATH": str(BUILT),
    # Without compiled modules, Python's start-up is mostly the compiling of its own library.
    "PYTHONDONTWRITEBYTECODE": "",
}


class Timing(NamedTuple):
    start: float
    end: float
    calls: float
    read: float
    results: float


@dataclass
class Runner:
    name: str
    # The interface that it is, or that it is a peer of.
    column: str
    command: list[str | Path]
    process: subprocess.Popen[str] | None = None

    def open(self, job: Path) -> list[str]:
        return self.ask(f"open {job}")

    def do(self, action: str, count: int) -> Timing:
        return Timing(*map(float, self.ask(f"{action} {count}")))

    def ask(self, order: str) -> list[str]:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = self.process or subprocess.Popen(self.command, text=True, env=ENVIRONMENT, **pipes)
        print(order, file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            return answer.split()
        raise SystemExit(f"the runner for {self.name} ended on `{order}`")

    def megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) / 1024

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


def runners() -> list[Runner]:
    rust, c, node = [RELEASE / "speed"], [BUILT / "runner"], ["node", HERE / "runner.mjs"]
    python, peer = [PYTHON, HERE / "runner.py"], [PYTHON, HERE / "peers.py"]
    of_python = ["Vowpal Wabbit", "Vowpal Wabbit, lines ready made", "Vowpal Wabbit, words only", "FTS5"]
    interfaces = {
        "Rust": [*rust, "blocking"],
        "Rust async": [*rust, "async"],
        "C": [*c, "holobiont"],
        "Python": [*python, "sync"],
        "Python async": [*python, "async"],
        "Node": [*node, "node"],
        "WASM": [*node, "wasm"],
    }
    return [
        *(Runner(name, name, command) for name, command in interfaces.items()),
        Runner("Rust alone", "Rust", [*rust, "floor"]),
        Runner("C alone", "C", [*c, "floor"]),
        Runner("Python alone", "Python", [*python, "floor"]),
        Runner("asyncio.gather", "Python async", [*python, "gather"]),
        Runner("Promise.all", "Node", [*node, "floor"]),
        *(Runner(name, "Python async", [*peer, name]) for name in ["LangGraph", "Agno"]),
        Runner("Vercel AI SDK", "Node", [*node, "vercel"]),
        *(Runner(name, "Python", [*peer, name]) for name in of_python),
    ]


def run(*command: str | Path) -> None:
    subprocess.run(command, cwd=ROOT, check=True, stdout=sys.stderr)


def library(crate: str) -> Path:
    return RELEASE / f"libholobiont_{crate}.{'dylib' if sys.platform == 'darwin' else 'so'}"


def replace(source: Path, target: Path) -> None:
    """A running process may have the old one mapped, so it is not written into."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy(source, target)


def install(python: Path, packages: list[str]) -> None:
    if not python.exists():
        venv.create(python.parents[1], with_pip=True, symlinks=True)
    run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *packages)


def serve(is_built: bool) -> None:
    """A short form of the server's own benchmark. Its peers are many packages, kept apart from the others."""
    if not (shutil.which("nginx") and shutil.which("wrk")):
        return print("\nThe server was not timed: that needs `nginx` and `wrk`.")
    python = BUILT / "gateways/bin/python"
    if not (is_built and python.exists()):
        install(python, ["litellm[proxy]", "tensorzero"])
    brief = ["--rounds=1", "--seconds=1", "--streams=0"]
    subprocess.run([python, HERE.with_name("serve.py"), "--binary", COMMAND, *brief], check=True)


def build(with_wasm: bool) -> None:
    """One call to cargo makes all that is native, so that the core is compiled once."""
    crates = [f"--package=holobiont{suffix}" for suffix in ["", "-bench", "-c", "-node", "-python"]]
    targets = ["--features=holobiont-bench/native", "--lib", "--bin=holobiont", "--bin=speed"]
    run("cargo", "build", "--release", *crates, *targets)
    assemble(with_wasm)


def assemble(with_wasm: bool) -> None:
    shutil.rmtree(BUILT / "holobiont", ignore_errors=True)
    shutil.copytree(ROOT / "python/holobiont", BUILT / "holobiont", ignore=shutil.ignore_patterns("*.so"))
    replace(library("python"), BUILT / "holobiont/_native.abi3.so")
    install(PYTHON, PEER_PACKAGES)
    run(PYTHON, "-m", "compileall", "-q", BUILT / "holobiont")

    replace(library("c"), installed := BUILT / library("c").name.replace("_c.", "."))
    linked = [installed, f"-Wl,-rpath,{BUILT}"]
    run("cc", "-O2", "-Ibindings/c/include", HERE / "runner.c", *linked, "-o", BUILT / "runner")

    if not (ROOT / "node_modules").exists():
        run("npm", "ci", "--ignore-scripts")
    platform = subprocess.check_output(["node", "-p", "`${process.platform}-${process.arch}`"], text=True)
    replace(library("node"), ROOT / f"node/dist/holobiont.{platform.strip()}.node")
    run("node", "node/scripts/build.mjs", *["wasm", "full"] * with_wasm, "scripts")
