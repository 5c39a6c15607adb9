"""Makes a lesson from a recording, and shows how well its DMP replays it."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from tools.errors import BadInput
from tools.events import Listener, Picture, Result
from tools.input_files import expanded
from tools.motion.dmp import Trajectory
from tools.motion.recordings import Recording
from tools.skills.lessons import Lesson, Lessons, Part, fit_closely, from_own_start
from tools.storage import replacing

LEVEL = np.eye(3)


def learn(
    lessons: Lessons,
    name: str,
    recording: Recording,
    emit: Listener,
    replay_file: Path | None = None,
    part: Part | None = None,
    axes: np.ndarray = LEVEL,
) -> Result:
    """`axes` (3, 3) are those of the part's frame, in the recording's."""
    shown = recording.trajectory
    replay = fit_closely(shown).at(shown.times, shown.poses()[0])
    if replay_file:
        _write(replay, replay_file)
    lesson = lessons.save(Lesson(name, from_own_start(shown, axes), part))
    emit(Picture("replay", "The replay, over the demonstration.", _plot(shown, replay)))
    gaps, angles = replay_errors(shown, replay)
    return {
        "success": True,
        "action": name,
        "object": part.object if part else None,
        "samples": len(shown.times),
        "seconds": round(float(np.ptp(shown.times)), 2),
        **recording.conventions,
        "error_mm": round(1000 * float(np.sqrt(np.mean(gaps**2))), 2),
        "error_deg": round(float(np.degrees(np.sqrt(np.mean(angles**2)))), 2),
        "replaced": lesson.revision > 1,
    }


def check_not_same(recording: Path, replay_file: Path | None) -> None:
    if replay_file and replay_file.exists() and replay_file.samefile(expanded(recording)):
        raise BadInput(f"The replay would overwrite the recording {recording}. Choose another file.")


def replay_errors(shown: Trajectory, replay: Trajectory) -> tuple[np.ndarray, np.ndarray]:
    """Metres and radians, sample by sample."""
    turns = Rotation.from_quat(shown.xyzw).inv() * Rotation.from_quat(replay.xyzw)
    return np.linalg.norm(shown.positions - replay.positions, axis=1), turns.magnitude()


def _write(replay: Trajectory, path: Path) -> None:
    with replacing(path) as draft:
        np.savetxt(
            draft,
            np.c_[replay.times, replay.positions, replay.xyzw],
            "%.9f",
            ",",
            header="t,x,y,z,qx,qy,qz,qw",
            comments="",
        )


def _plot(shown: Trajectory, replay: Trajectory) -> Image.Image:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    plot, some = (
        Figure(figsize=(8, 3.4), dpi=100, layout="constrained"),
        slice(None, None, len(shown.times) // 2000 + 1),
    )
    moved, turned = plot.subplots(1, 2)
    for path, style in ((shown, {"linewidth": 5, "alpha": 0.3}), (replay, {"linewidth": 1.2})):
        times, turns = path.times[some] - path.times[0], Rotation.from_quat(path.xyzw[some])
        for i, axis in enumerate("xyz"):
            label = axis if path is replay else None
            moved.plot(times, 1000 * (path.positions[some, i] - path.positions[0, i]), f"C{i}", label=label, **style)
        turned.plot(
            times,
            np.degrees((turns * turns[0].inv()).magnitude()),
            "C3",
            label="replay" if path is replay else "shown",
            **style,
        )
    for axes, label in ((moved, "mm from the start"), (turned, "degrees from the start")):
        axes.set(xlabel="seconds", ylabel=label)
        axes.legend()
    (canvas := FigureCanvasAgg(plot)).draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
