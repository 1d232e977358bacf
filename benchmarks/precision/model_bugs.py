"""Count the planted bugs of language-model kernels that `quick` catches, beside `assert_close`.

    python benchmarks/precision/model_bugs.py [FILTER] [--seed N] [--quick-only]

It exits with 1 if an honest kernel fails, or if `quick` misses over 5% of the bugs.
"""

import argparse
import pickle
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from bound import Bound, add_torch_option, bench, summary
from kernels.formats import DTYPES
from model import BUGS, BY_OPERATOR, STYLES, ModelKernel
from model.usual import CALLS

from opgate.catalog import Catalog
from opgate.results.record import Record

_GOAL = 0.95
TOLERANCES = {"default": {}, "1e-2": {"rtol": 1e-2, "atol": 1e-2}}


def _bound(kernel: ModelKernel) -> Bound:
    words = kernel.op, kernel.dtype, kernel.bug or "honest", kernel.style
    return Bound(".".join(filter(None, words)), kernel, library="model")


def planted() -> Iterator[Bound]:
    """In bfloat16, where they are hardest to see."""
    for (op, _), bugs in BUGS.items():
        for bug in bugs:
            yield _bound(ModelKernel(op, "float16" if bug.endswith("float16") else "bfloat16", bug))


def honest() -> Iterator[Bound]:
    for op in BY_OPERATOR:
        for style in ("", *STYLES.get(op, ())):
            yield from (_bound(ModelKernel(op, dtype, style=style)) for dtype in DTYPES)


def by_quick(kernels: Sequence[Bound], seed: int) -> tuple[dict[str, Record], int]:
    """Each kernel's first failure, and how many cases the honest ones passed."""
    failures, finished, passed = {}, set(), 0
    with bench(kernels) as running:
        for record in running.records(seed, finished):
            # A kernel that raises, or a judge that does, has caught nothing.
            if record.status == "error":
                raise RuntimeError(f"{record.call}: {summary(record)}")
            if record.bad:
                failures.setdefault(record.call, record)
                finished.add(record.call)
            passed += record.status == "passed" and not running.kernels[record.call].kernel.bug
    return failures, passed


def _answer(kernel: ModelKernel, inputs: list, attrs: dict, backward: bool) -> list:
    results, gradients = kernel(*inputs, **attrs)
    if not backward:
        return [(y.astype(np.float32), y.dtype.name) for y in results]
    rng = np.random.default_rng(0)
    # bfloat16 values are the same to the kernel and to its float32 reference.
    found = gradients([rng.standard_normal(y.shape).astype(DTYPES["bfloat16"]) for y in results])
    return [(np.asarray(dx, np.float32), kernel.dtype) for dx in found]


def by_assert_close(bugs: Sequence[Bound], torch: Path) -> tuple[dict[str, set], dict[str, set]]:
    """By tolerance, the bugs that fail where their honest kernel passes, and where that fails.

    The reference is the honest kernel in float32.
    """
    caught, alarms, groups = defaultdict(set), defaultdict(set), defaultdict(list)
    for one in bugs:
        kernel = one.kernel
        backward = kernel.bug in BUGS.get((kernel.op, "backward"), ())
        groups[replace(kernel, bug=""), backward].append(one)
    command, pipe = [torch, Path(__file__).with_name("torch_server.py")], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as server:
        for (twin, backward), group in groups.items():
            for inputs, attrs in CALLS[twin.op](np.random.default_rng(0)):
                inputs = [x.astype(DTYPES[twin.dtype]) if x.dtype == float else x for x in inputs]
                given = inputs, Catalog().operator(twin.op).attrs(attrs), backward
                wanted = [x for x, _ in _answer(replace(twin, dtype="float32"), *given)]
                answers = [_answer(one, *given) for one in (twin, *(b.kernel for b in group))]
                for name, tolerance in TOLERANCES.items():
                    pickle.dump(("against", wanted, answers, tolerance), server.stdin)
                    server.stdin.flush()
                    fair, *close = pickle.load(server.stdout)
                    pairs = zip(group, close, strict=True)
                    caught[name] |= {one.name for one, passed in pairs if fair and not passed}
                    alarms[name] |= set() if fair else {twin}
    return caught, alarms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick-only", action="store_true", help="needs no PyTorch")
    add_torch_option(parser)
    args = parser.parse_args()
    bugs, right = (
        [k for k in one() if re.search(args.filter, k.name)] for one in (planted, honest)
    )
    if not bugs + right:
        parser.error(f"no kernel's name matches {args.filter}")
    if not (args.quick_only or args.torch.exists()):
        parser.error(f"{args.torch} does not exist; give --torch or --quick-only")
    close, alarms = ({}, {}) if args.quick_only else by_assert_close(bugs, args.torch)
    failures, passed = by_quick(bugs + right, args.seed)

    print(f"{'bug':<62}{'quick':<8}{''.join(f'{name:<8}' for name in close)}")
    for name in (one.name for one in bugs):
        others = "".join(f"{'caught' if name in one else 'missed':<8}" for one in close.values())
        why = summary(failures[name]) if name in failures else ""
        print(f"{name:<62}{'caught' if why else 'MISSED':<8}{others}{why}".rstrip())
    failed = [one.name for one in right if one.name in failures]
    for name in failed:
        print(f"FALSE ALARM {name}: {summary(failures[name])}")
    count = len(failures) - len(failed)
    print(f"\nquick: caught {count} of {len(bugs)}, failed {len(failed)} of {len(right)} honest")
    print(f"the honest kernels passed {passed} cases")
    twins = len({replace(one.kernel, bug="") for one in bugs})
    for name, found in close.items():
        print(f"assert_close, {name}: caught {len(found)}, failed {len(alarms[name])} of {twins}")
    return int(bool(failed or count < _GOAL * len(bugs)))


if __name__ == "__main__":
    sys.exit(main())
