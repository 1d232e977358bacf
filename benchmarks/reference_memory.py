"""The peak memory and the CPU time of the judge's work on one case, with no library.

python benchmarks/reference_memory.py 'CASE ID'
"""

import resource
import sys
import time

from opgate.catalog import Catalog
from opgate.checks.case_data import CaseData
from opgate.oracle.precision import Precision

catalog = Catalog()
case = catalog.case(sys.argv[1])
op = catalog.operator(case.op)
data = CaseData.of(op, case, op.draw(case, 0), 0)
forward = data.forward(Precision(), op.output_dtypes(case.dtypes))
if case.grad:
    data.backward(forward)
else:
    for _ in forward.pieces():
        pass
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(f"{case.id}: {peak:.2f} GiB, {time.process_time():.0f} s")
