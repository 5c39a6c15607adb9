"""One action on one object that has been found."""

from dataclasses import dataclass

from numpy.random import Generator

from tools.affordance.cem import CEM
from tools.affordance.notebook import Notebook
from tools.cell.pictures import heat_of_places, heat_picture
from tools.events import Listener, Picture
from tools.geometry.pose import Array
from tools.motion.arm import Arm
from tools.perception.sighting import Sighting
from tools.skills.attempts import AttemptLoop
from tools.skills.judge import Judge
from tools.skills.survey import Survey


@dataclass(frozen=True, eq=False)
class Job:
    action: str
    sighting: Sighting
    arm: Arm
    survey: Survey
    judge: Judge
    loop: AttemptLoop
    notebook: Notebook
    rng: Generator
    emit: Listener

    def show_places(self, caption: str, places: Array, weights: Array) -> None:
        self._show(caption, heat_of_places(self.survey.view, places, weights))

    def show_gaussian(self, cem: CEM) -> None:
        self._show(f"Where CEM samples after {cem.iteration} iterations.", cem.heat_map())

    def _show(self, caption: str, heat: Array) -> None:
        self.emit(Picture("heat_map", caption, heat_picture(self.survey.view, heat, self.sighting.box)))
