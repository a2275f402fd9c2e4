#!/usr/bin/env python3
"""Checks DXIR on a card, times it beside JAX and PyTorch, and prints one table.

It runs from the bundle that `./dev gpu-check` builds. Each part is a process of its own with a time
limit, so one failure hides nothing else, and all ends within five minutes.
"""

import argparse
import contextlib
import gzip
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent
SANITIZERS = ["memcheck", "racecheck", "initcheck", "synccheck"]
PEERS = {"JAX": ("jax", "peer_jax.py"), "PyTorch": ("torch", "peer_pytorch.py")}
# The seconds from the start by which the checks, DXIR's timings and each peer's must end.
DEADLINES = {"checks": 95, "examples": 150, "JAX": 205, "PyTorch": 290}


@dataclass
class Outcome:
    name: str
    passed: bool
    text: str

    def finding(self) -> str | None:
        """The message of the first panic, or of a sanitizer's first report."""
        pattern = r"panicked at .*\n(.*)|^=+ (?!COMPUTE-SANITIZER|.*SUMMARY)(\w.*)"
        found = re.search(pattern, self.text, re.MULTILINE)
        return (found[1] or found[2] or "a panic")[:200] if found else None

    def reason(self) -> str:
        """The line of the output that says most."""
        return self.finding() or self.text.strip().rpartition("\n")[2][:200] or "no output"


@dataclass
class Row:
    part: str
    verdict: str
    details: str


@dataclass
class Example:
    name: str
    unit: str
    arguments: list[str]
    # Those for a sanitizer.
    small: list[str]


