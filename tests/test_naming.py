"""Which object is meant: by words, by a click, and by an open-vocabulary model."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from assistant import Assistant
from assistant.bench.vessels import is_lifted
from tests.worlds import place_of, qpos, saved_world, scene_file
from tools.errors import SetupError
from tools.perception import open_vocabulary
from tools.perception.eyes import default_eyes
from tools.perception.open_vocabulary import GroundingDino

BLOCK = """<mujoco><worldbody><body>
  <geom type="box" size="0.02 0.03 0.03" pos="0 0 0.03" rgba="0.9 0.2 0.6 1"/>
  <geom type="sphere" size="0.018" pos="0 0.01 0.07" rgba="0.9 0.2 0.6 1"/>
</body></worldbody></mujoco>"""


def toy_scene(folder, pos=(0.5, 0.1, 0), yaw=0):
    toy, mug = {"model": "toy.xml", "pos": pos, "yaw_deg": yaw}, {"model": "mug", "pos": [0.5, -0.3, 0]}
    return scene_file(folder, toy, mug, toy=BLOCK)


def pixel_of(robot, point):
    return robot.rig.robot.observe().project(np.array([point]))[0][0]


@pytest.fixture
def grounders():
    eyes = default_eyes(print)
    yield eyes.grounders
    eyes.grounders.clear()


def test_with_two_equal_matches_it_asks_and_understands_the_answer(tmp_path):
    with Assistant(scene_file(tmp_path, *({"model": "mug", "pos": [0.5, y, 0]} for y in (0.2, -0.2)))) as robot:
        before = qpos(robot)
        assert "Which one" in robot.chat("pick up the mug").text
        np.testing.assert_array_equal(qpos(robot), before)
        assert robot.chat("where is the mug on the left?").calls[0].result["position"][1] > 0
        robot.chat("pick up the mug")
        assert not robot.chat("the right one").failed
        assert place_of(robot, 1)[2] > 0.05 > place_of(robot, 0)[2]


def test_a_clicked_object_is_found_from_another_side_after_a_restart(tmp_path):
    with Assistant(toy_scene(tmp_path)) as robot:
        assert robot.call("name_object", name="Toy", click=(5, 5)).result["refused"]
        assert robot.call("name_object", name="Toy", click=pixel_of(robot, (0.5, 0.1, 0.04)).tolist()).result["success"]
    with Assistant(toy_scene(tmp_path, (0.58, -0.05, 0), 130)) as robot:
        assert not robot.chat("pick up the toy").failed and is_lifted(*saved_world(robot))
    with Assistant(seed=1) as robot:
        assert "can't see a toy" in robot.chat("pick up the toy").text


def test_a_guess_at_an_unknown_name_moves_nothing_until_it_is_confirmed(tmp_path, grounders, monkeypatch):
    with Assistant(toy_scene(tmp_path), finder="lang-sam") as robot:
        box = np.r_[(middle := pixel_of(robot, (0.5, 0.1, 0.04))) - 45, middle + 45]
        prompts = []

        def predict(images, texts):
            prompts.extend(texts)
            return [{"boxes": [box] * (texts == ["toy."]), "scores": [0.5] * (texts == ["toy."])}]

        monkeypatch.setitem(sys.modules, "lang_sam", SimpleNamespace(LangSAM=lambda: SimpleNamespace(predict=predict)))
        before = qpos(robot)
        assert "can't see one" in robot.chat("pick up the Banana").text
        assert "Is it the one in the picture?" in robot.chat("pick up the toy").text
        np.testing.assert_array_equal(qpos(robot), before)
        assert not robot.chat("forget it").failed and "never met" in robot.chat("pick up the toy").text
        assert (
            not robot.chat("yes").failed and is_lifted(*saved_world(robot)) and prompts == ["banana.", "toy.", "toy."]
        )


def test_a_box_on_a_known_object_is_dropped(tmp_path, grounders):
    with Assistant(toy_scene(tmp_path)) as robot:
        mug = default_eyes(print).locate(robot._cell.place.arm.observe(), "mug")
        grounders["grounding-dino"] = SimpleNamespace(find=lambda colour, name: [mug])
        assert "can't see one" in robot.chat("pick up the banana").text


def test_without_the_weights_it_offers_a_click(tmp_path, grounders, monkeypatch):
    def no_network(*_):
        raise SetupError("Can't download the model")

    monkeypatch.setattr(open_vocabulary, "model_folder", no_network)
    with Assistant(toy_scene(tmp_path)) as robot:
        text = robot.chat("pick up the toy").text
    assert "Can't download" in text and "by a click" in text


def test_the_real_model_class_runs_and_ignores_case_and_full_stops(tmp_path, monkeypatch):
    import torch
    from transformers import BertConfig, GroundingDinoConfig, GroundingDinoForObjectDetection, SwinConfig

    # The model knows BERT's markers and the full stop by their numbers.
    words = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: ".", 1050: "toy"}
    (tmp_path / "vocab.txt").write_text("\n".join(words.get(i, f"w{i}") for i in range(1100)))
    torch.manual_seed(0)
    config = GroundingDinoConfig(
        backbone_config=SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, out_indices=[2, 3, 4]),
        text_config=BertConfig(
            vocab_size=1100, hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8
        ),
        **{"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32},
        **{"encoder_attention_heads": 2, "decoder_attention_heads": 2, "num_queries": 10},
    )
    GroundingDinoForObjectDetection(config).save_pretrained(tmp_path)
    monkeypatch.setattr(open_vocabulary, "SIDES", (128, 200))
    model, colour = (
        GroundingDino(print, str(tmp_path)),
        np.random.default_rng(0).integers(0, 255, (90, 120, 3), np.uint8),
    )
    first, second = ([(each.box, each.score) for each in model.find(colour, name)] for name in ("toy", "TOY. "))
    assert first and first == second and all(right <= 120 and bottom <= 90 for (_, _, right, bottom), _ in first)
    monkeypatch.setattr(open_vocabulary, "FOUND", 1.1)
    assert model.find(colour, "toy") == []
