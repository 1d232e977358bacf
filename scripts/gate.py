"""Exit 0 only if the verdict is pass. Argument: the output folder."""

import json
import sys
from pathlib import Path

sys.exit(json.loads(Path(sys.argv[1], "summary.json").read_bytes())["verdict"] != "pass")
