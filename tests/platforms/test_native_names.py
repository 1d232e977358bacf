"""The native library's types share one namespace."""

import re
from collections import Counter

from harness import ROOT


def test_no_two_types_have_one_name():
    """The linker would keep one's inline functions for both, which shows only without inlining."""
    sources = (path for path in (ROOT / "libraries/native/src").rglob("*") if path.is_file())
    defined = re.compile(r"(?m)^(?:class|struct) (\w+)[^;<]*\{")
    names = Counter(name for path in sources for name in defined.findall(path.read_text("utf-8")))
    assert len(names) > 50 and not [name for name, count in names.items() if count > 1]
