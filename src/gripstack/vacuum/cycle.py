"""The grasp cycle, which the CTSA-II paper leaves open: adapt, close, lift and watch; carry, set down and vent.

Any vacuum counts as a load, since the sensors may miss a light object. An object is claimed only while they show that
it hangs in the hand.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

import numpy as np

from gripstack.core.behaviour.base import Host, Steps
from gripstack.core.behaviour.exchange import Command, Observation, Value
from gripstack.core.behaviour.services import service
from gripstack.core.behaviour.shapes import Shape
from gripstack.core.behaviour.tool_moves import ARRIVED
from gripstack.core.behaviour.touchdown import APPROACH
from gripstack.core.behaviour.waiting import wait
from gripstack.core.config.description import Description
from gripstack.core.validation import validated
from gripstack.errors import GripstackError
from gripstack.vacuum import markers
from gripstack.vacuum.air import SUPPLY_RESERVE, Trouble, kpa
from gripstack.vacuum.evidence import Evidence, Reading
from gripstack.vacuum.moves import BY_HAND
from gripstack.vacuum.rescue import RescuePolicy
from gripstack.vacuum.sensing import VacuumSensing
from gripstack.vacuum.settings import VacuumSettings
from gripstack.vacuum.strength import Demand, demand
from gripstack.vacuum.weighing import grams

SEAL_TIME = 0.3  # s for which the leak is measured before a lift
PROPPED = 0.82  # of the empty hand's pumping; pins that are only pushed in do not save so much
COLLAPSED = 0.9  # of the same; pins that take so much have closed in from the side
CLOSED_STAGES = ("close", "lift", "holding", "carry", "set_down")
FALLEN = "the vacuum was too weak on the way, so the object may have fallen"
STAYS_CLOSED = f"the hand stays closed: call vacuum/release if table_height_m is right and the way clear, or {BY_HAND}"


class VacuumHand(VacuumSensing):
    """`pick`, `release` and `let_go` start runs. With or without one, it watches any vacuum, and sets its load down.

    `parameters` gives the settings for what it does unasked. By default they are the last run's, or the rig file's.
    """

    group, parameters = "vacuum", VacuumSettings

    def __init__(self, rig: Description, parameters: Callable[[], VacuumSettings] | None = None) -> None:
        from_file = validated(VacuumSettings, rig.file.nodes.get("vacuum_cycle") or {}, str(rig.path))
        super().__init__(rig, parameters() if parameters else from_file)
        self._parameters = parameters or (lambda: self.settings)
        self._policy = RescuePolicy()
        self._leak = 0.0  # Pa/s, as the last pick measured it
        self._told: tuple[object, ...] = ()  # the state of trouble that the status has explained
        self._warned = False  # whether the status is a warning of the watch's own

    @classmethod
    def create(cls, rig: Description, host: Host) -> "VacuumHand":
        return cls(rig, host.settings)

    def shapes(self) -> list[Shape]:
        """Its stage, its pressures, and the membrane in the colour of its vacuum."""
        return markers.shapes(self)

    def need(self, settings: VacuumSettings) -> Demand:
        """The suctions for the payload, or InputError if the hand or its mount cannot do what the settings ask."""
        self.tool.check_reach(self.tool.position_or_home, "a pick")
        self._check_heights(settings)
        most = -self.body.board.max_vacuum_kpa * 1e3
        return demand(self.body.hand, settings.payload_kg, settings.margin, most, settings.grip_factor)

    def check_carry(self, settings: VacuumSettings) -> None:
        """Raise InputError if the mount cannot make the carry from here, and set the load down after it."""
        if given := [name for name in ("carry_x_m", "carry_y_m") if getattr(settings, name)]:
            x, y, z = self.tool.position_or_home
            aloft, table = max(z, settings.table_height_m + settings.lift_m), settings.table_height_m - settings.press_m
            way = [(x + settings.carry_x_m, y + settings.carry_y_m, aloft), (math.nan, math.nan, table)]
            self.tool.check_reach(way, " with ".join(given))

    @service
    def pick(self, settings: VacuumSettings) -> int:
        """Pick up what is under the hand, and hold it."""
        need = self.need(settings)
        measured = not math.isnan(self.air.suction)  # if not, the run fails at once and names the wire
        if self.load.present and measured and (not self.running or self._holding):
            raise GripstackError(
                f"the hand has a vacuum of {kpa(self.air.suction)}, and may hold something: release it first"
            )
        run = self.start(lambda: self._pick(need), failure="", setpoint_kpa=round(-need.held / 1e3, 2))
        return self._begun(run, settings)

    @service
    def release(self, settings: VacuumSettings) -> int:
        """Carry the object by the parameters' carry x and y, and set it down."""
        self._check_heights(settings)
        self.check_carry(settings)
        self._stop_holding()
        start = self.start if settings.carry_x_m or settings.carry_y_m else self.start_vertical
        return self._begun(start(self._release, **self._first_values()), settings)

    @service
    def let_go(self, settings: VacuumSettings) -> int:
        """Vent where the hand is, while you hold the object. Nothing else moves."""
        self._stop_holding()
        return self._begun(self.start_anywhere(self._let_go, **self._first_values()), settings)

    def cancel(self, reason: str = "cancel was requested", *, joints: bool = True, base: bool = True) -> Command:
        """End the run. During a trouble that also calls the rescue off; another node's trajectory only puts it off."""
        if self.load.trouble and joints:
            self._policy.call_off(self.load.alarm)
        return super().cancel(reason, joints=joints, base=base)

    def fail(self, reason: str) -> Command:
        """End the run in `failed`. A motor's board may find a jam before the run does: that too is `blocked`."""
        rig = self.seen.rig
        z_stalled = rig.cause == "stall" and not set(self.mount.vertical).isdisjoint(rig.joints)
        if self.running and z_stalled and not self.status.values.get("failure"):
            self.note(failure="blocked")
        return super().fail(reason)

    def lose_sight(self, reason: str) -> Command:
        """Observations have stopped coming. The pressures are then unknown, so the hand counts as loaded."""
        self.air.take({}, self.clock)
        self.load.lose_sight()
        self.note(object=self.load.evidence.object, evidence=self.load.evidence.source)
        return super().lose_sight(reason)

    def crash(self, bug: Exception) -> Command:
        """Its own code has raised an exception, so the evidence may have gone unseen."""
        self.load.evidence.doubt("its watch broke off")
        self.note(object=self.load.evidence.object, evidence=self.load.evidence.source)
        return super().crash(bug)

    def step(self, seen: Observation) -> Command:
        """Take an observation, and move the run on.

        Other nodes may move the hand while it is `holding`, and what they did before a rescue does not end that.
        """
        if self._holding or not self.running:
            seen = replace(seen, motions=())
        return super().step(seen)

    def watch(self) -> None:
        """Judge the load, keep the status true, and start a rescue if no run is there to do it."""
        air, load = self.air, self.load
        heard, was_venting = self.hears_board(), air.valves.vent_valve
        air.take(self.seen.reports if heard else {}, self.clock)
        if heard:
            aloft = not self.z <= self.rests[0] + self.slack  # an unknown height counts too
            load.update(self.settings, aloft, self.tool.is_still, self.set_down_time, self.clock)
            if load.evidence.claimed:
                load.evidence.follow(self.reading, self.clock, self.settings.claim_time_s, air.jolted(self._leak))
        else:
            load.lose_sight()
        venting = air.valves.vent_valve
        alarm = load.alarm if load.trouble else None
        self._policy.update(self.clock, self.z, alarm, venting and load.present, self.tool.is_still)
        if self.running:
            if venting and not was_venting and self.status.stage in CLOSED_STAGES:
                self._yield_to_vent()
        elif load.trouble:
            self._answer(load.trouble)
        elif self._warned and heard:
            self._end_warning()
        if self.differs(**self._facts()):
            stage = self.status.stage
            if stage == "holding" and not (load.present or self.running):
                stage = "done"
            keeps_reason = stage in ("adapt", "close", "failed", "cancelled")
            self.announce(stage, self.status.reason if keeps_reason else self._state(), **self._facts())

    @property
    def _holding(self) -> bool:
        return self.running and self.status.stage == "holding"

    def _facts(self) -> dict[str, Value]:
        facts = {"loaded": self.load.present, **self.load.evidence.values()}
        return facts if self.load.present else facts | {"claimed": False, "object": "none", "evidence": ""}

    def _state(self) -> str:
        """A sentence that says what is known of the load."""
        if math.isnan(self.air.suction):
            return "the pressure in the hand is not known, so it counts as loaded"
        state = f"the hand has a vacuum of {kpa(self.air.suction)}; {self.load.evidence.words}"
        if self.load.by_suction and (allowed := self.settings.suction_time_s):
            state += f"; a load may hang by suction alone, so it is set down {allowed:g} s after the hand closed"
        state = state if self.load.present else "the hand has no vacuum"
        return f"{state}; {FALLEN}" if self.load.faded else state

    def _answer(self, trouble: Trouble) -> None:
        """Deal with a trouble that arose outside any run: start a rescue, or report why none can start."""
        rig, policy = self.seen.rig, self._policy
        if policy.called_off:
            advice = f"its rescue was cancelled: call vacuum/release, or {BY_HAND}"
        elif policy.stays:
            advice = f"the hand stays where it is: call vacuum/release, or {BY_HAND}"
        elif rig.state != "ready":
            advice = f"the rig is {rig.state} ({rig.reason}), so nothing moves: hold the object, or resume to lower it"
        elif unhomed := [name for name in self.mount.vertical if name not in self.seen.positions]:
            advice = f"{', '.join(unhomed)} is not homed, so it cannot set the load down: {BY_HAND}"
        elif not policy.may_try:
            advice = "its rescue was interrupted, and starts again when the hand is at rest"
        else:
            self.settings, self._told, self._warned = self._parameters(), (), False
            self.start_vertical(self._rescue, **self._first_values(), **self._facts())
            return
        if (state := self._trouble_state(trouble)) != self._told:
            self._told, self._warned = state, True
            outcome = f"{FALLEN}; {advice}" if self.load.faded else advice
            stage = "cancelled" if policy.called_off else "failed"
            self.announce(stage, f"{trouble}; {outcome}", failure=trouble.name, **self._facts())

    def _end_warning(self) -> None:
        """Report that a trouble which arose outside any run has passed."""
        self._warned, self._told = False, ()
        if self.load.present and not self.air.valves.vent_valve:
            self.announce("holding", f"the trouble has passed; {self._state()}", failure="", **self._facts())
        elif self.load.faded:
            first_clause = self.status.reason.partition(";")[0]  # the advice after it is out of date
            self.announce("failed", f"{first_clause}; {self._state()}", **self._facts())

    def _yield_to_vent(self) -> None:
        """Fail the run because another node opened the vent. Someone may have a hand under it, so the mount stops."""
        self.note(failure="vented", **self._facts())
        self.command = self.fail("vented: another node opened the vent; the hand stays where it is")

    def _trouble_state(self, trouble: Trouble) -> tuple[object, ...]:
        return trouble.name, self.load.faded, self._policy.called_off, self._policy.stays or self.seen.rig.state

    def _check_heights(self, settings: VacuumSettings) -> None:
        table, check = settings.table_height_m, self.tool.check_height
        check(table - settings.press_m, "table_height_m")
        check(table + settings.lift_m, "lift_m")
        if settings.support_force_n:
            check(table - settings.press_m - APPROACH / 2, "feeling for the table, unless support_force_n is 0,")

    def _stop_holding(self) -> None:
        """End a pick that is `holding`, without a report, so that the next run can take over."""
        if self._holding:
            self._steps = None

    def _first_values(self) -> dict[str, float | str]:
        held = self.load.picked.held if self.load.picked else self.air.held
        return {"failure": "", "setpoint_kpa": round(-held / 1e3, 2) if held > 0 else 0.0}

    def _begun(self, run: int, settings: VacuumSettings) -> int:
        """Reset the watch for a run that has just started, and give that run's id."""
        self.settings, self._policy, self._told, self._warned = settings, RescuePolicy(), (), False
        self.air.reset(self.clock)
        self.load.trouble = None
        return run

    def _pick(self, need: Demand) -> Steps[None]:
        air, load = self.air, self.load
        if trouble := air.broken_wire() or air.low_supply(need, SUPPLY_RESERVE):
            self.give_up(trouble, "nothing has moved")
        if load.present:
            self.give_up(Trouble("blocked", "the hand has just been closed"), "nothing has moved")
        self.report("adapt", "tries the empty hand, and lowers it until the pins have adapted")
        yield from self.tool.set_upright()
        when_empty, pressing = (yield from self.time_emptying(need)), list[Reading]()
        if trouble := (yield from self.let_air_in()):
            self._leave(trouble, "nothing was lifted")
        if trouble := (yield from self.observing(self.press(), lambda: pressing.append(self.reading))):
            yield from self.retreat()
            self.give_up(trouble, "nothing was lifted")
        yield from self._close(need, when_empty)
        self._leak = air.leak
        self.report("lift", f"the hand loses {air.leak / 1e3:.1f} kPa/s", leak_kpa_s=air.leak / 1e3)
        if not (yield from self.lift_and_weigh(pressing)):
            yield from self._rescue()
        if (weight := load.evidence.weight).known:
            self.note(weight_g=grams(weight.force), weight_doubt_g=grams(weight.doubt))
        if trouble := self.overweight():
            yield from self._rescue(trouble)
        if load.faded or load.picked is None:
            load.evidence.doubt("the vacuum was not seen to hold")
        self.report("holding", self._state(), **self._facts())
        yield from wait(self, math.inf, self.disturbed)
        yield from self._rescue()

    def _close(self, need: Demand, when_empty: float) -> Steps[None]:
        """Pull the vacuum, and check the seal. If either fails, the hand opens and the run fails."""
        load, settings, contact = self.load, self.settings, self.pressed.contact
        reason = f"pulls {kpa(need.held)}, for {settings.payload_kg * 1e3:g} g"
        self.report("close", reason, contact_m=round(contact, 4))
        rest = self.z

        def remember_the_press() -> None:
            load.rest, load.free_effort = rest, self.pressed.free_effort

        emptying = yield from self.observing(self.time_emptying(need), remember_the_press)
        if trouble := (yield from self.pull_vacuum(need)):
            yield from self._abandon(trouble, "nothing was lifted")
        load.picked, load.evidence = need, Evidence("it has yet to be weighed")
        is_high = contact > settings.table_height_m + settings.table_error_m + APPROACH
        load.evidence.touched = is_high or emptying < PROPPED * when_empty
        load.by_suction = not emptying > COLLAPSED * when_empty
        self.note(touched=load.evidence.touched, by_suction=load.by_suction)
        yield from wait(self, SEAL_TIME, self.disturbed)
        yield from wait(self, settings.air_time_s, lambda: self.disturbed() or not self.air.leaking)
        if self.disturbed():
            yield from self._abandon(self._cause(), "nothing was lifted")

    def _release(self) -> Steps[None]:
        settings, here, load = self.settings, self.tool.position, self.load
        was_claimed, lost = load.evidence.claimed, ""
        if load.present:
            if (settings.carry_x_m or settings.carry_y_m) and not self.air.valves.vent_valve:
                self.report("carry", "carries, and watches its sensors")
                clear = self.tool.nearest(self.rests[1] + settings.lift_m)
                is_low = here[2] < clear - 2 * ARRIVED
                if is_low and not (yield from self.carry(clear)):
                    yield from self._rescue()
                if not (yield from self.carry(xy=np.add(here[:2], (settings.carry_x_m, settings.carry_y_m)))):
                    yield from self._rescue()
            lost = load.evidence.words if was_claimed and load.evidence.object == "lost" else ""
            self._begin_set_down("lowers to the table")
            if obstacle := (yield from self.set_down(asked=True)):
                self._leave(obstacle, f"{load.trouble}; {STAYS_CLOSED}" if load.trouble else STAYS_CLOSED)
            if load.faded:
                yield from self._abandon(self._cause(), FALLEN)
        if trouble := (yield from self.vent()):
            self._leave(trouble, "the hand stays where it is")
        yield from self.retreat()
        if lost:
            self.give_up(Trouble("lost", f"on the way, {lost}"), "the hand is open and clear")
        self.report("done", "the hand is open and clear")

    def _let_go(self) -> Steps[None]:
        if trouble := (yield from self.vent()):
            self._leave(trouble, "the hand is not known to be open, so keep holding the object")
        self.report("done", "the hand is open")

    def _rescue(self, trouble: Trouble | None = None) -> Steps[None]:
        """Set the load down straight below, wherever the hand is, and fail the run with the trouble."""
        load, trouble = self.load, trouble or self._cause()
        self._policy.count_try()
        self._begin_set_down(f"sets the object down early: {trouble.evidence}")
        obstacle = yield from self.set_down(asked=False)
        trouble = load.trouble or trouble
        if load.faded:
            outcome = FALLEN
        elif math.isnan(self.air.suction):
            outcome = "the board pumped all the way down, but the vacuum was not measured"
        else:
            outcome = "the hand came down while the vacuum still held"
        if obstacle and obstacle.name == "blocked":
            self._leave(obstacle, f"{trouble}; {STAYS_CLOSED}")
        if obstacle:
            self._leave(trouble, f"{outcome}; {obstacle.evidence}, so {STAYS_CLOSED}")
        yield from self._abandon(trouble, outcome)

    def _begin_set_down(self, reason: str) -> None:
        """Enter that stage. The table is about to take the weight, so the claim ends here."""
        self.load.evidence.doubt("it was lowered to be set down")
        self.report("set_down", reason, **self._facts())

    def _cause(self) -> Trouble:
        return self.load.trouble or Trouble("leak", "the vacuum faded")

    def _abandon(self, trouble: Trouble, outcome: str) -> Steps[None]:
        """With the hand on the table: vent it, retreat if it did open, and fail the run."""
        if (yield from self.vent()):
            self._leave(trouble, f"{outcome}; it is not known to be open, so it stays down")
        yield from self.retreat()
        self.give_up(trouble, outcome)

    def _leave(self, trouble: Trouble, outcome: str) -> NoReturn:
        """Fail the run with the hand closed and in place. No rescue could do more from here."""
        self._policy.leave_at(self.z)
        self._told = self._trouble_state(self.load.trouble or trouble)
        self.give_up(trouble, outcome)
