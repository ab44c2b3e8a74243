"""A rig's state in plain words, with the next step."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from gripstack.console.snapshot import Snapshot, Subject
from gripstack.console.units import words
from gripstack.core.behaviour.exchange import ENDINGS, UNHEARD, Status

Tone = Literal["ok", "busy", "warning", "error", "stale"]

LOADED = "The gripper may hold a load."
_RELEASE = "The task Release ends the grip."
_CHECK_AND_RESUME = "Remove the cause, see that it is safe to go on, and resume."
_AFTER_STOP = {  # by the rig's cause
    "requested": "Resume when it is safe. Nothing moves until the next command.",
    "stopped_earlier": "See that it is safe to go on, and resume.",
    "shutdown": "Start it again. This page finds it by itself.",
    "board_missing": "Check that board's cable and power, and then resume.",
    "stall": "Free the joint or take the load off it, and then resume.",
    "fault": "Check that joint's motor and encoder leads, and then resume.",
    "emergency_stop": "Release the emergency stop, and then resume.",
    "host_silent": "Check the USB cables, and that the computer is not overloaded. Then resume.",
    "objection": "End the other program, and then resume.",
    "resume_failed": "Check the boards under Health, and resume again.",
    "homing_failed": "See that the joint moves freely and that its switch works. Then resume, and home again.",
}


class Headline(NamedTuple):
    """`action` is the command that does the `step`, if one does."""

    title: str
    tone: Tone
    reason: str = ""
    step: str = ""
    action: Literal["", "home", "resume"] = ""


def under_way(status: Status) -> bool:
    """Whether a behaviour's run has begun and not ended."""
    return status.stage not in ("idle", *ENDINGS)


def is_loaded(snapshot: Snapshot) -> bool:
    """Whether a behaviour may be holding something."""
    return any(status.values.get("loaded") for status in snapshot.statuses.values())


def sentence(text: str) -> str:
    """A reason with a full stop. It keeps its first letter if that begins a name, such as `j2` or `motor_x`."""
    text = text.strip().replace("`", "")
    first = text.partition(" ")[0]
    begun = text[:1].upper() + text[1:] if first.isalpha() and (len(first) > 1 or first == "a") else text
    return begun if not text or text[-1] in ".!?" else f"{begun}."


def unhomed(subject: Subject, known: Collection[str]) -> list[str]:
    """The joints that need a zero, and are not among those whose position is known."""
    drives = subject.rig.home_pose() if subject.rig else ()
    limited = (name for name in drives if not subject.model.joints[name].continuous)
    return [name for name in limited if name not in known]


def headline(subject: Subject, snapshot: Snapshot) -> Headline:
    """The most urgent thing that there is to say."""
    if trouble := _trouble(subject, snapshot):
        return trouble._replace(reason=f"{trouble.reason} {LOADED}".strip()) if is_loaded(snapshot) else trouble
    return _work(snapshot) or _health(snapshot) or Headline("Ready", "ok", "", _first_step(subject))


def recorded_headline(subject: Subject, snapshot: Snapshot) -> Headline:
    """As `headline`, for a bag, which may have no status of its rig."""
    if snapshot.state.rig is UNHEARD:
        return Headline("No readings" if snapshot.stale else "Recorded", "stale", sentence(snapshot.stale))
    return headline(subject, snapshot)._replace(step="", action="")


def _trouble(subject: Subject, snapshot: Snapshot) -> Headline | None:
    """Why the rig cannot move."""
    rig, reason = snapshot.state.rig, sentence(snapshot.state.rig.reason)
    if rig is UNHEARD:
        return Headline("No robot", "stale", sentence(snapshot.stale), "This page finds it by itself once it runs.")
    if rig.state == "stopped":
        action: Literal["", "resume"] = "" if rig.cause == "shutdown" else "resume"
        return Headline("Stopped", "error", reason, _AFTER_STOP.get(rig.cause, _CHECK_AND_RESUME), action)
    if rig.state == "connecting":
        step = "Check the cables and the power of the boards." if rig.cause == "board_missing" else ""
        return Headline("Connecting", "warning", reason, step)
    if rig.state == "homing":
        return Headline("Homing", "busy", reason, "Keep clear of the joints.")
    if snapshot.stale:
        step = "See that it is still running."
        if not unhomed(subject, ()):
            return Headline("No readings", "stale", sentence(snapshot.stale), step)
        step += " If it has been switched off and on, home it."
        return Headline("No readings", "stale", sentence(snapshot.stale), step, "home")
    if joints := unhomed(subject, snapshot.state.positions):
        return Headline(
            "Not homed", "warning", f"It does not know the position of {', '.join(joints)}.", "Home it.", "home"
        )
    return None


def _work(snapshot: Snapshot) -> Headline | None:
    for group, status in snapshot.statuses.items():
        if under_way(status):
            return Headline("Working", "busy", f"{words(status.stage)} ({group}).", "Keep clear of it.")
    for status in snapshot.statuses.values():
        if status.stage == "failed":
            step = f"{LOADED} {_RELEASE}" if status.values.get("loaded") else "It is ready for another task."
            if status.cause == "rig_not_ready":  # its reason says that the rig is stopped, which is over
                return Headline("Task ended", "warning", "A stop ended the last task.", step)
            return Headline("Task failed", "warning", sentence(status.reason), step)
        if status.values.get("loaded"):
            title = "Holding" if status.values.get("claimed") else "May be loaded"
            return Headline(title, "ok" if status.values.get("claimed") else "warning", "", _RELEASE)
    return None


def _health(snapshot: Snapshot) -> Headline | None:
    for finding in snapshot.health:
        if finding.level == "error":
            return Headline(
                "Needs care", "warning", f"{finding.part}: {finding.message}.", finding.advice.replace("`", "")
            )
    return None


def _first_step(subject: Subject) -> str:
    return "Start a task, or move it under Jog." if subject.groups else "Hold a control under Jog to move it."
