"""Builds a MuJoCo model from a rig's URDF and a scene."""

from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np

from gripstack.core.config.description import Description
from gripstack.errors import InputError
from gripstack.sim.as_built import (
    PLAY_DAMPING,
    SPONGE_DAMPING,
    Pad,
    add_pad,
    kept_apart,
    link_frictions,
    pads,
    stretch_links,
)
from gripstack.sim.engine_urdf import engine_urdf
from gripstack.sim.flaws import Flaws
from gripstack.sim.footing import Footing
from gripstack.sim.mujoco.objects import add_object
from gripstack.sim.mujoco.rails import add_rails
from gripstack.sim.objects import Sphere
from gripstack.sim.scene import FLOOR_FRICTION, PAD_FRICTION, Desk, Scene
from gripstack.sim.slides import Slide, slides, slope_rails

BOX = mujoco.mjtGeom.mjGEOM_BOX
SOLREF, SOLIMP = (0.01, 1), (0.95, 0.99, 0.001, 0.5, 2)
SKIDDING = (0.1, 0.1, 0.001, 0.5, 2)  # a harder tyre hops as it skids, and turns less than Coulomb's law says
PLAY_INERTIA = 1e-3  # kg·m² of a link within its backlash; assumed
# A sponge's added inertia: the least, in kg, and that for each N/m of a stiff one. MuJoCo lets a lighter pad sink
# millimetres into an object. It also finds contact forces without the damping that it then integrates implicitly, and
# on a light pad that error shakes a pinched object ever harder, until it flies out.
SPONGE_INERTIA, INERTIA_PER_STIFFNESS = 0.05, 1e-5
BEARING_INERTIA = 1e-6  # kg·m² of a joint that has no drive; assumed
ROLLING = 0.001  # m; a ball's rolling friction on the desk, assumed
TORSION = 0.01  # m; a sponge pad's torsional friction, assumed
WOOD = (0.72, 0.58, 0.4, 1)
HIDDEN_GROUP = 3  # collision shapes are not drawn
# Where two shapes touch, the one with the higher priority gives the friction. NAMED: the URDF gives one.
DESK, ROBOT, OBJECT, NAMED = 1, 2, 3, 4


def build(rig: Description, scene: Scene, flaws: Flaws, drawn: bool = True) -> mujoco.MjModel:
    """The compiled model. Each driven joint has a torque actuator of the same name.

    Only one that is `drawn` has the visual meshes.
    """
    footing, sponges, rails = Footing(rig), pads(rig, flaws), slides(rig, flaws)
    with TemporaryDirectory(prefix="gripstack-meshes-") as folder:
        urdf = engine_urdf(rig, footing, Path(folder), drawn)
        stretch_links(urdf, flaws, footing.levelled)
        slope_rails(urdf, rails)
        for pad in sponges:
            add_pad(urdf, rig.model, pad)
        try:
            spec = _to_spec(urdf)
            _set_options(spec)
            _add_drives(spec, rig, flaws, footing.lift, rails)
            _add_backlash(spec, flaws)
            add_rails(spec, rails, flaws)
            _add_springs(spec, sponges, flaws.world.sponge.stiffness_n_m)
            _keep_apart(spec, rig, sponges, footing)
            _set_surfaces(spec, link_frictions(footing.frictions, sponges), footing.skidding)
            _add_room(spec, footing.floor)
            if scene.desk:
                _add_desk(spec, scene.desk)
            _add_objects(spec, scene, footing.floor)
            for prop in scene.props:
                prop.add_to(spec)
            return spec.compile()
        except ValueError as error:
            raise InputError(f"MuJoCo cannot load the URDF of {rig.path}: {error}") from error


def link_body(link: str) -> str:
    """The name of a link's body. MuJoCo's own `world` has the floor, so the robot's root must be another."""
    return "::world" if link == "world" else link


def _to_spec(urdf: Element) -> mujoco.MjSpec:
    """Hand a URDF to MuJoCo, which is to keep its visual shapes and fuse the links that are fixed to each other."""
    for tag in urdf.iter():
        if (key := {"link": "name", "parent": "link", "child": "link"}.get(tag.tag)) is not None:
            tag.set(key, link_body(tag.attrib[key]))
    SubElement(SubElement(urdf, "mujoco"), "compiler", discardvisual="false", fusestatic="true")
    spec = mujoco.MjSpec.from_string(tostring(urdf, encoding="unicode"))
    for body in spec.bodies[1:]:
        body.explicitinertial = True  # or one without a mass would be weighed by its shapes
    for mesh in spec.meshes:
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # the others need a closed surface
    return spec


def _set_options(spec: mujoco.MjSpec) -> None:
    """With MuJoCo's defaults every pinch creeps and slips. With these, it slips where Coulomb's law says."""
    option = spec.option
    option.timestep = 0.001
    option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    option.impratio = 10
    option.noslip_iterations = 3
    for equality in spec.equalities:  # the URDF's mimic joints
        equality.solref = (0.004, 1)
        equality.solimp = (0.99, 0.999, 0.001, 0.5, 2)


def _add_drives(spec: mujoco.MjSpec, rig: Description, flaws: Flaws, lift: float, rails: list[Slide]) -> None:
    frictions = {slide.joint.name: slide.even_friction for slide in rails}
    if rig.file.base:
        spec.body(rig.model.root).add_freejoint()
        spec.body(rig.model.root).pos[2] = lift
    for name in rig.model.joints:
        spec.joint(name).armature = BEARING_INERTIA
    for name in rig.held_joints():
        _set_stops(spec.joint(name), *spec.joint(name).range)
    for _, axis in rig.drives():
        mechanics = flaws.mechanics(axis)
        ratios = {
            j.name: j.mimic.multiplier for j in rig.model.joints.values() if j.mimic and j.mimic.joint == axis.joint
        }
        for name in (axis.joint, *ratios):
            joint = spec.joint(name)
            joint.armature = mechanics.inertia / (1 + sum(ratio**2 for ratio in ratios.values()))
            joint.solref_limit = (0.004, 1)
            joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE  # the firmware limits the torque, not the physics
        joint = spec.joint(axis.joint)
        joint.damping[0] += mechanics.damping
        joint.frictionloss += frictions.get(axis.joint, mechanics.friction)
        spec.add_actuator(name=axis.joint, target=axis.joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)


