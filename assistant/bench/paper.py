"""`affordant bench paper`: the experiment of Li and Yao."""

import base64
import io
import tempfile
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import mujoco
import numpy as np
from matplotlib.figure import Figure as Plot
from PIL import Image

from assistant.api import Assistant
from assistant.bench.figures import Figure, mean, share
from assistant.bench.setup import Setup
from assistant.bench.trials import Trial, in_parallel, saved_world, scored_joints
from assistant.bench.variations import write_scene
from tools.events import Event, Picture
from tools.geometry.pose import unit
from tools.robot.sim.catalogue import built_in_object

FAUCETS = 3
LABELS = {"mask": "CEM from the mask", "box": "CEM from the box", "scene": "random", "cube": "constrained"}
ON_THE_HANDLE = 0.02  # m


@dataclass(frozen=True)
class Practice:
    scene: str
    faucet: int  # the seed that draws it
    region: str
    reward: str
    iterations: int


@dataclass(frozen=True)
class Learned:
    practice: Practice
    returns: list[float]  # the mean in each iteration; empty if the faucet was not found
    works: bool
    from_handle: float  # m
    heat_maps: list[str]  # PNG files, in base 64


def bench_paper(setup: Setup) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        practices, drawn = [], list(islice(filter(_swings_away, count(setup.first_seed)), FAUCETS))
        for repeat in range(3 if setup.full else 1):
            for i in range(FAUCETS if setup.full else 2):
                scene = _placed(
                    Path(folder, f"{i}-{repeat}.toml"), np.random.default_rng([setup.first_seed, i, repeat])
                )
                scene = setup.scenes[i % len(setup.scenes)] if setup.scenes else scene
                for reward in ("dense", "sparse") if i == 0 else ("sparse",):
                    for region in LABELS if setup.full or reward == "sparse" else ("mask", "cube"):
                        # A baseline doesn't learn, so a few iterations give its level.
                        iterations = 20 if region in ("mask", "box") else 3
                        seed = setup.first_seed + 3 * repeat + i if setup.scenes else drawn[i]
                        practices.append(Practice(str(scene), seed, region, reward, iterations))
        learned = in_parallel(
            _practise, practices, "paper", [f"{each.reward}, {LABELS[each.region]}" for each in practices]
        )
    _plot_returns(learned, setup.out / "paper_returns.png")
    _plot_heat_maps(learned, setup.out / "paper_heat_maps.png")
    return _figures(learned)


def _swings_away(seed: int) -> bool:
    """Whether the faucet's one lever opens by a level push. The "v" stroke neither lifts nor pulls."""
    spec, valves = built_in_object("faucet", np.random.default_rng(seed))
    model = spec.compile()
    valve = model.joint(valves[0])
    opening = unit(np.cross(valve.axis, model.body_ipos[valve.bodyid[0]]))
    return len(valves) == 1 and abs(valve.axis[2]) > 0.9 and opening[0] > -0.2


def _placed(path: Path, rng: np.random.Generator) -> Path:
    """A faucet among clutter, within 5 cm and 15 degrees of one pose, as in TurnFaucet."""
    x, y = rng.uniform(-0.05, 0.05, 2)
    faucet = {"model": "faucet", "pos": [0.6 + x, y, 0], "yaw_deg": rng.uniform(-15, 15), "fixed": True}
    places = zip(("mug", "bottle", "bowl"), rng.permutation([(0.45, 0.33), (0.7, -0.35), (0.4, -0.3)]), strict=True)
    return write_scene(path, {"object": [faucet, *({"model": name, "pos": [*at.tolist(), 0]} for name, at in places)]})


def _practise(practice: Practice) -> Learned:
    heat_maps = []

    def collect(event: Event) -> None:
        if isinstance(event, Picture) and event.name == "heat_map":
            event.image.save(png := io.BytesIO(), "PNG")
            heat_maps.append(base64.b64encode(png.getvalue()).decode())

    with (
        tempfile.TemporaryDirectory() as home,
        Assistant(practice.scene, practice.faucet, home, on_event=collect) as robot,
    ):
        options = {"region": practice.region, "reward": practice.reward, "iterations": practice.iterations}
        result = robot.call("practise", object="faucet", **options).result
        model, qpos = saved_world(robot)
    handles = model.jnt_bodyid[scored_joints(model, Trial(practice.scene, practice.faucet))]
    gap = _distance(model, qpos, handles, np.array(result["mean_point"])) if "mean_point" in result else np.inf
    return Learned(practice, result.get("mean_returns", []), result["success"], gap, heat_maps)


