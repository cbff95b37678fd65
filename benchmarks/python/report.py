"""Times contenders as benchmarks/harness does, and writes results in its format."""

import json
import re
import statistics
import time
import timeit
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

# Does the work that many times, and returns the seconds that this took.
Sampler = Callable[[int], float]

SAMPLES = 15
SAMPLE_SECONDS = 0.005


def sampler(statement: str, names: dict[str, Any]) -> Sampler:
    """A statement is timed in a plain loop, with no function around it."""
    return timeit.Timer(statement, globals=names).timeit


def settle() -> None:
    """Thread pools spin for a while after a job, on the cores that the next contender needs."""
    for _ in range(250):
        before = time.process_time()
        time.sleep(0.002)
        if time.process_time() - before < 0.0005:
            return


def interleaved_medians(samplers: Mapping[str, Sampler]) -> dict[str, float]:
    """Nanoseconds for each repeat."""
    repeats = {}
    for name, sample in samplers.items():
        sample(1)
        count = 1
        while sample(count) < SAMPLE_SECONDS / 2:
            count *= 2
        repeats[name] = count
    times: dict[str, list[float]] = {name: [] for name in samplers}
    for _ in range(SAMPLES):
        for name, sample in samplers.items():
            settle()
            sample(1)  # a short job finds its threads awake and its data cached, as in a loop
            times[name].append(sample(repeats[name]) / repeats[name] * 1e9)
    return {name: statistics.median(it) for name, it in times.items()}


class Section:
    def __init__(self, name: str, machine: str, pattern: str) -> None:
        self.name, self.machine, self.pattern = name, machine, pattern
        self.results: list[dict[str, Any]] = []

    def wants(self, job: str, case: str) -> bool:
        return re.search(self.pattern, f"{self.name} {job} {case}") is not None

    def add(self, job: str, case: str, value: float, peers: Mapping[str, float], budget: float = 0) -> None:
        comparisons = [{"name": name, "value": it, "goal": 0, "is_roof": False} for name, it in peers.items()]
        comparisons += [{"name": "budget", "value": budget, "goal": 1, "is_roof": True}] if budget else []
        row = {"job": job, "input": case, "value": value, "unit": "ns", "comparisons": comparisons}
        self.results.append(row | {"traffic": 0, "error": "", "notes": []})

    def append_to(self, file: Path) -> None:
        if not self.results:
            return
        sections = json.loads(file.read_text())["sections"] if file.exists() else []
        sections.append(
            {"name": self.name, "machine": self.machine, "is_sweep": False, "results": self.results, "out_of_time": []}
        )
        file.write_text(json.dumps({"sections": sections}, indent=1))