def _add_backlash(spec: mujoco.MjSpec, flaws: Flaws) -> None:
    """The URDF's joint is the motor, with its encoder. A second one on the same axis lets the link move in the play."""
    for name, play in flaws.backlash.items():
        joint = spec.joint(name)
        loose = joint.parent.add_joint(name=f"{name}::play", type=joint.type, axis=joint.axis, pos=joint.pos)
        loose.armature, loose.damping[0] = PLAY_INERTIA, PLAY_DAMPING
        _set_stops(loose, -play / 2, play / 2)


def _add_springs(spec: mujoco.MjSpec, sponges: list[Pad], stiffness: float) -> None:
    for pad in sponges:
        slide = spec.joint(pad.joint)
        slide.stiffness[0], slide.damping[0] = stiffness, SPONGE_DAMPING
        slide.armature = max(SPONGE_INERTIA, INERTIA_PER_STIFFNESS * stiffness)
        _set_stops(slide, pad.lower, pad.upper)


def _keep_apart(spec: mujoco.MjSpec, rig: Description, sponges: list[Pad], footing: Footing) -> None:
    """MuJoCo keeps a link from hitting its parent, but not if that is fixed. Nor may a fixed pad hit the room."""
    model, apart = rig.model, kept_apart(rig.model, sponges, footing.overlapping)
    if not rig.file.base:
        apart += [(parent, child) for parent, child in model.neighbours() if parent == model.root]
    for one, other in dict.fromkeys(apart):
        spec.add_exclude(bodyname1=link_body(one), bodyname2=link_body(other))
    for pad in sponges:
        if pad.link == model.root and not rig.file.base:
            spec.add_exclude(bodyname1=spec.worldbody.name, bodyname2=pad.name)


def _set_stops(joint: mujoco.MjsJoint, lower: float, upper: float) -> None:
    """MuJoCo's own limits are so soft that a degree of play would measure fourteen."""
    joint.limited, joint.range = mujoco.mjtLimited.mjLIMITED_TRUE, (lower, upper)
    joint.solref_limit, joint.solimp_limit = (0.002, 1), (0.99, 0.999, 0.001, 0.5, 2)


def _set_surfaces(spec: mujoco.MjSpec, frictions: dict[str, float], skidding: list[str]) -> None:
    for geom in spec.geoms:
        if not geom.contype:
            continue
        geom.group, geom.solref, geom.solimp = HIDDEN_GROUP, SOLREF, SOLIMP
        if geom.parent.name in skidding:
            geom.solimp = SKIDDING
        if geom.parent.name in frictions:
            geom.priority, geom.friction[0] = NAMED, frictions[geom.parent.name]
        else:
            geom.priority, geom.condim, geom.friction = ROBOT, 4, (PAD_FRICTION, TORSION, 1e-4)


def _add_room(spec: mujoco.MjSpec, floor: float) -> None:
    spec.add_texture(
        name="sky",
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
        rgb1=(0.9, 0.93, 0.97),
        rgb2=(0.9, 0.93, 0.97),
        width=4,
        height=24,
    )
    spec.add_texture(
        name="tiles",
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=(0.8, 0.82, 0.85),
        rgb2=(0.74, 0.76, 0.8),
        width=64,
        height=64,
    )
    tiles = spec.add_material(name="tiles", texrepeat=(4, 4), texuniform=True)
    tiles.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "tiles"
    spec.worldbody.add_geom(
        name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, pos=(0, 0, floor), size=(8, 8, 0.1), material="tiles"
    )
    spec.worldbody.add_light(
        pos=(0, -1, 3), dir=(0.2, 0.4, -1), diffuse=(0.4,) * 3, type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    )
    spec.visual.headlight.ambient = (0.35,) * 3
    spec.visual.quality.offsamples = 2


def _add_desk(spec: mujoco.MjSpec, desk: Desk) -> None:
    surface = {"friction": (desk.friction, 0.005, 1e-4), "solref": (0.01, 1), "priority": DESK}
    for index, (middle, size) in enumerate(desk.boxes()):
        name = f"desk_leg_{index}" if index else "desk"
        spec.worldbody.add_geom(name=name, type=BOX, pos=middle, size=np.divide(size, 2), rgba=WOOD, **surface)


def _add_objects(spec: mujoco.MjSpec, scene: Scene, floor: float) -> None:
    """An object's own friction counts against the robot, and its support's against that."""
    support, friction = ("desk", scene.desk.friction) if scene.desk else ("floor", FLOOR_FRICTION)
    for number, (name, thing) in enumerate(scene.objects.items()):
        for geom in add_object(spec, name, thing, scene.support or floor, number):
            geom.priority, geom.solref, geom.solimp = OBJECT, SOLREF, SOLIMP
            geom.condim, geom.friction = 4, (thing.friction, TORSION, 1e-4)
            rolls = isinstance(thing, Sphere)
            rubbing = (friction, friction, 0.005, ROLLING, ROLLING)
            spec.add_pair(
                geomname1=support, geomname2=geom.name, condim=6 if rolls else 3, friction=rubbing, solref=SOLREF
            )
