"""The emulator as the trainer sets it up, against ALE stepped one frame at a time."""

from itertools import pairwise

import ale_py
import pytest
from ale_py import roms

from nasrhai_trainer import _native


@pytest.fixture(scope="module")
def idle():
    """Frame numbers, rewards, cuts and scores of a player who never moves, for two games."""
    return list(zip(*_native.trace([0] * 1600, 3, 27_000), strict=True))


def test_cuda_is_linked():
    assert _native.cuda_is_linked()


def test_a_step_is_exactly_four_frames(idle):
    frames, *_ = idle
    assert {after - before for before, after in pairwise(frames[:700])} == {4}


def test_points_come_four_times_as_often_as_frame_by_frame(idle):
    ale = ale_py.ALEInterface()
    ale.setFloat("repeat_action_probability", 0)
    ale.loadROM(roms.get_rom_path("pong"))
    frames = [frame for frame in range(2000) if ale.act(0)]
    steps = [step for step, reward in enumerate(idle[1]) if reward]
    assert frames[10] - frames[0] == pytest.approx(4 * (steps[10] - steps[0]), abs=3)


def test_a_game_ends_on_its_21st_point_and_the_next_starts_at_once(idle):
    frames, rewards, cuts, scores = idle
    points = [step for step, reward in enumerate(rewards) if reward == -1]
    ends = {step: score for step, score in enumerate(scores) if score is not None}
    assert ends == {points[20]: -21, points[41]: -21}
    assert not any(cuts)
    assert frames[points[20]] < 50
    assert frames[points[20] + 1] == frames[points[20]] + 4


def test_a_long_game_is_cut_short_with_its_score_so_far():
    _, rewards, cuts, scores = zip(*_native.trace([0] * 250, 3, 200), strict=True)
    assert [step for step, cut in enumerate(cuts) if cut] == [199]
    assert scores[199] == sum(rewards[:200]) < 0
