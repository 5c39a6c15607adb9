"""Affordant: ask a robot arm to operate an object that it has never met."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assistant.api import Assistant
    from assistant.own_pictures import locate, propose
    from assistant.toolbox import Call
    from assistant.turns import Reply
    from tools.affordance.cem import CEM
    from tools.affordance.kdap import KDAP
    from tools.affordance.learner import Outcome, Pinch, Tip, Touch
    from tools.affordance.predictor import Predictor
    from tools.cell.own_learners import Workpiece
    from tools.errors import AffordantError, BadInput, Stopped
    from tools.events import Attempted, Picture, Status, Writing
    from tools.geometry.arc import Arc
    from tools.motion.dmp import PoseDMP, Trajectory
    from tools.robot.interface import ArmState
    from tools.skills.person import Approval

__all__ = [
    "CEM",
    "KDAP",
    "AffordantError",
    "Approval",
    "Arc",
    "ArmState",
    "Assistant",
    "Attempted",
    "BadInput",
    "Call",
    "Outcome",
    "Picture",
    "Pinch",
    "PoseDMP",
    "Predictor",
    "Reply",
    "Status",
    "Stopped",
    "Tip",
    "Touch",
    "Trajectory",
    "Workpiece",
    "Writing",
    "locate",
    "propose",
]

# Imported on first use, so that `affordant --help` doesn't wait for them.
_HOMES = {
    "assistant.api": ("Assistant",),
    "assistant.turns": ("Reply",),
    "assistant.own_pictures": ("locate", "propose"),
    "assistant.toolbox": ("Call",),
    "tools.affordance.cem": ("CEM",),
    "tools.affordance.kdap": ("KDAP",),
    "tools.affordance.learner": ("Outcome", "Pinch", "Tip", "Touch"),
    "tools.cell.own_learners": ("Workpiece",),
    "tools.geometry.arc": ("Arc",),
    "tools.affordance.predictor": ("Predictor",),
    "tools.errors": ("AffordantError", "BadInput", "Stopped"),
    "tools.robot.interface": ("ArmState",),
    "tools.skills.person": ("Approval",),
    "tools.events": ("Attempted", "Picture", "Status", "Writing"),
    "tools.motion.dmp": ("PoseDMP", "Trajectory"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'assistant' has no attribute {name!r}")


_tools = find_spec("tools")
if _tools and _tools.origin and Path(_tools.origin).resolve().parents[1] != Path(__file__).resolve().parents[1]:
    raise ImportError(f"{_tools.origin} hides Affordant's package 'tools'. Rename it, or run from another folder.")