class Check:
    def __init__(self, logs: Path, scratch: Path, mock: Path | None, has_peers: bool) -> None:
        self.peers = PEERS if has_peers else {}
        self.logs, self.scratch, self.start = logs, scratch, time.monotonic()
        self.is_rehearsal = mock is not None
        data = Path(os.environ.get("FASHION_MNIST", BUNDLE / "data"))
        few = first_images(data, scratch / "few", 256)
        steps, throws, epochs = ("20", "2000", "2") if mock else ("600", "1000000", "5")
        self.shared = {"STEPS": steps, "THROWS": throws, "EPOCHS": epochs}
        self.shared |= {"FASHION_MNIST": str(few if mock else data)}
        self.shared |= {"REHEARSAL": "1"} if mock else {}
        self.ours = {"DXIR_TEST_CARD": "1"} | ({"LD_PRELOAD": str(mock)} if mock else cublas())
        fashion = ["--gpu", "--data", str(few), "--epochs", "1"]
        self.examples = [
            Example("gpu_training", f"{steps} steps", ["--steps", steps], ["--steps", "8"]),
            Example("fashion_mnist", "an epoch", ["--gpu", "--epochs", epochs], fashion),
            Example(
                "free_throws", f"{throws} gradients", ["--throws", throws], ["--throws", "999"]
            ),
        ]

    def run(
        self, name: str, command: Sequence[str | Path], stage: str, env: Mapping[str, str]
    ) -> Outcome:
        """Runs a command until the deadline of a stage, and adds its output to the stage's log."""
        left = self.start + DEADLINES[stage] * (20 if self.is_rehearsal else 1) - time.monotonic()
        # One example that hangs must leave time for the others.
        limit = min(left, 25) if stage == "examples" and not self.is_rehearsal else left
        passed, note = False, ""
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            try:
                child = subprocess.Popen(
                    command,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    cwd=tempfile.mkdtemp(dir=self.scratch),
                    env={**os.environ, **self.shared, **env},
                    start_new_session=True,
                )
                try:
                    passed = child.wait(max(limit, 0)) == 0
                finally:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(child.pid, signal.SIGKILL)
            except subprocess.TimeoutExpired:
                note = f"\nstopped after {max(limit, 0):.0f} s"
            except OSError as error:
                note = str(error)
            output.seek(0)
            text = output.read() + note
        with (self.logs / f"{stage}.log").open("a") as log:
            log.write(f"==> {name}\n{text}\n")
        return Outcome(name, passed, text)

    def tests(self) -> list[Row]:
        """A kernel's fault ends its process's use of the card, so each test has its own."""
        binary = BUNDLE / "bin/tests"
        listed = self.run("the list of tests", [binary, "--list"], "checks", {})
        names = re.findall(r"^(\S+): test$", listed.text, re.MULTILINE)
        # Those are about the settings of the mock.
        names = [name for name in names if not name.startswith("machines::")]

        def test(name: str) -> Outcome:
            return self.run(name, [binary, "--exact", name], "checks", self.ours)

        with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 2)) as pool:
            failed = [it for it in pool.map(test, names) if not it.passed]
        count = f"{len(names) - len(failed)} of {len(names)} tests" if names else listed.reason()
        summary = Row("kernels against the CPU", verdict(bool(names) and not failed), count)
        alike: dict[str, list[str]] = {}
        for outcome in failed:
            alike.setdefault(outcome.reason(), []).append(outcome.name)
        rows = [summary]
        for reason, (first, *others) in alike.items():
            more = f" and {len(others)} more" if others else ""
            rows.append(Row("", "FAILED", f"{first}{more}: {reason}"))
        return rows

    def sanitize(self, tool: str) -> Row:
        part, path = f"compute-sanitizer {tool}", os.environ["PATH"] + ":/usr/local/cuda/bin"
        if self.is_rehearsal or not (program := shutil.which("compute-sanitizer", path=path)):
            return Row(part, "not run", "it needs a card" if self.is_rehearsal else "not installed")
        # Each array is then an allocation of its own, and each kernel is ours.
        env = self.ours | {"DXIR_GPU_REUSE": "0", "DXIR_CUBLAS": "0"}
        # One test runs out of memory on purpose.
        options = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
        commands = {"tests": ["--skip", "long_loop"]} | {it.name: it.small for it in self.examples}

        def run(name: str) -> Outcome:
            command = [program, *options, str(BUNDLE / "bin" / name), *commands[name]]
            return self.run(f"{tool} {name}", command, "checks", env)

        with ThreadPoolExecutor(2) as pool:
            outcomes = list(pool.map(run, commands))
        if all("Device not supported" in it.text for it in outcomes):
            return Row(part, "not run", "it does not support this device")
        failed = [it for it in outcomes if not it.passed]
        is_slow = failed and all(it.reason().startswith("stopped after") for it in failed)
        reasons = [f"{it.name.removeprefix(tool)[1:]}: {it.reason()}" for it in failed]
        details = "; ".join(reasons) or ", ".join(commands)
        return Row(part, "cut short" if is_slow else verdict(not failed), details)

    def time_example(self, example: Example, env: dict[str, str]) -> tuple[float | None, Row]:
        command = [str(BUNDLE / "bin" / example.name), *example.arguments]
        outcome = self.run(example.name, command, "examples", self.ours | env)
        part = f"{example.name}, {example.unit}"
        times = [float(it) for it in re.findall(r" in ([\d.]+) ms", outcome.text)]
        if not (outcome.passed and times and "Running on the" in outcome.text):
            no_gpu = re.search("There is no GPU.*", outcome.text)
            return None, Row(part, "FAILED", no_gpu[0] if no_gpu else outcome.reason())
        remarks = re.findall(r"accuracy [\d.]+%", outcome.text)
        return min(times), Row(part, "ok", ", ".join([f"DXIR {min(times):.4g} ms", *remarks]))

    def timings(self) -> list[Row]:
        ours = [self.time_example(example, {}) for example in self.examples]
        plain = []
        for example, switch in zip(self.examples, ["DXIR_GPU_GRAPHS", "DXIR_CUBLAS"], strict=False):
            _, row = self.time_example(example, {switch: "0"})
            plain.append(Row(f"{example.name}, {switch}=0", row.verdict, row.details))
        rows: list[Row] = []
        lines: list[list[str]] = []
        for peer, (module, script) in self.peers.items():
            if not importlib.util.find_spec(module):
                rows.append(Row(peer, "not run", f"{sys.executable} does not have it"))
                continue
            outcome = self.run(peer, [sys.executable, BUNDLE / script], peer, {})
            lines += [[peer, *line.split("\t")] for line in outcome.text.splitlines()]
            version = "".join(re.findall(r"^version\t(.*)", outcome.text, re.MULTILINE))
            ending = "" if outcome.passed else f": {outcome.reason()}"
            rows.append(Row(peer, "ran" if outcome.passed else "cut short", version + ending))
        for example, (own, row) in zip(self.examples, ours, strict=True):
            rows += [row, *self.peer_rows(example.name, own, lines)]
        return rows + plain

    def peer_rows(self, case: str, own: float | None, lines: list[list[str]]) -> list[Row]:
        rows = []
        for line in lines:
            match line:
                case [peer, "result", name, way, taken, remark] if name == case:
                    ratio = f"{float(taken) / own:.2f}x" if own and not self.is_rehearsal else ""
                    rows.append(Row(f"  {peer}, {way}", ratio, f"{float(taken):.4g} ms, {remark}"))
                case [peer, "failed", name, way, reason] if name == case:
                    rows.append(Row(f"  {peer}, {way}", "no result", reason))
        return rows

    def all(self) -> list[Row]:
        query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
        card = self.run("nvidia-smi", query, "checks", {})
        machine = Row("card and driver", "", card.reason() if card.passed else "no nvidia-smi runs")
        with ThreadPoolExecutor() as pool:
            # A first import is slow on a fresh machine, so it happens while nothing is timed.
            for module, _ in self.peers.values():
                command = [sys.executable, "-c", f"import {module}"]
                pool.submit(self.run, command[-1], command, "checks", {})
            tests, sanitized = pool.submit(self.tests), pool.map(self.sanitize, SANITIZERS)
        library = (os.environ | self.ours).get("DXIR_CUBLAS", "any that is on the library path")
        return [machine, Row("cuBLAS", "", library), *tests.result(), *sanitized, *self.timings()]


