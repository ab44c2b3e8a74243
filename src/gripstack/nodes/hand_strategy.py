"""The node `hand_strategy`."""

from gripstack.hand.markers import HandSketch
from gripstack.hand.settings import HandSettings
from gripstack.hand.strategy import Hand
from gripstack.nodes.behaviour_node import BehaviourNode
from gripstack.nodes.markers import Markers


class HandStrategy(BehaviourNode[HandSettings]):
    """Serves `hand/pick`, `hand/release` and `hand/cancel`, and draws on `hand/markers`."""

    behaviour: Hand

    def __init__(self) -> None:
        super().__init__("hand_strategy", HandSettings, "hand", Hand)
        hand, sketch = self.behaviour, HandSketch(self.behaviour.body)
        self.offer("pick", hand.pick)
        self.offer("release", hand.release)
        Markers(
            self,
            "hand/markers",
            draw=lambda: sketch.shapes(hand.status, hand.seen),
            update=lambda: sketch.update(hand.status, hand.seen, self.settings()),
        )
