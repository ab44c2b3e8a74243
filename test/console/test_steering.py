"""What stands between the pages and the robot, on a clock that the test winds, and a robot in lock-step."""

import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import gripstack
from gripstack.console import steering as module
from gripstack.console.homing import home, to_home
from gripstack.console.live import Live
from gripstack.console.snapshot import Snapshot
from gripstack.console.steering import Seat, Steering
from gripstack.core.control.homing import refuse_misplaced
from gripstack.core.control.rig import RigStatus

ROVER = Path(__file__).parents[2] / "examples/rover/rover.yaml"


class Desk:
    """A `Live` for a robot in lock-step, whose time is the console's too."""

    subject = None

    def __init__(self, robot):
        self.robot, self.changes, self.skipped = robot, {}, 0.0

    def now(self):
        return self.robot.state.time + self.skipped

    def snapshot(self):
        return replace(Snapshot(0.0, self.robot.state), **self.changes)


@pytest.fixture
def desk(monkeypatch):
    with gripstack.simulate(ROVER) as robot:
        desk = Desk(robot)
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=desk.now))
        with Steering(desk, None) as desk.steering:
            yield desk


def test_the_base_brakes_within_300_ms_of_the_last_beat_and_late_beats_do_not_move_it_again(desk):
    began, holds, seen = desk.now(), [], []
    ready = threading.Event()

    def motion(robot, until):
        def page(state):
            assert state.time < began + 2, "the hold does not lapse"
            if state.time < began + 1:
                holds[0].renew(state.time)
            return until(state)

        def watched(behaviour):
            for _ in behaviour.drive(0.1, until=page):
                seen.append((behaviour.state.time - began, behaviour.state.odometry.speed))
                yield

        ready.wait()
        robot.run(watched)

    hold, done = desk.steering.hold(Seat(began), began, motion)
    holds.append(hold)
    ready.set()
    done.result()
    assert min(speed for at, speed in seen if 0.5 < at < 1.15) > 0.07
    assert max(speed for at, speed in seen if at > 1.3) < 0.07
    hold.renew(desk.now())
    assert hold.ended


def test_a_press_or_a_command_that_comes_late_does_nothing(desk):
    seat, done = Seat(desk.now()), []
    assert desk.steering.hold(seat, desk.now() - 0.25, lambda *_: done.append("jog"))[1].result() is None
    for beat in (desk.now() - 2.5, desk.now() + 1, float("nan")):
        with pytest.raises(gripstack.GripstackError, match="too late"):
            desk.steering.order(seat, beat, done.append).result()
    assert not done


def test_one_page_has_the_control_until_it_is_taken_or_the_page_has_gone(desk):
    steering, first, second = desk.steering, Seat(desk.now()), Seat(desk.now())
    hold, _ = steering.hold(first, desk.now(), lambda *_: None)
    with pytest.raises(gripstack.GripstackError, match="another page has the control"):
        steering.order(second, desk.now(), print)
    with pytest.raises(gripstack.GripstackError, match="from another page just now"):
        steering.take(second)
    hold.release()
    steering.take(second)
    assert steering.is_locked(first) and not steering.is_locked(second)
    desk.skipped = 3.0
    assert steering.order(first, desk.now(), lambda robot: "done").result() == "done"


def test_a_stop_wins_over_a_resume_that_was_on_its_way_or_waiting(desk):
    steering, seat = desk.steering, Seat(desk.now())
    began, stopped = threading.Event(), threading.Event()
    slow = steering.order(seat, desk.now(), lambda robot: (began.set(), stopped.wait(), robot.resume()))
    waiting = steering.order(seat, desk.now(), gripstack.Robot.resume)
    began.wait()
    steering.stop().result()
    stopped.set()
    slow.result()
    with pytest.raises(gripstack.GripstackError, match="stopped meanwhile"):
        waiting.result()
    assert desk.robot.state.rig.state == "stopped"


def test_a_resume_that_a_stop_has_overtaken_on_the_network_does_not_undo_it(desk):
    seat, pressed_at = Seat(desk.now()), desk.now()
    desk.skipped = 0.5
    desk.steering.stop().result()
    desk.skipped = 1.0
    with pytest.raises(gripstack.GripstackError, match="stopped meanwhile"):
        desk.steering.order(seat, pressed_at, gripstack.Robot.resume).result()
    assert desk.robot.state.rig.state == "stopped"
    desk.steering.order(seat, desk.now(), gripstack.Robot.resume).result()
    assert desk.robot.state.rig.state == "ready"


def test_a_stop_follows_the_rig_to_its_new_robot(desk):
    def stop():
        desk.robot = new
        raise gripstack.GripstackError("the link to ROS is closed")

    new, desk.robot = desk.robot, SimpleNamespace(stop=stop, state=desk.robot.state)
    desk.steering.stop().result()
    assert new.state.rig.state == "stopped"


def test_home_vouches_for_a_joint_only_if_it_has_lost_its_zero_and_the_user_was_told():
    def homing(joints=()):
        if not named and not joints:
            refuse_misplaced([SimpleNamespace(name=name, misplaced=True, spec=posed) for name in lost])
        named.extend(joints)

    subject, posed = Live(gripstack.load_rig("vacuum"), None, None).subject, SimpleNamespace(homing="pose")
    state = gripstack.Observation(1.0, RigStatus("ready"), {"stage_x": 0.0, "stage_y": 0.0}, {})
    robot, lost, named = SimpleNamespace(home=homing), ["stage_y", "stage_z"], []
    with pytest.raises(gripstack.GripstackError, match="lost its zero"):
        home(robot, to_home(subject, Snapshot(1.0, state)))
    assert not named
    home(robot, to_home(subject, Snapshot(1.0, state, stale="it has fallen silent")))
    assert named == lost


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"stale": "no readings"}, "blindly"),
        ({"statuses": {"hand": gripstack.Status(1, "lift")}}, "hand is at work"),
        ({"state": gripstack.Observation(1.0, RigStatus("homing"), {}, {})}, "until the homing has ended"),
    ],
)
def test_nothing_is_jogged_blindly_or_from_under_a_task(desk, changes, words):
    desk.changes = changes
    with pytest.raises(gripstack.GripstackError, match=words):
        desk.steering.hold(Seat(desk.now()), desk.now(), print)
