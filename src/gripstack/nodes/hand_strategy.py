"""The node `hand_strategy`."""

from gripstack.hand.settings import HandSettings
from gripstack.hand.strategy import Hand
from gripstack.nodes.behaviour_node import BehaviourNode


class HandStrategy(BehaviourNode[HandSettings]):
    """Serves `hand/pick`, `hand/release` and `hand/cancel`."""

    behaviour: Hand

    def __init__(self) -> None:
        super().__init__("hand_strategy", HandSettings, "hand", Hand)
        self.offer("pick", self.behaviour.pick)
        self.offer("release", self.behaviour.release)
