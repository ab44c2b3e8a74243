"""The JINZU hand, as a plug-in."""

from gripstack.plugin import BehaviourKind, Option, Plugin
from gripstack.resources import CONFIG

OBJECTS = ("bottle-a", "bottle-b", "bottle-c", "plant-pot", "trash-box", "bucket")  # the paper's

PLUGIN = Plugin(
    rigs={"jinzu": CONFIG / "jinzu.yaml"},
    default_rig="jinzu",
    behaviours={
        "hand_strategy": BehaviourKind(
            "gripstack.hand.strategy:Hand",
            scene="gripstack.hand.sim.pick:default_hardware",
            scene_options={"object": Option("The object in front of the JINZU hand.", OBJECTS)},
            plot="gripstack.hand.bag_plot:Traces",
            panel="gripstack.hand.panel:HandPanel",
        )
    },
    demos={
        "pick": "gripstack.hand.cli.demo_pick:pick",
        "tidy": "gripstack.hand.cli.demo_tidy:tidy",
        **{task: f"gripstack.hand.cli.demo_tasks:{task}" for task in ("palm", "rake", "scoop", "page")},
    },
    commands={
        "pinch": "gripstack.hand.cli.pinch:pinch",
        "trials pick": "gripstack.hand.cli.trials:pick",
        "trials paper": "gripstack.hand.cli.trials:paper",
    },
)
