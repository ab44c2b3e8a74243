"""A lock-step pick's speed, against MuJoCo alone on the same scene. docs/results.md has the method."""

import argparse
import statistics
import time
from contextlib import closing

import mujoco
import numpy as np
from measure import header, row
from mujoco.rollout import rollout

from gripstack.core.config.description import load_rig
from gripstack.hand.settings import HandSettings
from gripstack.hand.sim.pick import OBJECTS, Trial, run_lockstep, set_up
from gripstack.sim.world_file import load_world

ROUNDS = 3
RIG = load_rig("jinzu")


def torques(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    """Each millisecond's torques in a pick, and the positions at its end."""
    with closing(set_up(RIG, trial)) as hardware:
        log, data, advance = [], hardware.engine.data, hardware.engine.advance
        hardware.engine.advance = lambda ms, tick: advance(ms, lambda: (tick(), log.append(data.ctrl.copy())))
        assert run_lockstep(hardware, trial)["success"]
        return np.array(log), data.qpos.copy()


def whole(trial: Trial) -> float:
    """CPU seconds of the pick: physics, firmware, link, host, strategy and referee."""
    with closing(set_up(RIG, trial)) as hardware:
        began = time.process_time()
        run_lockstep(hardware, trial)
        return time.process_time() - began


def bare(trial: Trial, controls: np.ndarray, end: np.ndarray) -> float:
    """CPU seconds of one call in which MuJoCo applies the same torques, and so goes through the same motion."""
    with closing(set_up(RIG, trial)) as hardware:
        model, data, kind = hardware.engine.model, hardware.engine.data, mujoco.mjtState.mjSTATE_FULLPHYSICS
        state = np.empty(mujoco.mj_stateSize(model, kind))
        mujoco.mj_getState(model, data, state, kind)
        began = time.process_time()
        states, _ = rollout(model, data, state, controls, initial_warmstart=data.qacc_warmstart.copy())
        spent = time.process_time() - began
        assert np.allclose(states[0, -1, 1 : 1 + model.nq], end, atol=1e-3), "the motion was another"
        return spent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", default="real", help="real, ideal or a file (default: real)")
    world = load_world(parser.parse_args().world)
    header("pick", "simulated s", "lock-step, × real time", "MuJoCo alone, × real time", "ratio")
    for name in ("bottle-a", "bucket"):
        trial = Trial(OBJECTS[name], HandSettings(), world=world)
        controls, end = torques(trial)
        rounds = [(whole(trial), bare(trial, controls, end)) for _ in range(ROUNDS)]
        (ours, theirs), seconds = map(statistics.median, zip(*rounds, strict=True)), len(controls) / 1e3
        row(name, f"{seconds:.0f}", f"{seconds / ours:.1f}", f"{seconds / theirs:.1f}", f"{theirs / ours:.2f}")
