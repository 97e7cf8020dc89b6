"""The generated tables of docs/performance.md.

A table stands between `<!-- table: NAME -->` and `<!-- end table -->`. NAME is the `table` of a
`bench::Row`, or "environment", "interfaces" or "scaling".
"""

import re
from collections.abc import Iterable

from reporting.results import PTL, Results, Row, RowKey, format_number, is_baseline
from reporting.summary import compute_speedups, group_scaling_rows

TABLE_PATTERN = re.compile(r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end table -->)", re.DOTALL)
MIN_UNMARKED_RATIO = 0.95
TEXT_COLUMNS = {"Workload", "Unit", "Best baseline", "Other baselines", "Interface", "Library"}
HARDWARE_PROPERTIES = ("CPU", "CPU count", "GPU")

# The cells of one line of a table, by column title. An empty string is an absent value.
Cells = dict[str, str]


def format_ratio(ratio: float | None) -> str:
    if ratio is None:
        return ""
    text = f"{ratio:.2f}" if ratio < 1 else format_number(ratio)
    return f"**{text}**" if round(ratio, 2) < MIN_UNMARKED_RATIO else text


def format_table(lines: list[Cells]) -> str:
    """Formats `lines` as a Markdown table, without the columns that are empty in all of them."""
    titles = dict.fromkeys(title for cells in lines for title in cells)
    columns = [title for title in titles if any(cells.get(title) for cells in lines)]
    text = f"| {' | '.join(columns)} |\n"
    text += f"|{'|'.join('---' if title in TEXT_COLUMNS else '--:' for title in columns)}|\n"
    for cells in lines:
        text += f"| {' | '.join(cells.get(title) or '-' for title in columns)} |\n"
    return text


def join_distinct(values: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(values))


def format_caption(rows: list[Row]) -> str:
    """Names the hardware of `rows`, because one page can hold tables from several runs."""
    hosts = join_distinct(
        f"{row.environment['CPU count']} CPUs ({row.environment['CPU']})"
        + (f" and {row.environment['GPU']}" if "GPU" in row.environment else "")
        + f", {row.environment['Compiler']}"
        for row in rows
    )
    return f"\n*{hosts}.*\n"


def select_rows(results: Results, table: str) -> list[Row]:
    """Returns PTL's rows in `table`, each at the highest thread count that was measured."""
    selected: dict[str, Row] = {}
    for row in results.values():
        if row.key.table != table or PTL not in row.libraries:
            continue
        if row.key.thread_count >= selected.get(row.key.name, row).key.thread_count:
            selected[row.key.name] = row
    return list(selected.values())


def make_comparison_cells(results: Results, row: Row) -> Cells:
    best, *others = row.rank_baselines() or [""]
    cells = {
        "Workload": row.key.name,
        "Unit": row.unit,
        "PTL": row.libraries[PTL].format(),
        "Best baseline": best,
        "Baseline": row.libraries[best].format() if best else "",
        "Ratio": format_ratio(row.find_ratio()),
    }
    if row.key.thread_count == 0 or row.key.table == "peak-memory":
        cells["Other baselines"] = "; ".join(
            f"{library}: {format_number(row.libraries[library].median)}" for library in others
        )
        return cells
    cells["CPU time ratio"] = format_ratio(row.find_ratio(uses_cpu_time=True))
    two_threads = results.get(RowKey(row.key.table, row.key.name, 2), row)
    if two_threads is not row:
        cells["Ratio on 2 threads"] = format_ratio(two_threads.find_ratio())
    return cells


def render_comparison(results: Results, table: str) -> str | None:
    rows = select_rows(results, table)
    if not rows:
        return None
    lines = [make_comparison_cells(results, row) for row in rows]
    return format_table(lines) + format_caption(rows)


def render_interfaces(results: Results) -> str | None:
    """Compares each other PTL interface with the row's main one."""
    tables = dict.fromkeys(k.table for k in results if k.table not in ("scaling", "peak-memory"))
    variants = [
        (row, library)
        for table in tables
        for row in select_rows(results, table)
        for library in row.libraries
        if library != PTL and not is_baseline(library)
    ]
    if not variants:
        return None
    lines = [
        {
            "Workload": row.key.name,
            "Interface": library.removeprefix(f"{PTL}, "),
            "Unit": row.unit,
            "PTL": row.libraries[library].format(),
            "Relative time": format_number(
                row.compute_ratio(row.libraries[PTL].median, row.libraries[library].median)
            ),
        }
        for row, library in variants
    ]
    return format_table(lines) + format_caption([row for row, _ in variants])


def render_scaling(results: Results) -> str | None:
    groups = group_scaling_rows(results)
    if not groups:
        return None
    lines = [
        {"Workload": name, "Library": library}
        | {
            f"{count} thread{'s' if count > 1 else ''}": format_number(speedup)
            for count, speedup in curve.items()
        }
        for name, rows in groups.items()
        for library, curve in compute_speedups(rows).items()
        if library == PTL or is_baseline(library)
    ]
    return format_table(lines) + format_caption([row for rows in groups.values() for row in rows])


def render_environment(results: Results) -> str:
    """Lists the compiler and the library versions. The captions have the hardware."""
    environments = [row.environment for row in results.values()]
    names = {name for environment in environments for name in environment}
    return "| Component | Version |\n|---|---|\n" + "".join(
        f"| {name} | {join_distinct(e[name] for e in environments if name in e)} |\n"
        for name in sorted(names - set(HARDWARE_PROPERTIES), key=str.lower)
    )


def render_table(results: Results, table: str) -> str | None:
    """Returns the Markdown of `table`, or None if `results` have no rows for it."""
    renderers = {
        "environment": render_environment,
        "interfaces": render_interfaces,
        "scaling": render_scaling,
    }
    return renderers[table](results) if table in renderers else render_comparison(results, table)


def update_tables(document: str, results: Results) -> tuple[str, list[str]]:
    """Returns `document` with its tables regenerated, and the names of those without results."""
    skipped_tables = []

    def replace_table(match: re.Match[str]) -> str:
        opening_marker, table, closing_marker = match.groups()
        text = render_table(results, table)
        if text is None:
            skipped_tables.append(table)
            return match.group()
        return f"{opening_marker}\n{text}\n{closing_marker}"

    return TABLE_PATTERN.sub(replace_table, document), skipped_tables
