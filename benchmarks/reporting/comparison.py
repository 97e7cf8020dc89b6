"""The row-by-row comparison of PTL's results in two runs."""

import math
import re
import statistics
from dataclasses import dataclass

from reporting.results import Results, Row, Samples, is_baseline


@dataclass
class Change:
    """One benchmark that occurs in both runs."""

    row: Row
    library: str
    before: Samples
    after: Samples
    min_change: float

    @property
    def ratio(self) -> float:
        """The factor by which the second run is better than the first."""
        return self.row.compute_ratio(self.after.median, self.before.median)

    @property
    def verdict(self) -> str:
        """Either "better" or "worse" if the change exceeds the noise, and otherwise "same"."""
        noise = max(
            self.before.spread * self.before.median,
            self.after.spread * self.after.median,
            self.min_change * self.before.median,
        )
        if abs(self.after.median - self.before.median) <= noise:
            return "same"
        return "better" if self.ratio > 1 else "worse"


@dataclass
class Comparison:
    changes: list[Change]
    missing: list[str]  # Benchmarks that only the first run has.
    added: list[str]  # Benchmarks that only the second run has.

    def has_regression(self) -> bool:
        return bool(self.missing) or any(change.verdict == "worse" for change in self.changes)


def index_ptl_benchmarks(results: Results) -> dict[str, tuple[Row, str]]:
    return {
        f"{row.get_label()}/{library}": (row, library)
        for row in results.values()
        for library in row.libraries
        if not is_baseline(library)
    }


def compare_results(before: Results, after: Results, min_change: float) -> Comparison:
    """Pairs PTL's benchmarks. A change below the fraction `min_change` counts as noise."""
    old, new = index_ptl_benchmarks(before), index_ptl_benchmarks(after)
    changes = [
        Change(row, library, row.libraries[library], after[row.key].libraries[library], min_change)
        for label, (row, library) in old.items()
        if label in new
    ]
    return Comparison(
        changes=sorted(changes, key=lambda change: change.ratio),
        missing=[label for label in old if label not in new],
        added=[label for label in new if label not in old],
    )


def format_change(change: Change) -> str:
    before, after = change.before, change.after
    return (
        f"{change.verdict:<7} {change.ratio:5.2f}  {change.row.get_label()}/{change.library}: "
        f"{before.format()} -> {after.format()} {change.row.unit} "
        f"({len(before.values)} and {len(after.values)} samples)"
    )


def format_table_means(changes: list[Change]) -> list[str]:
    """Returns the geometric mean ratio of each table, which shows shifts smaller than the noise."""
    ratios: dict[str, list[float]] = {}
    for change in changes:
        if 0 < change.ratio < math.inf:
            ratios.setdefault(change.row.key.table, []).append(change.ratio)
    return [
        f"mean    {statistics.geometric_mean(values):5.2f}  {table} ({len(values)} benchmarks)"
        for table, values in sorted(ratios.items())
    ]


def format_comparison(comparison: Comparison, shows_unchanged: bool) -> str:
    changes = comparison.changes
    lines = [format_change(c) for c in changes if shows_unchanged or c.verdict != "same"]
    lines += [f"missing        {label}" for label in comparison.missing]
    lines += [f"added          {label}" for label in comparison.added]
    lines += format_table_means(changes)
    verdicts = [change.verdict for change in changes]
    counts = ", ".join(f"{verdicts.count(name)} {name}" for name in ("worse", "better", "same"))
    lines.append(f"{counts}, {len(comparison.missing)} missing. A ratio above 1 is an improvement.")
    return "\n".join(lines)


def make_filter(comparison: Comparison) -> str:
    """Returns an ECMAScript regular expression that matches exactly the changed benchmarks."""
    paths = {
        f"{change.row.key.table}/{change.row.key.name}/{change.library}"
        for change in comparison.changes
        if change.verdict != "same"
    }
    escaped = (re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", path) for path in sorted(paths))
    return f"^({'|'.join(escaped)})$"
