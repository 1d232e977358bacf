"""Verify the target of the kit that this file is in. Exits 0 only if the verdict is pass."""

import argparse
import os
import sys
from pathlib import Path

KIT = Path(__file__).resolve().parent
sys.path.insert(0, str(KIT / "src"))
# NumPy is to use one thread in each of opgate's processes. The library gets the usual variables.
USUAL = dict(os.environ)
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from opgate.errors import UserError  # noqa: E402
from opgate.kit.run import run_kit  # noqa: E402

os.environ.clear()
os.environ.update(USUAL)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--outdir", type=Path, help="instead of results/ in the kit")
try:
    sys.exit(not run_kit(KIT, parser.parse_args().outdir))
except UserError as error:
    parser.exit(2, f"opgate: {error}\n")
