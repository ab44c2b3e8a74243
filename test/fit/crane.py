"""A crane whose turret carries an IMU and whose boom has weight, and the world in which it is recorded."""

import yaml

from support.small_rigs import MOTOR

URDF = """<robot name="crane">
  <link name="foot"/>
  <link name="turret">
    <inertial><mass value="2"/><inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="boom">
    <inertial>
      <origin xyz="0.1 0 0"/><mass value="0.5"/><inertia ixx="1e-4" iyy="1e-3" izz="1e-3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="pan" type="revolute">
    <parent link="foot"/><child link="turret"/><origin xyz="0 0 0.3"/><axis xyz="0 0 1"/>
    <limit lower="-0.2" upper="0.9" effort="3" velocity="2"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="turret"/><child link="boom"/><origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-0.6" upper="1.2" effort="3" velocity="2"/>
  </joint>
</robot>"""
FILED = MOTOR | {"inertia_kg_m2": 0.03}
TRUE = {
    "pan": {"free_speed_rad_s": 3.2, "stall_torque_nm": 3.2, "friction_nm": 0.15, "inertia_kg_m2": 0.06},
    "lift": {"free_speed_rad_s": 4.5, "stall_torque_nm": 3.0, "friction_nm": 0.1, "inertia_kg_m2": 0.015},
}


def crane(path, axis=(), **motor):
    (path.parent / "crane.urdf").write_text(URDF)
    axes = [
        {"joint": "pan", "motor": "small", "pwm": 9, "direction": 8, "encoder": [2, 3], **dict(axis)},
        {"joint": "lift", "motor": "small", "pwm": 10, "direction": 12, "encoder": [4, 5]},
    ]
    board = {"kind": "motor", "model": "uno", "id": 1, "axes": axes}
    keys = {"version": 1, "urdf": "crane.urdf", "motors": {"small": FILED | motor}, "boards": {"uno": board}}
    path.write_text(yaml.safe_dump(keys))
    return path


def true_world(path):
    path.write_text(yaml.safe_dump({"backlash_deg": 0.2, "latency_ms": [22, 28], "measured": {"joints": TRUE}}))
    return path
