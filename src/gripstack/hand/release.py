"""Releases any grip. The way out follows from the fingers' shape, so it needs no memory of how they got there."""

import math
import statistics

import numpy as np

from gripstack.core.behaviour.base import Failure, Steps
from gripstack.core.behaviour.exchange import Observation
from gripstack.core.behaviour.glide import Pose
from gripstack.core.behaviour.waiting import lasting, wait
from gripstack.hand.anatomy import F_JOINTS, FINGERS, SCISSOR, U_JOINTS, Anatomy, pincers, scissors
from gripstack.hand.limits import force_limits
from gripstack.hand.load import IN_SHAPE, presses, slopes
from gripstack.hand.moves import CLEARANCE, Moves
from gripstack.hand.room import has_room, outline
from gripstack.hand.support import LOST_FOR, Lost, Support
from gripstack.hand.tasks.fingertips import FLAT, Fingertips

SPLAY = math.radians(14)  # guides the object in between the F-links
OVERLAP = 0.04  # m from a grasped object's top down to the F-links' edges
UNCURL_SPEED, UNCURL_POSES = 0.5, 8  # rad/s, and the number of waypoints
HOVER = 0.002  # m by which uncurling fingertips stay above where they were
RIM_SPEED = 0.8  # rad/s at which the F-links rise round a load on the palm, and sink again
TAKEN_FOR = 1.0  # s for which the palm must be empty
LOOSEN = 0.4  # rad, for fingers in a shape that is none of ours
FREE = 0.2  # rad by which the scissors open, to rise along the object
BACK_OFF = 0.025  # m by which they reverse before that
FREEING, OPENINGS = 0.15, 8  # the least rad by which the scissors open, and how many wider angles are tried
OFF_DESK = 0.01  # m; the hand itself may have come down on the desk


def set_down(move: Moves) -> Steps[None]:
    """If the fingers grip something, bring it onto support. Only after this may they open."""
    hand = move.run
    if (yield from wait(hand, LOST_FOR, lambda: hand.load.gripped)):
        in_pinch, in_grasp = force_limits(move.body, move.settings)
        limit = in_pinch if hand.load.shape == "scissors" else in_grasp
        yield from Support(move, limit).find()


def release(move: Moves) -> Steps[None]:
    """Put the object down, open, and get clear of it."""
    hand = move.run
    if hand.load.shape == "palm":
        return (yield from _hand_over(move))
    hand.clear = False
    tips_height = move.height - move.body.depth(hand.seen.positions)
    if hand.load.shape in ("pincers", "scoop") and hand.spot is None and abs(tips_height) < OFF_DESK / 2:
        # A scoop was cut short. The desk would pass for a load, and wedge the fingertips as they open.
        yield from move.rise(move.height + OFF_DESK, park=False)
    if hand.load.gripped and hand.load.shape != "other":
        hand.report("set_down", "lowers the object until something bears it")
    try:
        if hand.load.shape != "other":
            yield from set_down(move)
    except Lost:
        yield from retreat(move)
        raise
    yield from retreat(move)


def retreat(move: Moves) -> Steps[None]:
    """Open, and get clear of an object that has support. Fingers in a shape that is no grip stay as they are."""
    hand, body = move.run, move.body
    hand.report("retreat", "opens the fingers and backs away")
    if hand.load.shape != "other":
        yield from open_fingers(move)
    if hand.load.shape == "scissors":
        rise, back = OFF_DESK, body.geometry.finger_length + CLEARANCE
    else:
        rise = CLEARANCE + (OVERLAP if hand.load.shape == "pincers" else 0.0)
        back = move.way_out
    yield from move.rise(move.highest(move.height + rise), park=False)
    yield from move.drive(move.reach - back)
    if not (yield from wait(hand, LOST_FOR, lambda: not hand.load.loaded)):
        raise Failure(f"the hand has backed away, but {hand.load.felt or hand.load.unknown}: see hand/let_go")
    yield from move.end_limits()
    hand.clear, hand.spot = True, None


def open_fingers(move: Moves) -> Steps[None]:
    """Open where the hand is, whatever is or is not under it."""
    body, seen, shape = move.body, move.run.seen, move.run.load.shape
    if shape == "scissors":
        yield from move.open({SCISSOR: widest_opening(move, body.geometry.max_angle)})
    elif shape == "pincers":
        hinges = zip(U_JOINTS, F_JOINTS, strict=True)
        opened = {f_joint: pincers(seen.positions[u_joint], SPLAY)[f_joint] for u_joint, f_joint in hinges}
        yield from move.open(opened | ({SCISSOR: 0.0} if seen.positions[SCISSOR] < -IN_SHAPE else {}))
    elif shape == "scoop":
        tips = Fingertips(body)
        depth = tips.depth("left", seen.positions) - HOVER
        way = np.linspace(statistics.fmean(slopes(seen)), math.pi / 2, UNCURL_POSES)
        yield from move.open(*map(_hinges, tips.curl(depth, way)), speed=UNCURL_SPEED)
    elif shape == "palm":
        yield from move.shape(FLAT, speed=RIM_SPEED)
    else:
        yield from move.open({name: seen.positions[name] + LOOSEN for name in closers(body, seen)})


def widest_opening(move: Moves, wanted: float) -> float:
    """The scissors' angle, up to `wanted` rad, that frees the object and leaves room to back away past the others."""
    body, here, ahead = move.body, complex(*move.spot[:2]), move.ahead
    least = min(move.run.seen.positions[SCISSOR] + FREEING, body.geometry.max_angle)
    way = (here, here - body.geometry.finger_length * ahead, ahead)
    for angle in np.linspace(min(wanted, body.geometry.max_angle), least, OPENINGS).tolist():
        if has_room(outline(body, scissors(angle)), *way, move.run.neighbours):
            return max(angle, least)
    return least


def closers(body: Anatomy, seen: Observation) -> list[str]:
    """The joints that may be gripping. While a finger is not homed, only those that are known to press."""
    names = [SCISSOR, *F_JOINTS]
    if all(name in seen.positions for name in FINGERS):
        return names
    return [name for name in names if name in seen.positions and presses(body, seen, name)]


def _hinges(pose: Pose) -> Pose:
    """The pose without the scissor joint, which only holds its place in a scoop."""
    return {name: pose[name] for name in (*U_JOINTS, *F_JOINTS)}


def _hand_over(move: Moves) -> Steps[None]:
    """Flatten the palm, and wait for someone to take its load."""
    hand, patience = move.run, move.settings.wait_s
    hand.report("offer", "lowers the F-links, and waits for the load to be taken")
    yield from move.measure(pings=1)
    yield from move.rise(move.height)  # levels the hand
    yield from open_fingers(move)
    if not (yield from wait(hand, patience, lasting(hand, TAKEN_FOR, lambda: not hand.load.loaded))):
        raise Failure(f"the load was not taken within {patience:g} s: {hand.load.felt or hand.load.unknown}")
    hand.clear = True
