"""The units that ROS's standard messages state for their fields, as the endings of columns' names."""

from collections.abc import Mapping

from gripstack.core.model.robot_model import Joint
from gripstack.core.registry import registry

_XYZ = dict.fromkeys("xyz", "m")
_SCAN = dict.fromkeys(("angle_min", "angle_max", "angle_increment"), "rad")
_BY_TYPE = {  # a vector's unit holds for its parts
    "geometry_msgs/msg/Point": _XYZ,
    "geometry_msgs/msg/Point32": _XYZ,
    "geometry_msgs/msg/Pose2D": {"x": "m", "y": "m", "theta": "rad"},
    "geometry_msgs/msg/Transform": {"translation": "m"},
    "geometry_msgs/msg/Twist": {"linear": "m_s", "angular": "rad_s"},
    "geometry_msgs/msg/Accel": {"linear": "m_s2", "angular": "rad_s2"},
    "geometry_msgs/msg/Wrench": {"force": "n", "torque": "nm"},
    "nav_msgs/msg/MapMetaData": {"resolution": "m"},
    "sensor_msgs/msg/BatteryState": {"voltage": "v", "cell_voltage": "v", "current": "a"}
    | dict.fromkeys(("temperature", "cell_temperature"), "deg_c")
    | dict.fromkeys(("charge", "capacity", "design_capacity"), "ah"),
    "sensor_msgs/msg/FluidPressure": {"fluid_pressure": "pa", "variance": "pa2"},
    "sensor_msgs/msg/Illuminance": {"illuminance": "lx"},
    "sensor_msgs/msg/Imu": {"angular_velocity": "rad_s", "linear_acceleration": "m_s2"},
    "sensor_msgs/msg/LaserScan": _SCAN
    | dict.fromkeys(("time_increment", "scan_time"), "s")
    | dict.fromkeys(("range_min", "range_max", "ranges"), "m"),
    "sensor_msgs/msg/MagneticField": {"magnetic_field": "t"},
    "sensor_msgs/msg/NavSatFix": {"latitude": "deg", "longitude": "deg", "altitude": "m"},
    "sensor_msgs/msg/Range": {"field_of_view": "rad", "variance": "m2"}
    | dict.fromkeys(("min_range", "max_range", "range"), "m"),
    "sensor_msgs/msg/Temperature": {"temperature": "deg_c"},
    "visualization_msgs/msg/Marker": {"scale": "m"},
}
_OF_JOINTS = {  # if it turns, and if it slides
    "position": ("rad", "m"),
    "velocity": ("rad_s", "m_s"),
    "acceleration": ("rad_s2", "m_s2"),
    "effort": ("nm", "n"),
}
# What a JointState's fields mean where it carries no joints, by the topic's ending, and by FIELD or NAME.FIELD.
_READINGS: Mapping[str, Mapping[str, str]] = {"touch": {"position": "closed", "effort": "force_n"}}


def unit_of(kind: str, field: str) -> str:
    """Empty if it has none, or if that is not known."""
    return _BY_TYPE.get(kind, {}).get(field, "")


def joint_column(name: str, quantity: str, joint: Joint | None) -> str:
    """Such as `elbow.position_rad`. Only a URDF tells whether a joint turns or slides."""
    units = _OF_JOINTS[quantity]
    return f"{name}.{quantity}_{units[joint.prismatic] if joint else '_or_'.join(units)}"


def carries_joints(topic: str) -> bool:
    """Whether the names of a JointState topic are joints. Boards use that type for any named readings."""
    return "joint" in topic.rpartition("/")[2]


def reading_column(topic: str, name: str, field: str) -> str:
    """Such as `pad.force_n`. Where the field's meaning is not known, it keeps its name, and gets no unit."""
    declared = [*_READINGS.items(), *(each for plugin in registry().plugins for each in plugin.value.columns.items())]
    meanings = next((each for ending, each in declared if topic.endswith(f"/{ending}")), {})
    return f"{name}.{meanings.get(f'{name}.{field}') or meanings.get(field, field)}"
