"""Assembles the room, the arm, the cameras and a scene's objects into one MuJoCo model."""

from dataclasses import dataclass
from itertools import combinations, product

import mujoco
import numpy as np

from tools.errors import BadInput
from tools.geometry.pose import UP, Array, exp, frame, pose, wxyz
from tools.robot import panda
from tools.robot.sim.balls import add_ball, places_inside, slow_rolling
from tools.robot.sim.room import add_room
from tools.robot.sim.scene import Scene, SceneObject
from tools.robot.sim.shapes import VISUAL_ONLY, rod
from tools.robot.sim.stability import diverged

TIMESTEP = 0.002
STIFFNESS = np.array([2000.0, 2000, 2000, 2000, 600, 600, 120])  # N m/rad
DAMPING = np.array([110.0, 110, 90, 90, 18, 18, 6])  # N m s/rad
FINGER_STIFFNESS = 20_000.0  # N/m
OPENGL_FROM_PINHOLE = np.diag([1.0, -1.0, -1.0])
_FIRM = (0.999, 0.9999, 0.001, 0.5, 2)  # with MuJoCo's default impedance, dry friction creeps and stops give


@dataclass(frozen=True)
class Placed:
    """A scene's object, by its ids in the compiled model."""

    name: str
    body: int
    joints: list[int]
    water: int | None  # the geom that shows the flow
    balls: list[int]  # the bodies that began inside it
    is_room: bool = False


@dataclass(frozen=True)
class World:
    model: mujoco.MjModel
    start_qpos: Array
    objects: list[Placed]
    open_at: Array  # of each joint: where it is fully on or open


def build_world(scene: Scene) -> World:
    spec = panda.panda_spec()
    spec.option.timestep, spec.option.integrator = TIMESTEP, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 20  # a grip must not creep
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP  # what lies still costs nothing until it is touched
    _add_servos(spec)
    _add_cameras(spec, scene)
    add_room(spec, scene)
    prefixes = [f"{i}/" for i in range(len(scene.objects))]
    for prefix, item in zip(prefixes, scene.objects, strict=True):
        _place(spec, item, prefix, water_level=-scene.basin.depth if scene.basin else item.pos[2])
    try:
        model = spec.compile()
    except ValueError as error:
        raise BadInput(f"The scene can't be built: {' '.join(str(error).split())}") from error

    qpos = model.qpos0.copy()
    qpos[:9] = [*panda.HOME, panda.MAX_WIDTH / 2, panda.MAX_WIDTH / 2]
    objects, open_at = [], model.jnt_range[:, 1].copy()
    for prefix, item in zip(prefixes, scene.objects, strict=True):
        joints = [model.joint(prefix + name).id for name in item.joints]
        qpos[model.jnt_qposadr[joints]] = model.jnt_range[joints, 0]
        open_at[[model.joint(prefix + name).id for name in item.open_at]] = list(item.open_at.values())
        water = model.geom(prefix + "_water").id if spec.geom(prefix + "_water") else None
        balls = [model.body(f"{prefix}_ball{i}").id for i in range(item.balls)]
        objects.append(Placed(item.name, model.body(prefix).id, joints, water, balls, item.is_room))
        for ball in balls:
            slow_rolling(model, ball)
        if item.mass is not None:
            parts = model.body_rootid == objects[-1].body
            ratio = item.mass / model.body_mass[parts].sum()
            model.body_mass[parts] *= ratio
            model.body_inertia[parts] *= ratio
    _steady_joints(model)
    mujoco.mj_setConst(model, mujoco.MjData(model))
    _check_arm_is_free(model, qpos, objects)
    return World(model, _settled(model, qpos), objects, open_at)


def _settled(model: mujoco.MjModel, qpos: Array) -> Array:
    """With what is free come to rest, and every other joint as it was."""
    data = mujoco.MjData(model)
    data.qpos, data.ctrl[:9] = qpos, qpos[:9]
    mujoco.mj_step(model, data, round(0.6 / TIMESTEP))
    if diverged(data):
        raise BadInput("The scene's physics is unstable before anything moves. Check its masses, springs and overlaps.")
    jointed = model.jnt_qposadr[model.jnt_type != int(mujoco.mjtJoint.mjJNT_FREE)]
    data.qpos[jointed] = qpos[jointed]
    return data.qpos.copy()


def _check_arm_is_free(model: mujoco.MjModel, qpos: Array, objects: list[Placed]) -> None:
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    # By distance, not by contact: MuJoCo makes none between the arm's base and another fixed body.
    root, solid = model.body_rootid[model.geom_bodyid], model.geom_contype > 0
    arm = np.flatnonzero(solid & (root == model.body("link0").id))
    for item in objects:
        for ours, theirs in product(arm, np.flatnonzero(solid & (root == item.body))):
            close = (
                np.linalg.norm(data.geom_xpos[ours] - data.geom_xpos[theirs]) < model.geom_rbound[[ours, theirs]].sum()
            )
            if close and mujoco.mj_geomDistance(model, data, ours, theirs, 0.01, None) < -0.002:
                link = model.body(model.geom_bodyid[ours]).name
                raise BadInput(
                    f"{item.name} is inside the arm ({link}), whose base is the origin. Change its pos or scale."
                )