def _distance(model: mujoco.MjModel, qpos: np.ndarray, bodies: np.ndarray, point: np.ndarray) -> float:
    """From a point to the nearest of the bounding boxes of some bodies' geoms."""
    data, geoms = mujoco.MjData(model), np.isin(model.geom_bodyid, bodies)
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    local = np.einsum("nij,ni->nj", data.geom_xmat[geoms].reshape(-1, 3, 3), point - data.geom_xpos[geoms])
    outside = np.abs(local - model.geom_aabb[geoms, :3]) - model.geom_aabb[geoms, 3:]
    return float(np.linalg.norm(outside.clip(min=0), axis=1).min())


def _level(run: Learned) -> float:
    return float(np.mean(run.returns[-3:])) if run.returns else 0.0


def _select(learned: list[Learned], reward: str, region: str) -> list[Learned]:
    return [run for run in learned if (run.practice.reward, run.practice.region) == (reward, region)]


def _figures(learned: list[Learned]) -> list[Figure]:
    figures = []
    for reward in ("sparse", "dense"):
        for region in ("mask", "box"):
            if not (runs := _select(learned, reward, region)):
                continue
            name = f"{reward}, {LABELS[region]}"
            figures.append(mean(f"{name}: final return", list(map(_level, runs))))
            for baseline in ("scene", "cube"):
                if others := _select(learned, reward, baseline):
                    gains = [_level(run) - _level(other) for run, other in zip(runs, others, strict=True)]
                    figures.append(mean(f"{name}: return above {LABELS[baseline]}", gains, above=0))
            figures.append(
                share(f"{name}: settles on the handle", [run.from_handle < ON_THE_HANDLE for run in runs], 0.5)
            )
            figures.append(share(f"{name}: its mean opens the faucet", [run.works for run in runs]))
    return figures


def _plot_returns(learned: list[Learned], path: Path) -> None:
    plot = Plot(figsize=(11, 4.2), layout="constrained")
    for axes, reward in zip(plot.subplots(1, 2), ("sparse", "dense"), strict=True):
        for i, (region, label) in enumerate(LABELS.items()):
            if not (curves := [run.returns for run in _select(learned, reward, region) if run.returns]):
                continue
            returns = np.array(curves) if region in ("mask", "box") else np.mean(curves, axis=1)[:, None] * np.ones(20)
            middle, error = returns.mean(axis=0), returns.std(axis=0) / np.sqrt(len(returns))
            axes.plot(range(1, 21), middle, f"C{i}", label=f"{label} ({len(returns)} runs)")
            axes.fill_between(range(1, 21), middle - error, middle + error, color=f"C{i}", alpha=0.15)
        axes.set(
            title=f"{reward} reward",
            xlabel="iteration",
            ylabel="mean return, with its standard error",
            xticks=[1, 5, 10, 15, 20],
        )
        axes.legend()
    plot.savefig(path, dpi=90)


def _plot_heat_maps(learned: list[Learned], path: Path) -> None:
    plot = Plot(figsize=(12, 4.9), layout="constrained")
    rows = list(zip(_select(learned, "sparse", "mask"), _select(learned, "sparse", "box"), strict=True))[:FAUCETS]
    for row, (mask, box) in zip(plot.subplots(len(rows), 6), rows, strict=True):
        titles = [f"{region}, iteration {after}" for region in ("mask", "box") for after in (5, 15, 20)]
        for axes, image, title in zip(row, mask.heat_maps + box.heat_maps, titles, strict=False):
            axes.imshow(Image.open(io.BytesIO(base64.b64decode(image))))
            axes.set(title=title, xticks=[], yticks=[])
    plot.savefig(path, dpi=80)
