"""Goal pictures whose meaning is known, spoiled as uploads are."""

import io
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance

from tools.geometry.pose import UP, exp, frame, pose, wxyz
from tools.motion.kinematics import Kinematics
from tools.robot.sim.scene_file import load_scene
from tools.robot.sim.simulator import Simulator
from tools.robot.sim.world import OPENGL_FROM_PINHOLE
from tools.vocabulary import FITTINGS

KINDS = ("faucet", "drawer", "cabinet", "lifted", "moved", "several", "faucet", "unchanged", "unchanged", "unrelated")


@dataclass(frozen=True, eq=False)
class GoalCase:
    kind: str
    picture: Image.Image
    wanted: frozenset[tuple[str, str]]  # objects and actions
    spoiled: str


def goal_cases(seed: int, opened: Collection[str]) -> list[GoalCase]:
    """For the kitchen of this seed, in which the fittings named in `opened` stand open."""
    rng, cases = np.random.default_rng([seed, 2]), []
    stages = {viewpoint: _stage(seed, rng if viewpoint else None) for viewpoint in (False, True)}
    for kind in KINDS:
        viewpoint = bool(rng.random() < 0.35)
        stage = _stage(seed + 500, None) if kind == "unrelated" else stages[viewpoint]
        qpos, toggled = stage.world.start_qpos.copy(), [kind] if kind in FITTINGS else []
        toggled = list(rng.permutation(list(FITTINGS))[: rng.integers(2, 4)]) if kind == "several" else toggled
        wanted = {(str(name), FITTINGS[name][name in opened]) for name in toggled}
        for item in stage.world.objects:
            if item.joints and (item.name in opened) != (item.name in toggled):
                low, high = stage.model.jnt_range[item.joints[0]]
                qpos[stage.model.jnt_qposadr[item.joints[0]]] = low + rng.uniform(0.92, 1) * (high - low)
        arm_in_it = kind == "lifted" or bool(rng.random() < 0.3)
        hands = rng.uniform((0.3, -0.3, 0.45), (0.45, 0.3, 0.55), (6, 3))
        if kind in ("lifted", "moved"):
            name = str(rng.choice(["mug", "jug"])) if kind == "lifted" else "mug"
            grip = _shift(stage, qpos, name, kind == "lifted", rng)
            hands = grip[None] if kind == "lifted" else hands
            wanted = {(name, "pick_up" if kind == "lifted" else "place")}
        if arm_in_it:
            qpos = _with_arm(stage, qpos, hands, {name for name, action in wanted if action != "pick_up"})
        picture, spoiled = _spoil(stage.imagine(qpos), rng)
        cases.append(
            GoalCase(kind, picture, frozenset(wanted), spoiled + " viewpoint" * viewpoint + " arm" * arm_in_it)
        )
        if kind == "unrelated":
            stage.close()
    for stage in stages.values():
        stage.close()
    return cases


def _with_arm(stage: Simulator, qpos: np.ndarray, hands: np.ndarray, changed: Collection[str]) -> np.ndarray:
    """At the first of `hands` that leaves half of each changed object in sight, as nobody could read the others."""
    bodies = [item.body for item in stage.world.objects if item.name in changed]
    whole = np.array([stage.true_mask(body, qpos).sum() for body in bodies])
    for hand in hands:
        if (q := Kinematics().solve_anew(pose(hand, frame(hand * (1, 1, 0) - 0.6 * UP, (0, 1, 0))))) is not None:
            posed = np.r_[q, qpos[7:]]
            if np.all(np.array([stage.true_mask(body, posed).sum() for body in bodies]) > whole / 2):
                return posed
    return qpos


def _stage(seed: int, shake: Generator | None) -> Simulator:
    """With `shake`, its camera stands up to 15 cm away and aims a little elsewhere."""
    stage = Simulator(load_scene("kitchen", seed))
    if shake:
        camera = stage.model.camera("fixed")
        camera.pos += shake.uniform(-1, 1, 3) * (0.05, 0.12, 0.07)
        aim = frame(shake.uniform(-0.04, 0.04, 3) + np.array([0.5, -0.08, 0.1]) - camera.pos, -UP) @ exp(
            UP * shake.uniform(-0.06, 0.06)
        )
        camera.quat = wxyz(aim @ OPENGL_FROM_PINHOLE)
    return stage


def _shift(stage: Simulator, qpos: np.ndarray, name: str, lifted: bool, rng: Generator) -> np.ndarray:
    """Moves an object with its balls. Returns where a hand would hold it."""
    item = next(item for item in stage.world.objects if item.name == name)
    starts = stage.model.jnt_qposadr[stage.model.body_jntadr[[item.body, *item.balls]]]
    by = UP * rng.uniform(0.08, 0.15) if lifted else np.array([rng.uniform(-0.16, -0.11), rng.uniform(-0.02, 0.02), 0])
    qpos[starts[:, None] + np.arange(3)] += by
    at = qpos[starts[0] :][:3]
    return at * (1 - 0.06 / np.linalg.norm(at[:2])) + UP * (0.09 if name == "mug" else 0.16)


def _spoil(picture: Image.Image, rng: Generator) -> tuple[Image.Image, str]:
    scale, light, quality = rng.choice([1, 0.75, 0.5, 0.4]), rng.choice([1, 0.75, 0.5]), int(rng.choice([95, 70, 45]))
    small = picture.resize((round(picture.width * scale), round(picture.height * scale)), Image.Resampling.LANCZOS)
    ImageEnhance.Brightness(small).enhance(light).save(saved := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(saved).convert("RGB"), f"size {scale} light {light} quality {quality}"
