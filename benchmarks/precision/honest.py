"""Look for false alarms: run the `quick` tier of correct kernels at many seeds.

python benchmarks/precision/honest.py FIRST LAST [FILTER] [--no-tiled]
"""

import argparse
import re
import sys
from collections import Counter

from bound import add_torch_option, bench, summary
from honest_kernels import KERNELS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--no-tiled", action="store_true", help="leave out the slowest shapes")
    add_torch_option(parser)
    args, alarms = parser.parse_args(), Counter()
    if not (kernels := [one for one in KERNELS if re.search(args.filter, one.name)]):
        parser.error(f"no kernel's name matches {args.filter}")
    with bench(kernels, args.torch) as running:
        running.tiled = not args.no_tiled
        for seed in range(args.first, args.last + 1):
            totals = Counter()
            for record in running.records(seed):
                totals["blunt" if record.kind == "blunt" else record.status] += 1
                if record.bad:
                    alarms[record.call] += 1
                    print(f"seed {seed}: {record.call}: {summary(record)}")
            print(f"seed {seed}: {dict(totals)}", flush=True)
    print(f"{len(alarms)} of {len(kernels)} kernels failed")
    for name, count in alarms.items():
        print(f"  {name}: {count} cases")
    return int(bool(alarms))


if __name__ == "__main__":
    sys.exit(main())
