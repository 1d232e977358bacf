"""Exit 0 only if the verdict is pass.

Arguments: the run's folder and the log, as for every job, then `summary.json`.
"""

import json
import sys
from pathlib import Path

log, summary = Path(sys.argv[2]), json.loads(Path(sys.argv[3]).read_bytes())
log.write_text("\n".join([f"Verdict: {summary['verdict']}", *summary["reasons"], ""]), "utf-8")
sys.exit(summary["verdict"] != "pass")
