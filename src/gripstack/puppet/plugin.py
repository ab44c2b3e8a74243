"""The puppet arm, as a plug-in."""

from gripstack.plugin import BehaviourKind, BoardKind, Option, Plugin, Section
from gripstack.resources import CONFIG, FIRMWARE

FOLLOWER = {
    "follower_urdf": Option("Another follower's URDF. By default, the rig's own arm.", file=True),
    "joint_map": Option("The follower's joint map. By default, joints of equal names are paired.", file=True),
    "trajectory_topic": Option("The topic of the follower's controller. By default, joint_trajectory."),
}

PLUGIN = Plugin(
    rigs={"puppet": CONFIG / "puppet.yaml"},
    boards={
        "servo": BoardKind(
            code=5,
            spec="gripstack.puppet.board.spec:ServoBoardSpec",
            records="gripstack.puppet.board.records",
            driver="gripstack.puppet.board.driver:ServoBoard",
            firmware=FIRMWARE / "servo_board",
            devices="gripstack.puppet.board.devices:HobbyServos",
            check="gripstack.puppet.board.checks:check_servos",
            calibration={
                "servos": Section(
                    "gripstack.puppet.board.spec:ServoFit", "gripstack.puppet.board.guide:servos", named=True
                )
            },
        )
    },
    behaviours={
        "puppet_mirror": BehaviourKind(
            "gripstack.puppet.mirror:Mirror",
            options=FOLLOWER,
            scene="gripstack.puppet.sim.task:default_hardware",
            needs_its_scene=True,
            panel="gripstack.puppet.panel:PuppetPanel",
        )
    },
    obeyed_topics=("puppet/joint_states",),
    demos={"puppet": "gripstack.puppet.cli.demo:puppet"},
    commands={"puppet": "gripstack.puppet.cli.commands:app"},
)
