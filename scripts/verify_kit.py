"""Verify the targets of the kit that this file is in. Exits 0 only if the verdict is pass."""

import argparse
import math
import os
import sys
from pathlib import Path

KIT = Path(__file__).resolve().parent
sys.path.insert(0, str(KIT / "src"))
sys.path.append(str(KIT / "packages"))
# NumPy is to use one thread in each of opgate's processes. The library gets the usual variables.
USUAL = dict(os.environ)
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from opgate.errors import UserError  # noqa: E402
from opgate.kit.run import run_kit  # noqa: E402

os.environ.clear()
os.environ.update(USUAL)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outdir", type=Path, help="instead of results/ in the kit")
    parser.add_argument("--minutes", type=float, default=math.inf, help="then stop, and report")
    parser.add_argument("--resume", action="store_true", help="go on with a run that was stopped")
    given = parser.parse_args()
    if not given.minutes > 0:
        parser.error("--minutes must be above 0")
    try:
        sys.exit(not run_kit(KIT, given.outdir, given.minutes, given.resume))
    except UserError as error:
        parser.exit(2, f"opgate: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "Stopped. Run it again with --resume: finished work is kept.\n")
