"""`jog`, in lock-step."""

import math

import pytest

import gripstack
from gripstack import GripstackError, InputError
from support.small_rigs import turntable
from support.stepper_rigs import JAW, PAN, joint, write_rig

SLIDE = {"joint": "pan", "step": 2, "direction": 5, "steps_per_turn": 3200, "travel_mm_per_turn": 8}
RIGS = {  # each with the speed at which its joint `pan` is jogged
    "motor": (lambda folder: turntable(folder / "rig.yaml"), 0.6),
    "stepper": (lambda folder: write_rig(folder, [PAN]), 0.6),
    "hobby servo": (lambda folder: write_rig(folder, servos={"pan": JAW}), 0.6),
    "slide": (
        lambda folder: write_rig(folder, [SLIDE], joints={"pan": joint("prismatic", "1 0 0", (-0.02, 0.02), 0.01)}),
        0.005,
    ),
    "continuous": (lambda folder: write_rig(folder, [PAN], joints={"pan": joint("continuous")}), 0.6),
}


def never(state):
    return False


@pytest.fixture(scope="module")
def jinzu():
    with gripstack.simulate("jinzu", world="ideal") as robot:
        yield robot


@pytest.mark.parametrize("kind", RIGS)
def test_a_jog_keeps_its_speed_and_ends_by_until_or_when_the_script_hangs(kind, tmp_path):
    write, speed = RIGS[kind]
    with gripstack.simulate(write(tmp_path)) as robot:
        seen = []
        assert robot.jog("pan", speed, until=lambda state: seen.append(state.positions["pan"]) or len(seen) > 60)
        assert (seen[-1] - seen[-21]) / (20 * robot.rig.period) == pytest.approx(speed, rel=0.1)
        assert abs(robot.state.positions["pan"] - seen[-1]) < 0.1 * speed  # what it covers in 0.1 s

        began, hung = robot.state.time, []

        def hang_after_a_piece(state):
            if state.time > began + 0.4 and sent[-1].trajectory:
                for _ in range(round(0.6 / robot.rig.period)):
                    robot._link._advance()
                    hung.append(robot.state.positions["pan"])
            return hung

        sent, send = [], robot._link.send
        robot._link.send = lambda behaviour, command: (sent.append(command), send(behaviour, command))
        robot.jog("pan", -speed, until=hang_after_a_piece)

        assert hung[0] - hung[-1] > 0.1 * speed
        assert hung[round(0.3 / robot.rig.period) - 2] == pytest.approx(hung[-1], abs=0.005 * speed)


def test_a_jog_ends_at_the_limit_and_a_continuous_joint_has_none(tmp_path):
    with gripstack.simulate(turntable(tmp_path / "rig.yaml")) as robot:
        assert robot.jog("pan", -2.0, never) is False
        assert robot.state.positions["pan"] == pytest.approx(-0.6, abs=0.01)
        with pytest.raises(GripstackError, match="pan is at its lower limit"):
            robot.jog("pan", -0.1, never)
    fast = {**PAN, "max_acceleration_rad_s2": 100}
    with gripstack.simulate(write_rig(tmp_path, [fast], joints={"pan": joint("continuous", velocity=6)})) as robot:
        assert robot.jog("pan", 5.0, lambda state: state.positions["pan"] > math.tau + 1)


def test_a_jog_ends_just_short_of_a_collision(jinzu):
    assert jinzu.jog("j2", 0.7, never) is False

    with pytest.raises(GripstackError, match=r"j2 cannot go further, since \w+ would hit the floor"):
        jinzu.jog("j2", 0.7, never)
    with pytest.raises(InputError, match="would hit the floor"):
        jinzu.move({"j2": jinzu.state.positions["j2"] + 0.03})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("left_wheel", 1, never), "use `drive`"),
        (("j77", 1, never), "did you mean 'j7'"),
        ((["j7"], 1, never), "one joint"),
        (("j7", 0, never), "other than zero"),
        (("j7", -2.1, never), "up to 2 either way"),
        (("j7", math.nan, never), "finite number"),
        (("j7", 1, None), "with `until`"),
    ],
)
def test_bad_input_is_refused(jinzu, arguments, message):
    assert jinzu.joggable == [f"j{number}" for number in range(1, 11)]
    with pytest.raises(InputError, match=message):
        jinzu.jog(*arguments)


def test_a_fingers_jog_ends_once_the_hand_is_loaded(jinzu, monkeypatch):
    loaded = gripstack.Status(values={"loaded": True})
    start, latest_run = jinzu.state.positions["j7"], jinzu._link.latest_run

    def loaded_on_the_way(group):
        return [(0.0, loaded)] if jinzu.state.positions["j7"] > start + 0.1 else latest_run(group)

    monkeypatch.setattr(jinzu._link, "latest_run", loaded_on_the_way)
    with pytest.raises(GripstackError, match="call hand/release first"):
        jinzu.jog("j7", 0.5, never)

    assert jinzu.state.positions["j7"] == pytest.approx(start + 0.1, abs=0.04)
