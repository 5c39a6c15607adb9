import pytest

from tools.errors import BadInput
from tools.perception import accelerator


def test_a_models_inputs_follow_it_wherever_it_goes(monkeypatch):
    import torch

    class Sum(torch.nn.Linear):
        def forward(self, first, others):
            return {"sum": super().forward(first) + super().forward(others["second"][0])}

    monkeypatch.setattr(accelerator, "device", lambda: torch.float64)  # as foreign to the inputs as a GPU is
    model, ones = accelerator.for_inference(Sum(2, 1)), torch.ones(2)
    assert model(ones, others={"second": [ones]})["sum"].item() == pytest.approx(2 * (model.weight.sum() + model.bias))


def test_a_device_that_does_not_work_is_named(monkeypatch):
    monkeypatch.setenv("AFFORDANT_DEVICE", "cuda:99")
    with pytest.raises(BadInput, match="AFFORDANT_DEVICE=cuda:99 does not work"):
        accelerator.device.__wrapped__()