def _add_servos(spec: mujoco.MjSpec) -> None:
    joint = mujoco.mjtTrn.mjTRN_JOINT
    for i, (kp, kv) in enumerate(zip(STIFFNESS, DAMPING, strict=True)):
        spec.add_actuator(target=f"joint{i + 1}", trntype=joint).set_to_position(kp=kp, kv=kv)
    for name in ("left_finger", "right_finger"):
        grip = spec.add_actuator(target=name, trntype=joint, forcerange=(-panda.GRIP_FORCE, panda.GRIP_FORCE))
        grip.set_to_position(kp=FINGER_STIFFNESS)
        spec.joint(name).damping[0] = 300
    gears = spec.add_equality(  # one motor drives both fingers
        type=mujoco.mjtEq.mjEQ_JOINT,
        name1="left_finger",
        name2="right_finger",
        solref=(0.005, 1),
        solimp=_FIRM,
    )
    gears.data[:5] = (0, 1, 0, 0, 0)


def _add_cameras(spec: mujoco.MjSpec, scene: Scene) -> None:
    def add(body: mujoco.MjsBody, name: str, T_body_camera: Array, fovy: float, size: tuple[int, int]) -> None:
        quat = wxyz(T_body_camera[:3, :3] @ OPENGL_FROM_PINHOLE)
        body.add_camera(name=name, pos=T_body_camera[:3, 3], quat=quat, fovy=fovy, resolution=size)

    for name, view, size in (("fixed", scene.camera, (1280, 800)), ("audience", scene.audience, (800, 600))):
        add(spec.worldbody, name, pose(view.eye, frame(np.subtract(view.target, view.eye), -UP)), view.fovy, size)
    add(spec.body("palm"), "wrist", pose(UP * panda.PALM_TO_PADS) @ panda.T_HAND_CAMERA, 58, (640, 480))
    spec.visual.global_.offwidth, spec.visual.global_.offheight = 1280, 800
    spec.stat.extent, spec.visual.map.znear, spec.visual.map.zfar = 1.0, 0.05, 8.0
    spec.visual.quality.numslices, spec.visual.quality.numstacks, spec.visual.quality.numquads = 20, 8, 1


def _place(spec: mujoco.MjSpec, item: SceneObject, prefix: str, water_level: float) -> None:
    child = item.spec.copy()
    if outlet := child.site("outlet"):
        drop = item.pos[2] + _height(child, "outlet") - water_level
        rod(
            outlet.parent,
            outlet.pos,
            outlet.pos - UP * drop,
            0.006,
            name="_water",
            rgba=(0.5, 0.75, 1, 0),
            **VISUAL_ONLY,
        )
    for site in child.sites:
        site.group = panda.COLLISION_GROUP  # markers are not part of the picture
    for i, body in enumerate(child.bodies[1:]):
        body.name = body.name or f"_body{i}"
    names = [prefix, *(prefix + body.name for body in child.bodies[1:])]
    holder = spec.worldbody.add_body(name=prefix, pos=item.pos, quat=wxyz(exp(UP * item.yaw)))
    if not item.fixed:
        holder.add_freejoint()
        for geom in child.geoms:  # MuJoCo's contacts are points, so the width of a rubber pad goes into the friction
            geom.priority, geom.condim, geom.friction = 2, 4, (1.0, panda.PAD_RADIUS, 0.0001)
            geom.solref, geom.solimp = panda.PAD_SOFTNESS
    for i, place in enumerate(places_inside(item.spec, item.balls, item.name) if item.balls else ()):
        add_ball(spec, f"{prefix}_ball{i}", item.pos + exp(UP * item.yaw) @ place)
    spec.attach(child, prefix=prefix, frame=holder.add_frame())
    # MuJoCo lets a part collide with a parent that is fixed to the world, which would jam a handle in its socket.
    excluded = {frozenset((pair.bodyname1, pair.bodyname2)) for pair in spec.excludes}
    for first, second in combinations(names, 2):
        if frozenset((first, second)) not in excluded:
            spec.add_exclude(bodyname1=first, bodyname2=second)


def _height(spec: mujoco.MjSpec, site: str) -> float:
    model = spec.copy().compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return float(data.site(site).xpos[2])


def _steady_joints(model: mujoco.MjModel) -> None:
    """Make the objects' joints stay where they are left, and their end stops hard."""
    for joint in range(9, model.njnt):
        if int(model.jnt_type[joint]) not in (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE):
            continue
        dof, body = model.jnt_dofadr[joint], model.jnt_bodyid[joint]
        hinge = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE
        if model.jnt_stiffness[joint] == 0:  # a spring is meant to move its joint
            lever = np.linalg.norm(model.body_ipos[body] - model.jnt_pos[joint]) if hinge else 1.0
            upright = abs(model.jnt_axis[joint] @ _up_in_body(model, body))
            weight = model.body_subtreemass[body] * 9.81 * lever * (np.sqrt(abs(1 - upright**2)) if hinge else upright)
            model.dof_frictionloss[dof] = max(model.dof_frictionloss[dof], 1.3 * weight, 0.05 if hinge else 1.0)
        # MuJoCo's constraints are as soft as the part is light, and the arm is far heavier than a handle.
        model.dof_armature[dof] = max(model.dof_armature[dof], 0.005 if hinge else 0.5)
        model.dof_damping[dof] = max(model.dof_damping[dof], 0.05 if hinge else 2.0)
        model.dof_solimp[dof] = model.jnt_solimp[joint] = _FIRM
        model.dof_solref[dof] = model.jnt_solref[joint] = (0.005, 1)


def _up_in_body(model: mujoco.MjModel, body: int) -> Array:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return data.xmat[body].reshape(3, 3)[2]
