#!/usr/bin/env python3
"""Prints, compares and publishes the JSON results of the benchmark programs.

RESULTS is a JSON file or a directory of them. The samples of a row that occurs in several files
are pooled. docs/performance.md describes the method.
"""

import argparse
import sys
from pathlib import Path

from reporting import comparison, markdown, summary
from reporting.results import ReportError, load_results

DEFAULT_DOCUMENT = Path(__file__).resolve().parent.parent / "docs" / "performance.md"


def run_show(arguments: argparse.Namespace) -> int:
    print(summary.format_summary(load_results(arguments.results)))
    return 0


def run_update(arguments: argparse.Namespace) -> int:
    text = arguments.document.read_text(encoding="utf-8")
    text, skipped_tables = markdown.update_tables(text, load_results(arguments.results))
    arguments.document.write_text(text, encoding="utf-8")
    if skipped_tables:
        print(f"Tables left unchanged for lack of results: {', '.join(skipped_tables)}")
    return 0


def run_compare(arguments: argparse.Namespace) -> int:
    result = comparison.compare_results(
        load_results(arguments.before), load_results(arguments.after), arguments.min_change / 100
    )
    print(comparison.format_comparison(result, arguments.all))
    if arguments.write_filter:
        arguments.write_filter.write_text(comparison.make_filter(result), encoding="utf-8")
    return 1 if result.has_regression() else 0


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    show = commands.add_parser("show", help="print each row's ratio, lowest first, and charts")
    show.add_argument("results", metavar="RESULTS", type=Path)
    show.set_defaults(run=run_show)

    update = commands.add_parser("update", help="rewrite the tables of docs/performance.md")
    update.add_argument("results", metavar="RESULTS", type=Path)
    update.add_argument("--document", type=Path, default=DEFAULT_DOCUMENT, help="file to rewrite")
    update.set_defaults(run=run_update)

    compare = commands.add_parser(
        "compare", help="compare PTL's results in two runs; exit with 1 if one is worse or missing"
    )
    compare.add_argument("before", metavar="BEFORE", type=Path)
    compare.add_argument("after", metavar="AFTER", type=Path)
    compare.add_argument("--all", action="store_true", help="also print the unchanged rows")
    compare.add_argument(
        "--min-change",
        metavar="PERCENT",
        type=float,
        default=5,
        help="ignore smaller changes, whatever their spread (default: %(default)s)",
    )
    compare.add_argument(
        "--write-filter",
        metavar="FILE",
        type=Path,
        help="write a value for --filter that selects the changed rows",
    )
    compare.set_defaults(run=run_compare)
    return parser


def main() -> int:
    arguments = make_parser().parse_args()
    try:
        return int(arguments.run(arguments))
    except (OSError, ReportError) as error:
        print(f"report.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
