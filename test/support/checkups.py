"""A rig in lock-step, with what its bridge would publish on `rig/health`."""

from gripstack.core.checks.checkup import Checkup

IN_TIME = 2.2  # s; docs/bring-up.md promises about two


class Patient:
    """Looks on whenever the rig of `loop` is updated. `alarms` has the part and the message of each fault so far."""

    def __init__(self, loop):
        self.loop, self.checkup = loop, Checkup(loop.rig.roster)
        self.history, self.alarms, self.each = [], set(), lambda: None
        update = loop.rig.update

        def update_and_look(now):
            update(now)
            if self.checkup.update(now):
                self.history.append((now, self.checkup.findings))
                self.alarms |= {(part, fault.message) for part, fault in self.faults.items()}

        loop.rig.update = update_and_look

    @property
    def faults(self):
        return {finding.part: finding for finding in self.checkup.findings if finding.level != "ok"}

    @property
    def was_sound(self):
        """Whether it has had findings, and never a fault among them."""
        assert not self.alarms, self.alarms
        return bool(self.history)

    def wait(self, seconds, until=lambda: False):
        for _ in range(round(seconds / self.loop.rig.description.period)):
            if until():
                return
            self.each()
            self.loop.step()

    def until(self, condition, seconds):
        self.wait(seconds, condition)
        assert condition(), self.faults

    def shows(self, part, words):
        """The fault, which must come in time."""
        self.until(lambda: part in self.faults and words in self.faults[part].message, IN_TIME)
        return self.faults[part]

    def recovers(self, later=0.0):
        self.until(lambda: not self.faults, IN_TIME + later)
