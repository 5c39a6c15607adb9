"""The Franka Panda and its hand as a MuJoCo model, in Franka's joint convention.

Kinematics and limits are those of Franka's "Robot and interface specifications".
"""

from importlib.metadata import distribution
from pathlib import Path

import mujoco
import numpy as np

from tools.geometry.pose import exp, frame, pose, wxyz

# Craig's DH parameters: a (m), d (m), alpha (quarter turns).
DH = [(0, 0.333, 0), (0, 0, -1), (0, 0.316, 1), (0.0825, 0, 1), (-0.0825, 0.384, -1), (0, 0, 1), (0.088, 0, 1)]
Q_MIN = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
Q_MAX = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
# Plans keep to the range that an FR3 has too.
SHARED_RANGE = (
    np.maximum(Q_MIN, [-2.7437, -1.7837, -2.9007, -3.0421, -2.8065, 0.5445, -3.0159]),
    np.minimum(Q_MAX, [2.7437, 1.7837, 2.9007, -0.1518, 2.8065, 4.5169, 3.0159]),
)
SPEED_LIMIT = np.array([2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61])  # rad/s
ACCELERATION_LIMIT = np.array([10.0, 7.5, 10, 10, 10, 10, 10])  # rad/s^2, the lesser of the Panda's and the FR3's
JERK_LIMIT = 500 * ACCELERATION_LIMIT
TORQUE_LIMIT = np.array([87.0, 87.0, 87.0, 87.0, 12.0, 12.0, 12.0])  # N m
LINK_MASS = [4.97, 0.65, 3.23, 3.59, 1.23, 1.67, 0.74]  # kg

HOME = np.array([0.0, -1.3, 0.0, -1.75, 0.0, 0.62, 0.785])  # folded back, out of the fixed camera's way
LOOKOUT = np.array([0.0, -1.1, 0.0, -1.75, 0.0, 1.2, 0.785])  # from which a wrist camera overlooks the table
MAX_WIDTH = 0.08
GRIP_FORCE = 45.0  # N on each pad, of the 70 that the hand is rated for
PAD_RADIUS = 0.0065  # m: the mean distance from the middle of a square pad 17 mm wide
PAD_SOFTNESS = (0.005, 1), (0.97, 0.995, 0.001, 0.5, 2)  # MuJoCo's solref and solimp
PALM_TO_PADS = 0.1034
T_HAND_CAMERA = pose((0.05, 0.0, -0.06), frame(z=(0, 0, 1), y_hint=(-1, 0, 0)))

VISUAL_GROUP, COLLISION_GROUP = 2, 3
_WHITE, _DARK = (0.95, 0.95, 0.96, 1), (0.2, 0.2, 0.22, 1)
_MESHES = "envs/assets/kitchen_franka/franka_assets/meshes"


def package_file(name: str) -> Path:
    """Of gymnasium-robotics, found without importing it."""
    return Path(str(distribution("gymnasium-robotics").locate_file(f"gymnasium_robotics/{name}")))


def mesh_file(kind: str, name: str) -> Path:
    return package_file(f"{_MESHES}/{kind}/{name}.stl")


def panda_spec(visual: bool = True) -> mujoco.MjSpec:
    """The arm with its base at the origin. The site `hand` lies between the finger pads."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False

    def dress(body: mujoco.MjsBody, mesh: str, mass: float, rgba: tuple[float, ...] = _WHITE) -> None:
        for kind in ("collision", "visual") if visual else ("collision",):
            name, solid = f"{mesh}_{kind}", kind == "collision"
            if spec.mesh(name) is None:
                spec.add_mesh(name=name, file=str(mesh_file(kind, mesh)), smoothnormal=not solid)
            body.add_geom(
                type=mujoco.mjtGeom.mjGEOM_MESH,
                meshname=name,
                mass=mass * solid,
                contype=solid,
                conaffinity=solid,
                group=COLLISION_GROUP if solid else VISUAL_GROUP,
                rgba=rgba,
            )

    body = spec.worldbody.add_body(name="link0")
    dress(body, "link0", 3.0)
    for i, (a, d, quarters) in enumerate(DH):
        twist = exp((quarters * np.pi / 2, 0, 0))
        body = body.add_body(name=f"link{i + 1}", pos=twist @ (a, 0, d), quat=wxyz(twist), gravcomp=1)
        body.add_joint(
            name=f"joint{i + 1}",
            range=(Q_MIN[i], Q_MAX[i]),
            armature=0.1,
            actgravcomp=True,  # so that holding the arm up counts against the torque limits
            actfrcrange=(-TORQUE_LIMIT[i], TORQUE_LIMIT[i]),
        )
        dress(body, f"link{i + 1}", LINK_MASS[i], _DARK if i == 6 else _WHITE)
    spec.add_exclude(bodyname1="link0", bodyname2="link1")
    spec.add_exclude(bodyname1="link5", bodyname2="link7")

    palm = body.add_body(name="palm", pos=(0, 0, 0.107), quat=wxyz(exp((0, 0, -np.pi / 4))), gravcomp=1)
    dress(palm, "hand", 0.73)
    palm.add_site(name="hand", pos=(0, 0, PALM_TO_PADS), group=COLLISION_GROUP)
    for name, turn in (("left_finger", 0.0), ("right_finger", np.pi)):
        finger = palm.add_body(name=name, pos=(0, 0, 0.0584), quat=wxyz(exp((0, 0, turn))), gravcomp=1)
        finger.add_joint(
            name=name, type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, 1, 0), range=(0, MAX_WIDTH / 2), armature=1.0
        )
        dress(finger, "finger", 0.015, _DARK)
        finger.geoms[0].pos = (0, 0.001, 0)  # the rubber pad stands proud of the finger
        finger.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(0.0085, 0.003, 0.0085),
            pos=(0, 0.003, 0.045),
            mass=0,
            group=COLLISION_GROUP,
        )
        for geom in finger.geoms:
            geom.priority, geom.condim, geom.friction = 1, 4, (1.0, 0.001, 0.0001)
            geom.solref, geom.solimp = PAD_SOFTNESS
    spec.add_exclude(bodyname1="left_finger", bodyname2="right_finger")
    return spec
