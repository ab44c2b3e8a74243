"""The doctor's findings on each board and sensor."""

from collections.abc import Sequence

from nicegui.elements.mixins.text_element import TextElement

from gripstack.console.page.widgets import element, put, text
from gripstack.console.snapshot import Snapshot, Subject
from gripstack.core.boards.findings import Finding

_RANKS = {"error": 0, "warning": 1, "ok": 2}
_SIGNS = {"error": "✕", "warning": "!", "ok": "✓"}


def worst(findings: Sequence[Finding]) -> str:
    """The gravest level among them."""
    return min((finding.level for finding in findings), key=_RANKS.__getitem__, default="ok")


class Health:
    """What needs attention comes first. The rest is in the doctor's order: each board, and then its parts."""

    def __init__(self, subject: Subject) -> None:
        self._boards = subject.rig.file.boards if subject.rig else {}
        self._summary = text("p", classes="summary")
        self._list = element("ul", "findings")
        self._layout: Sequence[tuple[str, str, str]] = []
        self._messages: list[TextElement] = []

    def show(self, snapshot: Snapshot) -> None:
        """The rows are made anew only when a level changes."""
        findings = sorted(snapshot.health, key=lambda finding: _RANKS[finding.level])
        amiss = sum(finding.level != "ok" for finding in findings)
        well = "Its one part is well." if len(findings) == 1 else f"All {len(findings)} parts are well."
        verdict = f"{amiss} of {len(findings)} need{'s' if amiss == 1 else ''} attention." if amiss else well
        self._summary.text = verdict if findings else "There is no report from the boards."
        put(self._summary, data_tone=worst(findings) if findings else "stale")
        if (layout := [(each.part, each.level, each.advice) for each in findings]) != self._layout:
            self._layout = layout
            with self._list.clear():
                self._messages = [self._add_row(finding) for finding in findings]
        for message, finding in zip(self._messages, findings, strict=True):
            message.text = finding.message
            put(message, title=finding.message)

    def _add_row(self, finding: Finding) -> TextElement:
        is_part = finding.level == "ok" and finding.part not in self._boards
        with element("li", "part" if is_part else "", data_tone=finding.level):
            text("span", _SIGNS[finding.level], "sign", role="img", aria_label=finding.level)
            text("strong", finding.part)
            message = text("span", classes="message")
            if finding.advice:
                text("small", finding.advice.replace("`", ""))
        return message
