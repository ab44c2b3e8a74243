"""The bring-up commands on a stage of lead screws."""

import mujoco
import pytest
import yaml

from gripstack.resources import CONFIG

URDF = f"""<robot name="stage" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="{CONFIG}/../urdf/parts.xacro"/>
  <xacro:include filename="{CONFIG}/../urdf/stage.xacro"/>
  <xacro:stage height="0.15"/>
</robot>"""
SCREW = {"counts_per_turn": 1600, "stall_torque_nm": 0.25, "hold_torque_nm": 0.08, "max_acceleration_rad_s2": 400}
SCREW |= {"gains": {"kp": 1.5, "ki": 12, "kd": 0.004}, "inertia_kg_m2": 2e-5, "friction_nm": 0.004}
AXIS = {"motor": "screw", "travel_mm_per_turn": 8, "pwm": 9, "direction": 8, "encoder": [2, 3]}


@pytest.fixture
def stage(tmp_path):
    def write(free_speed=80):
        boards = {
            f"motor_{name}": {"kind": "motor", "id": number, "axes": [AXIS | {"joint": f"stage_{name}"}]}
            for number, name in enumerate("xyz", 1)
        }
        boards["motor_x"]["axes"][0]["home_mm"] = 20
        motors = {"screw": SCREW | {"free_speed_rad_s": free_speed}}
        (tmp_path / "stage.xacro").write_text(URDF)
        path = tmp_path / f"stage{free_speed}.yaml"
        path.write_text(yaml.safe_dump({"version": 1, "urdf": "stage.xacro", "motors": motors, "boards": boards}))
        return path

    return write


def millimetres(shop, joint):
    return shop.hardware.engine.data.joint(joint).qpos[0] * 1e3


def test_a_slide_is_homed_jogged_and_shown_in_millimetres(workshop, stage):
    shop = workshop(rig := stage())
    assert shop.run("home", rig, "--yes", "--json").json["homed"][0]["position_mm"] == pytest.approx(20, abs=0.1)
    assert shop.run("jog", rig, "stage_x", "--by-mm", -8, "--json").json["position_mm"] == pytest.approx(12, abs=0.1)
    for flags, words in ((("--by-deg", 5), "slides, so use --by-mm"), (("--by-mm", 200), "-170.0 mm to 170.0 mm")):
        assert words in shop.run("jog", rig, "stage_x", *flags).err
    assert millimetres(shop, "stage_x") == pytest.approx(12, abs=0.1)
    assert shop.run("doctor", rig, "--json").findings["stage_x"]["message"] in ("at 12.0 mm", "at 12.1 mm")


def test_a_slides_swapped_encoder_is_found_within_some_millimetres(workshop, stage):
    shop, places = workshop(rig := stage()), []
    shop.motor("stage_y").counts_per_rad *= -1
    shop.on_step = lambda: places.append(millimetres(shop, "stage_y"))
    result = shop.run("doctor", rig, "--leads", "stage_y", "--json", answers=["", "y"])
    assert "first move to the robot's left?" in result.err
    assert result.findings["stage_y leads"]["message"] == "the encoder's leads are swapped"
    assert 4 < max(places) < 8


@pytest.mark.slow
def test_a_slide_is_tuned_in_its_motors_units(workshop, stage, tmp_path):
    shop, places = workshop(stage(120)), []
    shop.run("home", stage(), "--yes")
    shop.on_step = lambda: places.append(millimetres(shop, "stage_x") - 20)
    result = shop.run("tune", stage(), "stage_x", "--yes", "--json", "--plot", tmp_path / "x.png")
    assert result.status == 0, result.err
    assert result.json["free_speed_rad_s"] == pytest.approx(120 * (1 - shop.hardware.flaws.supply_sag), rel=0.07)
    assert 0.3 < result.json["gains"]["kp"] < 3
    assert result.json["proposed"]["worst_error_mm"] < 0.2
    assert max(map(abs, places)) < 15
    assert abs(places[-1]) < 0.2


def test_the_vertical_slide_carries_the_weight_that_the_physics_engine_finds(workshop, stage):
    shop = workshop(rig := stage())
    engine = shop.hardware.engine
    mujoco.mj_forward(engine.model, engine.data)
    weight = engine.data.joint("stage_z").qfrc_bias[0]
    x, _, z = shop.run("wiring", rig, "--json").json["joints"]
    assert (x["worst_n"], z["worst_n"]) == pytest.approx((0, abs(weight)), rel=1e-3)
    assert z["friction_n"] == pytest.approx(3.1416, rel=1e-3)  # 0.004 N·m through 8 mm a turn
