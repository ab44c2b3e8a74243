"""A parallel gripper with an HX711 load cell. gripstack imports the code that this names only when it needs it."""

from pathlib import Path

from gripstack.plugin import BehaviourKind, BoardKind, Plugin, Task

HERE = Path(__file__).parent
LOAD_CELL = BoardKind(
    code=40,
    spec="parallel_gripper.board:LoadCellSpec",
    records="parallel_gripper.board",
    driver="parallel_gripper.board:LoadCell",
    firmware=HERE / "load_cell_board",
    devices="parallel_gripper.sim:Hx711",
    check="parallel_gripper.board:check",
    panel="parallel_gripper.panel:GripPanel",
)
PLUGIN = Plugin(
    rigs={"parallel_gripper": HERE / "parallel_gripper.yaml"},
    boards={"load_cell": LOAD_CELL},
    behaviours={"picker": BehaviourKind("parallel_gripper.picker:Picker", scene="parallel_gripper.sim:scene")},
    demos={"lift": Task("parallel_gripper", ("picker/pick",), judge="parallel_gripper.sim:lifted")},
)
