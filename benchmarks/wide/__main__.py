"""Print rows of the wide benchmark, from the worst down."""

import argparse

from timing import duration

from wide import modules, time_all, time_module


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", nargs="?", choices=modules(), help="by default all")
    parser.add_argument("words", nargs="?", default="", help="only the jobs that have these")
    arguments = parser.parse_args()
    rows = time_module(arguments.module, arguments.words) if arguments.module else time_all()
    for row in sorted(rows, key=lambda row: row.speed_up):
        times = f"{duration(row.ours):>8} {duration(row.theirs):>8}"
        print(f"{row.speed_up:7.2f}x {times}  {row.job}; {row.against}")


if __name__ == "__main__":
    main()
