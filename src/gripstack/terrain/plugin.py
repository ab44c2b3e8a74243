"""The pin-array gripper that maps terrain, as a plug-in."""

from gripstack.plugin import BehaviourKind, BoardKind, Plugin, Section
from gripstack.resources import CONFIG, FIRMWARE

PLUGIN = Plugin(
    rigs={"terrain": CONFIG / "terrain.yaml", "terrain_arm": CONFIG / "terrain_arm.yaml"},
    boards={
        "pin": BoardKind(
            code=4,
            spec="gripstack.terrain.board.spec:PinBoardSpec",
            records="gripstack.terrain.board.records",
            driver="gripstack.terrain.board.driver:PinBoard",
            firmware=FIRMWARE / "pin_board",
            devices="gripstack.terrain.sim.pin_gripper:PinDevices",
            check="gripstack.terrain.board.checks:check_pins",
            calibration={
                "pins": Section(
                    "gripstack.terrain.board.spec:PinSensor", "gripstack.terrain.board.guide:pins", named=True
                )
            },
        )
    },
    behaviours={
        "terrain_gripper": BehaviourKind(
            "gripstack.terrain.gripper:Gripper",
            scene="gripstack.terrain.sim.task:default_hardware",
            needs_its_scene=True,
            panel="gripstack.terrain.panel:TerrainPanel",
        )
    },
    demos={"terrain": "gripstack.terrain.cli.demo:terrain"},
    commands={"terrain": "gripstack.terrain.cli.commands:app"},
    columns={
        "terrain/sensors": {
            "position": "height_m",
            "effort": "resistance_ohm",
            "lock.position": "locked",
            "lock.velocity": "moving",
            "lock.effort": "effort",
        }
    },
)
