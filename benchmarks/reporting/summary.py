"""The terminal summary of one run."""

from reporting.results import PTL, Results, Row, format_number, is_baseline

MAX_BAR_LENGTH = 60


def format_ratios(rows: list[Row]) -> list[str]:
    """Returns one line for each row, lowest ratio first. "!" marks a ratio below 1."""
    lines = ["  Ratio    Workload: PTL; best baseline. A ratio above 1 means that PTL is better."]
    for row in sorted(rows, key=lambda row: row.find_ratio() or float("inf")):
        ratio = row.find_ratio()
        marker = "!" if ratio is not None and ratio < 1 else " "
        values = "; ".join(
            f"{library} {row.libraries[library].format()} {row.unit}"
            for library in [PTL, *row.rank_baselines()[:1]]
            if library in row.libraries
        )
        ratio_text = "-" if ratio is None else format_number(ratio)
        lines.append(f"{marker} {ratio_text:<8} {row.get_label()}: {values}")
    return lines


def compute_speedups(rows: list[Row]) -> dict[str, dict[int, float]]:
    """Returns the speed of each library at each thread count, for the rows of one workload.

    A speed of 1 is that of PTL at the lowest thread count, or of a baseline if PTL did not run.
    """
    first = min(rows, key=lambda row: row.key.thread_count)
    reference = first.libraries.get(PTL) or next(iter(first.libraries.values()))
    speedups: dict[str, dict[int, float]] = {}
    for row in sorted(rows, key=lambda row: row.key.thread_count):
        for library, samples in row.libraries.items():
            speedup = row.compute_ratio(samples.median, reference.median)
            speedups.setdefault(library, {})[row.key.thread_count] = speedup
    return dict(sorted(speedups.items(), key=lambda item: is_baseline(item[0])))


def group_scaling_rows(results: Results) -> dict[str, list[Row]]:
    """Returns the rows that `--scaling` has measured, by workload name."""
    groups: dict[str, list[Row]] = {}
    for row in results.values():
        if row.key.table == "scaling" and row.libraries:
            groups.setdefault(row.key.name, []).append(row)
    return groups


def format_chart(name: str, rows: list[Row]) -> list[str]:
    speedups = compute_speedups(rows)
    max_speedup = max(max(curve.values()) for curve in speedups.values())
    lines = ["", f"{name}: relative speed at each thread count"]
    for library, curve in speedups.items():
        lines.append(f"  {library}")
        symbol = "=" if is_baseline(library) else "#"
        for thread_count, speedup in curve.items():
            bar = symbol * round(MAX_BAR_LENGTH * speedup / max_speedup)
            lines.append(f"  {thread_count:>4} |{bar} {format_number(speedup)}")
    return lines


def format_summary(results: Results) -> str:
    rows = [row for row in results.values() if row.key.table != "scaling"]
    lines = format_ratios(rows) if rows else []
    for name, scaling_rows in group_scaling_rows(results).items():
        lines += format_chart(name, scaling_rows)
    return "\n".join(lines)
