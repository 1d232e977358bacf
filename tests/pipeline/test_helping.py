"""A job that has ended early takes operators of its target's other jobs."""

import pytest

from opgate.verify.helping import Team, expect


@pytest.fixture
def teams(tmp_path):
    owner, helper = (Team(tmp_path, "toy", shard, True) for shard in ("slow", "quick"))
    owner.offer(["a", "b", "c"])
    return owner, helper


def runs(team, op, own):
    with team.taken(op, own) as due:
        return due


def test_each_operator_is_run_once_and_the_helper_begins_at_the_end(teams):
    owner, helper = teams
    with owner.taken("a", own=True) as due:
        assert due and not runs(helper, "a", False)
        assert [op for op in helper.offered() if runs(helper, op, False)] == ["c", "b"]
    assert [runs(owner, op, True) for op in "bc"] == [False, False]


def test_what_a_helper_did_not_finish_is_left_to_its_own_job(teams):
    owner, helper = teams
    with pytest.raises(OSError, match="died"), helper.taken("c", own=False):
        raise OSError("died")
    assert list(helper.offered()) == ["b", "a"]
    assert runs(owner, "c", True)


def test_a_job_that_waits_for_a_core_goes_first(teams, tmp_path):
    expect(tmp_path, "other", "third")
    assert not list(teams[1].offered())
    Team(tmp_path, "other", "third", True)
    assert list(teams[1].offered()) == ["c", "b", "a"]
