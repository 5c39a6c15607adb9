"""Reads URDF, including as PartNet-Mobility ships it: no inertia, no friction, and many small, flat or concave meshes.

MuJoCo's own reader refuses flat meshes and collides with a concave one as its hull.
"""

import os
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from tools.errors import BadInput, UnknownName
from tools.geometry.pose import Array, pose, wxyz
from tools.input_files import check_file
from tools.robot.sim.meshes import GREY, add_solid, add_visible, read_triangles
from tools.robot.sim.model_limits import MAX_BODIES, MAX_GEOMS, MAX_TRIANGLES, MAX_XML_BYTES, check_count
from tools.robot.sim.shapes import VISUAL_ONLY, Geom, new_model

_JOINTS = {
    "fixed": None,
    "revolute": mujoco.mjtJoint.mjJNT_HINGE,
    "continuous": mujoco.mjtJoint.mjJNT_HINGE,
    "prismatic": mujoco.mjtJoint.mjJNT_SLIDE,
}


def read_urdf(path: Path, scale: float) -> mujoco.MjSpec:
    check_file(path, MAX_XML_BYTES, "model")
    try:
        return _Reader(path, scale).spec
    except BadInput as error:
        raise BadInput(f"{path.name}: {error}") from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise BadInput(f"{path.name} is not valid URDF: {error!r}") from error


class _Reader:
    def __init__(self, path: Path, scale: float) -> None:
        self._folder, self._scale = path.resolve().parent, scale
        self._robot = ElementTree.parse(path).getroot()
        self._links = {link.attrib["name"]: link for link in self._robot.findall("link")}
        check_count(len(self._links), MAX_BODIES, "links")
        check_count(len(list(self._robot.iter("geometry"))), MAX_GEOMS, "shapes")
        self._triangles = 0
        self.spec, root = new_model()
        roots = self._links.keys() - {_child(joint, "child")["link"] for joint in self._robot.findall("joint")}
        if len(roots) != 1:
            raise BadInput(f"its links must form one tree, but they have {len(roots)} roots.")
        self._add_link(roots.pop(), root)

    def _add_link(self, name: str, body: mujoco.MjsBody) -> None:
        link = self._links.pop(name)
        visuals, collisions = link.findall("visual"), link.findall("collision")
        for visual in visuals or collisions:
            self._add_shape(visual, body, solid=False)
        for collision in collisions or visuals:
            self._add_shape(collision, body, solid=True)
        # Mass comes from the shapes; this speck keeps a link that has none movable.
        body.add_geom(size=(1e-4, 0, 0), mass=0.01, contype=0, conaffinity=0, group=3)
        for joint in self._robot.findall("joint"):
            if _child(joint, "parent")["link"] == name:
                T, child = self._origin(joint), _child(joint, "child")["link"]
                moving = body.add_body(name=f"link {child}", pos=T[:3, 3], quat=wxyz(T[:3, :3]))
                self._add_joint(joint, moving)
                self._add_link(child, moving)

    def _add_joint(self, joint: Element, body: mujoco.MjsBody) -> None:
        kind, limit, dynamics = joint.attrib["type"], _child(joint, "limit"), _child(joint, "dynamics")
        if kind not in _JOINTS:
            raise UnknownName("joint type", kind, _JOINTS)
        if kind == "fixed":
            return
        span = np.array([0 if kind == "continuous" else _number(limit.get(end, 0)) for end in ("lower", "upper")])
        body.add_joint(
            name=joint.attrib["name"],
            type=_JOINTS[kind],
            axis=_numbers(_child(joint, "axis").get("xyz", "1 0 0")),
            range=span * (self._scale if kind == "prismatic" else 1),
            frictionloss=_number(dynamics.get("friction", 0)),
            damping=_number(dynamics.get("damping", 0)),
        )

    def _add_shape(self, element: Element, body: mujoco.MjsBody, solid: bool) -> None:
        T, shape = self._origin(element), element.findall("geometry/*")[0]
        if shape.tag == "mesh":
            stretch = _numbers(shape.get("scale", "1 1 1")) * np.ones(3) * self._scale
            triangles = read_triangles(self._locate(shape.attrib["filename"]), T @ np.diag([*stretch, 1]))
            if solid:
                add_solid(self.spec, body, triangles)
                check_count(len(self.spec.geoms), MAX_GEOMS, "shapes")
            else:
                self._triangles += len(triangles)
                check_count(self._triangles, MAX_TRIANGLES, "triangles")
                add_visible(self.spec, body, triangles, self._colour(element))
            return
        radius, length = _number(shape.get("radius", 0)), _number(shape.get("length", 0))
        kind, size = {
            "box": (Geom.mjGEOM_BOX, _numbers(shape.get("size", "0 0 0")) / 2),
            "cylinder": (Geom.mjGEOM_CYLINDER, np.array([radius, length / 2, 0])),
            "sphere": (Geom.mjGEOM_SPHERE, np.array([radius, 0, 0])),
        }[shape.tag]
        role = {"group": 3} if solid else {"rgba": self._colour(element), **VISUAL_ONLY}
        body.add_geom(type=kind, size=size * self._scale, pos=T[:3, 3], quat=wxyz(T[:3, :3]), **role)

    def _origin(self, element: Element) -> Array:
        origin = _child(element, "origin")
        rotation = Rotation.from_euler("xyz", _numbers(origin.get("rpy", "0 0 0"))).as_matrix()
        return pose(_numbers(origin.get("xyz", "0 0 0")) * self._scale, rotation)

    def _colour(self, visual: Element) -> tuple[float, ...]:
        name = _child(visual, "material").get("name")
        materials = [*visual.findall("material"), *(m for m in self._robot.iter("material") if m.get("name") == name)]
        colours = [rgba for material in materials if (rgba := _child(material, "color").get("rgba"))]
        return (*_numbers(colours[0])[:3].tolist(), 1.0) if colours else GREY

    def _locate(self, filename: str) -> Path:
        filename = filename.replace("\\", "/").removeprefix("file://")
        if not filename.startswith("package://"):
            return self._folder / filename
        within_package = filename.removeprefix("package://").partition("/")[2]
        places = [folder / within_package for folder in (self._folder, *self._folder.parents)]
        return next((place for place in places if os.path.isfile(place)), places[0])


def _child(element: Element, tag: str) -> dict[str, str]:
    child = element.find(tag)
    return {} if child is None else child.attrib


def _numbers(text: str) -> Array:
    return np.array([_number(word) for word in text.split()])


def _number(word: str | float) -> float:
    if not abs(float(word)) < 1e9:
        raise BadInput(f"{word!r} is not a number, or is past 1e9.")
    return float(word)
