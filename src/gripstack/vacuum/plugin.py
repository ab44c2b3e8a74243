"""The vacuum pin hand, as a plug-in."""

from gripstack.plugin import BehaviourKind, BoardKind, Plugin, Section
from gripstack.resources import CONFIG, FIRMWARE

PLUGIN = Plugin(
    rigs={"vacuum": CONFIG / "vacuum.yaml", "vacuum_arm": CONFIG / "vacuum_arm.yaml"},
    boards={
        "vacuum": BoardKind(
            code=3,
            spec="gripstack.vacuum.board.spec:VacuumBoardSpec",
            records="gripstack.vacuum.board.records",
            driver="gripstack.vacuum.board.driver:VacuumBoard",
            firmware=FIRMWARE / "vacuum_board",
            devices="gripstack.vacuum.board.devices:VacuumParts",
            check="gripstack.vacuum.board.checks:check",
            calibration={
                "vacuum": Section("gripstack.vacuum.board.spec:VacuumFit", "gripstack.vacuum.board.guide:vacuum"),
                "vacuum_load_cell": Section(
                    "gripstack.vacuum.board.load_spec:LoadCellFit", "gripstack.vacuum.board.guide:load_cell"
                ),
            },
        )
    },
    behaviours={
        "vacuum_cycle": BehaviourKind(
            "gripstack.vacuum.cycle:VacuumHand",
            scene="gripstack.vacuum.sim.task:default_hardware",
            needs_its_scene=True,
            panel="gripstack.vacuum.panel:VacuumPanel",
        )
    },
    demos={"vacuum": "gripstack.vacuum.cli.demo:vacuum"},
    commands={"vacuum": "gripstack.vacuum.cli.commands:app"},
    columns={
        "vacuum/valves": {"position": "driven", "pumped.position": "time_s", "vacuum_valve.effort": "setpoint_pa"},
        "vacuum/switch": {"position": "pressed"},
    },
)
