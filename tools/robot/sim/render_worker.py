"""The rendering process: reads a model and then requests from stdin, and answers on stdout until stdin closes.

OpenGL gets a process of its own because a context belongs to one thread (on macOS, the main one), and
because importing torch's triton beside an EGL context crashes. It runs as a script and imports nothing of ours.
"""

import contextlib
import os
import pickle
import signal
import sys
from typing import Any


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a driver prints must stay out of the answers

    import mujoco
    import numpy as np

    model = pickle.load(sys.stdin.buffer)
    data = mujoco.MjData(model)
    model.vis.quality.offsamples = 0  # anti-aliasing makes colour and depth disagree at edges
    model.vis.quality.shadowsize = 2048
    gl = mujoco.GLContext(model.vis.global_.offwidth, model.vis.global_.offheight)
    gl.make_current()
    context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
    mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
    context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
    scene, options, view = mujoco.MjvScene(model, model.ngeom + 1000), mujoco.MjvOption(), mujoco.MjvCamera()
    view.type = mujoco.mjtCamera.mjCAMERA_FIXED
    scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
    near, far = model.vis.map.znear * model.stat.extent, model.vis.map.zfar * model.stat.extent

    def render(camera: str, qpos: Any, rgba: Any, as_ids: bool) -> tuple[Any, Any]:
        flag = mujoco.mjtRndFlag
        scene.flags[flag.mjRND_SEGMENT] = scene.flags[flag.mjRND_IDCOLOR] = as_ids
        # Without a GPU, shadows take three quarters of a frame's time. The finder has to cope with them.
        scene.flags[flag.mjRND_SHADOW] = camera == "fixed" and not as_ids
        data.qpos, model.geom_rgba = qpos, rgba
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        view.fixedcamid = model.camera(camera).id
        mujoco.mjv_updateScene(model, data, options, None, view, mujoco.mjtCatBit.mjCAT_ALL, scene)
        width, height = model.cam_resolution[view.fixedcamid]
        viewport = mujoco.MjrRect(0, 0, width, height)
        colour, reversed_z = np.empty((height, width, 3), np.uint8), np.empty((height, width), np.float32)
        mujoco.mjr_render(viewport, scene, context)
        mujoco.mjr_readPixels(colour, reversed_z, viewport, context)
        depth = np.where(reversed_z > 0, near * far / (near + reversed_z * (far - near)), 0).astype(np.float32)
        if as_ids:
            geoms = scene.geoms[: scene.ngeom]
            ids = np.array([-1, *(geom.objid if geom.objtype == mujoco.mjtObj.mjOBJ_GEOM else -1 for geom in geoms)])
            return ids.astype(np.int32)[colour[::-1] @ np.array([1, 1 << 8, 1 << 16])], None
        return colour[::-1].copy(), depth[::-1].copy()

    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(render(*pickle.load(sys.stdin.buffer)), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


if __name__ == "__main__":
    serve()
