"""How near JINZU's links come to the desk, the object and each other, by MuJoCo's geometry."""

import itertools

import mujoco
import numpy as np

from gripstack.sim.as_built import pads
from gripstack.sim.mujoco.objects import body_name


class Gaps:
    """It measures what is drawn as well as what collides, and the neighbours that MuJoCo does not collide.

    `nearest` has the least gap so far in m, by two bodies' names.
    """

    def __init__(self, hardware):
        self._hardware, self.nearest = hardware, {}
        model = hardware.engine.model
        outside = {model.geom("desk").id, model.geom(body_name("cylinder")).id}
        links = [geom for geom in range(model.ngeom) if model.geom_bodyid[geom] and geom not in outside]
        tyres = {model.body(f"{side}_tyre").id for side in ("left", "right")}  # balls, which only the floor meets
        solid = [geom for geom in links if model.geom_contype[geom] and model.geom_bodyid[geom] not in tyres]
        padded = {model.body(pad.link).id for pad in pads(hardware.rig, hardware.flaws)}  # drawn as if never compressed
        pairs = [*itertools.product([geom for geom in links if model.geom_bodyid[geom] not in padded], outside)]
        pairs += [(a, b) for a, b in itertools.combinations(solid, 2) if model.geom_bodyid[a] != model.geom_bodyid[b]]
        self._pairs = np.array(pairs)

    def measure(self):
        """Call it after each step. It looks five times a second."""
        if self._hardware.milliseconds % 200:
            return
        model, data, (first, second) = self._hardware.engine.model, self._hardware.engine.data, self._pairs.T
        apart = np.linalg.norm(data.geom_xpos[first] - data.geom_xpos[second], axis=1)
        for pair in self._pairs[apart < model.geom_rbound[first] + model.geom_rbound[second]].tolist():
            bodies = tuple(model.body(model.geom_bodyid[geom]).name for geom in pair)
            gap = mujoco.mj_geomDistance(model, data, *pair, 0.01, None)
            self.nearest[bodies] = min(gap, self.nearest.get(bodies, 1))

    def overlaps(self):
        """Those that have been more than 1 mm inside each other."""
        gaps, travel = dict(self.nearest), self._hardware.flaws.world.sponge.travel_mm / 1e3
        for side in ("left", "right"):  # a pad slides back as a whole, towards the link that is folded behind it
            gaps[f"{side}_f_link_sponge", f"{side}_u_link_sponge"] += travel
        return {bodies: gap for bodies, gap in gaps.items() if gap < -0.001}