def verdict(passed: bool) -> str:
    return "ok" if passed else "FAILED"


def cublas() -> dict[str, str]:
    """Names the cuBLAS that came with PyTorch or JAX, which is on no path of the loader."""
    found = [it for folder in sys.path for it in Path(folder).glob("nvidia/*/lib/libcublas.so.1?")]
    return {"DXIR_CUBLAS": str(found[0])} if found and "DXIR_CUBLAS" not in os.environ else {}


def first_images(source: Path, folder: Path, count: int) -> Path:
    """Writes a data set of only so many images."""
    folder.mkdir()
    for path in source.glob("*-ubyte.gz"):
        header, size = (16, 784) if "images" in path.name else (8, 1)
        with gzip.open(path) as file:
            data = file.read(header + count * size)
        (folder / path.name).write_bytes(
            gzip.compress(data[:4] + count.to_bytes(4, "big") + data[8:])
        )
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, default=BUNDLE / "logs", help="where all output goes")
    parser.add_argument("--mock", type=Path, help="rehearse with this mock driver, at small sizes")
    parser.add_argument("--no-peers", action="store_true", help="leave out JAX and PyTorch")
    options = parser.parse_args()
    options.logs.mkdir(parents=True, exist_ok=True)
    for stage in DEADLINES:
        (options.logs / f"{stage}.log").write_text("")
    with tempfile.TemporaryDirectory() as scratch:
        mock = options.mock and options.mock.resolve()
        check = Check(options.logs, Path(scratch), mock, not options.no_peers)
        rows = check.all()

    width = max(len(row.part) for row in rows)
    lines = [f"{row.part:{width}}  {row.verdict:9}  {row.details}" for row in rows]
    lines.append(
        "A ratio is the peer's time over DXIR's: above 1, DXIR is faster. All is true f32."
    )
    if check.is_rehearsal:
        lines[-1] = (
            "A REHEARSAL: DXIR ran on a mock and the peers on the CPU. The times mean nothing."
        )
    lines.append(f"{time.monotonic() - check.start:.0f} s in all. The logs are in {options.logs}.")
    (options.logs / "table.txt").write_text("\n".join(lines) + "\n")
    print("\n".join(lines))
    return int(any(row.verdict == "FAILED" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
