"""The data model of the JSON files that harness/Results.cc writes."""

import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

PTL = "PTL"

Environment = dict[str, str]


class ReportError(Exception):
    """An invalid input, with a message for the user."""


def is_baseline(library: str) -> bool:
    """Returns false for PTL and for its other interfaces, such as "PTL, named groups"."""
    return not library.startswith(PTL)


def format_number(value: float) -> str:
    """Formats `value` with three significant digits, or with all digits before the point."""
    decimal_count = sum(round(value, 3) < limit for limit in (1, 10, 100))
    return f"{value:,.{decimal_count}f}"


@dataclass
class Samples:
    """One library's values for one row. `cpu_values` is empty unless the row is timed."""

    values: list[float] = field(default_factory=list)
    cpu_values: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def spread(self) -> float:
        """The interquartile range as a fraction of the median, or 0 for a single sample."""
        if len(self.values) < 2 or self.median == 0:
            return 0
        lower, _, upper = statistics.quantiles(self.values, n=4, method="inclusive")
        return (upper - lower) / self.median

    def format(self) -> str:
        spread = f" ±{self.spread:.0%}" if len(self.values) > 1 else ""
        return format_number(self.median) + spread


class RowKey(NamedTuple):
    table: str
    name: str
    thread_count: int  # 0 if the workload has no choice of thread count.


@dataclass
class Row:
    key: RowKey
    unit: str
    higher_is_better: bool
    environment: Environment
    libraries: dict[str, Samples] = field(default_factory=dict)

    def get_label(self) -> str:
        table, name, thread_count = self.key
        return f"{table}/{name}" + (f" (threads: {thread_count})" if thread_count else "")

    def compute_ratio(self, value: float, reference: float) -> float:
        """Returns the factor by which `value` is better than `reference`."""
        dividend, divisor = (value, reference) if self.higher_is_better else (reference, value)
        if dividend == divisor:
            return 1
        return dividend / divisor if divisor else float("inf")

    def rank_baselines(self) -> list[str]:
        """Returns the names of the baselines, best first."""
        return sorted(
            filter(is_baseline, self.libraries),
            key=lambda library: self.libraries[library].median,
            reverse=self.higher_is_better,
        )

    def find_ratio(self, uses_cpu_time: bool = False) -> float | None:
        """Returns PTL's ratio to the best baseline, or None if either has no samples."""
        baselines = self.rank_baselines()
        if PTL not in self.libraries or not baselines:
            return None
        ptl, baseline = (
            samples.cpu_values if uses_cpu_time else samples.values
            for samples in (self.libraries[PTL], self.libraries[baselines[0]])
        )
        if not ptl or not baseline:
            return None
        return self.compute_ratio(statistics.median(ptl), statistics.median(baseline))


# The rows, in order of first occurrence.
Results = dict[RowKey, Row]


def merge_document(results: Results, document: Any) -> None:
    """Adds the samples of one parsed JSON file to `results`."""
    for entry in document["rows"]:
        key = RowKey(entry["table"], entry["name"], entry["thread_count"])
        new_row = Row(key, entry["unit"], entry["higher_is_better"], document["environment"])
        row = results.setdefault(key, new_row)
        for library, result in entry["libraries"].items():
            samples = row.libraries.setdefault(library, Samples())
            samples.values += result["samples"]
            samples.cpu_values += result["cpu_samples"]


def load_results(path: Path) -> Results:
    """Reads the JSON file `path`, or all JSON files in the directory `path` in name order."""
    results: Results = {}
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        try:
            merge_document(results, json.loads(file.read_text(encoding="utf-8")))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ReportError(f"{file} is not a benchmark result file ({error!r})") from error
    if not results:
        raise ReportError(f"{path} contains no benchmark results")
    return results
