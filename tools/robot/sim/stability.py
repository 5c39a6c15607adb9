"""Tells when the physics has diverged, which MuJoCo hides by putting everything back to its start."""

import logging

import mujoco

_BAD = [int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{each}")) for each in ("QPOS", "QVEL", "QACC")]

# Otherwise it prints each warning, and leaves a MUJOCO_LOG.TXT in the working folder.
mujoco.set_mju_user_warning(logging.getLogger("mujoco").info)


def diverged(data: mujoco.MjData) -> bool:
    return bool(data.warning.number[_BAD].any())
