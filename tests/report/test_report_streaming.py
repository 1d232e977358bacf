"""A finished run's records are read from its file when they are wanted."""

import pytest
from report_samples import large

from opgate.errors import UserError
from opgate.results import stored


def test_each_pair_is_found_and_a_later_change_is_noticed(tmp_path):
    stored.write(written := large(3, 2, 5, failing=0.3), tmp_path)
    read = stored.read(tmp_path)
    for before, after in zip(written.targets, read.targets, strict=True):
        assert list(after.records) == list(before.records)
        assert list(after.records.pairs) == list(before.records.pairs)

    path = tmp_path / stored.RECORDS
    path.write_bytes(path.read_bytes().replace(b'"failed"', b'"passed"'))
    with pytest.raises(UserError, match="changed while it was being read"):
        [list(one.records) for one in read.targets]
    with pytest.raises(UserError, match="altered or cut short"):
        stored.read(tmp_path)
