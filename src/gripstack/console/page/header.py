"""The top of the page, which is always in view: the rig's state, the next step, and the stop."""

from gripstack.console.headline import LOADED, headline, is_loaded, recorded_headline
from gripstack.console.homing import home, homing_words, to_home
from gripstack.console.page.controls import Controls
from gripstack.console.page.widgets import Question, element, put, text
from gripstack.console.snapshot import Snapshot, Subject
from gripstack.script import Robot


class Header:
    """Without `controls` it is a bag's, whose name is `origin`."""

    def __init__(self, subject: Subject, controls: Controls | None, origin: str = "") -> None:
        self._subject, self._controls = subject, controls
        self._to_home: list[str] = []
        with element("header", "top"):
            with element("div", "bar"):
                with element("div", "name"):
                    text("h1", subject.name)
                    self._origin = text("span", origin, "origin")
                with element("div", "state", role="status"):
                    self._title = text("strong", "Connecting", "pill", data_tone="stale")
                    with element("p"):
                        self._reason, self._step = text("span", classes="reason"), text("span", classes="step")
                if controls:
                    self._add_controls(controls)
            text("p", "No word from the console. What you see is old, and the stop may not work.", "banner offline")
            element("p", "banner unstopped", role="alert")
            if controls:
                with element("div", "banner locked") as self._locked:
                    text("span", "Another page has the control. You can watch, stop and cancel.")
                    controls.button("Take control", lambda _: controls.steering.take(controls.seat))
                self._locked.visible = False
                self._question = Question()

    def show(self, snapshot: Snapshot) -> None:
        """Say what is most urgent."""
        news = (headline if self._controls else recorded_headline)(self._subject, snapshot)
        self._title.text, self._reason.text = news.title, news.reason
        put(self._title, data_tone=news.tone)
        if not self._controls:
            return
        steering = self._controls.steering
        self._step.text = news.step
        self._home.visible, self._resume.visible = news.action == "home", news.action == "resume"
        self._locked.visible = steering.is_locked(self._controls.seat)
        joints = to_home(self._subject, snapshot) if news.action == "home" else []
        if joints != self._to_home:  # the question was about others
            self._to_home = joints
            self._question.close()
        if robot := steering.live.robot:
            place = robot.namespace.strip("/")
            self._origin.text = ("simulated" if robot.simulated else "real robot") + (f" in /{place}" if place else "")

    def _add_controls(self, controls: Controls) -> None:
        with element("div", "next"):
            self._home = controls.button("Home…", lambda _: self._ask_to_home(controls), "primary")
            self._resume = controls.button("Resume", lambda beat: controls.order(beat, Robot.resume), "primary")
        self._home.visible = self._resume.visible = False
        with text("button", "STOP", "stop", type="button", aria_keyshortcuts="Escape", aria_label="Stop"):
            text("kbd", "Esc")

    def _ask_to_home(self, controls: Controls) -> None:
        if not (joints := self._to_home):
            return

        async def go_ahead(beat: float) -> None:
            self._question.close()
            await controls.order(beat, lambda robot: home(robot, joints))

        live = controls.steering.live
        warning = f"{LOADED} Hold or support it. " if is_loaded(live.snapshot()) else ""
        with self._question.ask(warning + homing_words(live.rig, joints)):
            controls.button("Home now", go_ahead, "primary")
