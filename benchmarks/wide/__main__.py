"""Print rows of the wide benchmark, from the worst down."""

import argparse

from wide import modules, time_all, time_module
from wide._report import listing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", nargs="?", choices=modules(), help="by default all")
    parser.add_argument("words", nargs="?", default="", help="only the jobs that have these")
    arguments = parser.parse_args()
    rows = time_module(arguments.module, arguments.words) if arguments.module else time_all()
    print(listing(list(rows)))


if __name__ == "__main__":
    main()
