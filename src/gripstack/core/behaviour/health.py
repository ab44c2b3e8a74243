"""The topic `rig/health`: the doctor's findings on a running rig."""

from collections.abc import Sequence

from gripstack.core.behaviour.statuses import ERROR, OK, STATUS, WARN, write_diagnostic
from gripstack.core.boards.channels import Channel, Make, Message
from gripstack.core.boards.findings import Finding

_LEVELS = {"ok": OK, "warning": WARN, "error": ERROR}


def _write(make: Make, header: Message, findings: Sequence[Finding]) -> Message:
    rows = [write_diagnostic(make, f.part, _LEVELS[f.level], f.message, {"advice": f.advice}) for f in findings]
    return make(STATUS, header=header, status=rows)


def read_findings(message: Message) -> list[Finding]:
    """The statuses of any DiagnosticArray. One that is stale counts as an error."""
    findings = []
    for status in message.status:
        level = status.level if isinstance(status.level, bytes) else bytes([status.level])  # rclpy's, or a bag's
        advice = next((pair.value for pair in status.values if pair.key == "advice"), "")
        findings.append(
            Finding(
                status.name, "ok" if level == OK else "warning" if level == WARN else "error", status.message, advice
            )
        )
    return findings


HEALTH: Channel[Sequence[Finding]] = Channel("rig/health", STATUS, _write, read_findings, latched=True)
