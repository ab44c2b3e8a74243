"""What the rig's behaviours say of their loads."""

from gripstack.script.link import Link
from gripstack.script.requests import Services


def load_held(link: Link, services: Services) -> str:
    """Why a gripper may be holding something, and what to do about it. It is empty if no behaviour says so."""
    for group in services.groups:
        if not (statuses := link.latest_run(group)):
            return f"the node of {group} is not running, and so cannot tell whether something is held: start it"
        if statuses[-1][1].values.get("loaded"):
            release = f"{group}/release"
            advice = f"call {release} first" if release in services.names else "release it first, with `move`"
            return f"{group} may be holding something, which could fall: {advice}"
    return ""
