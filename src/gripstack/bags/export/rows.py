"""The rows that a topic's messages become: one for a message, or one for each item of a message that is a list."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from gripstack.bags.commands import live_name
from gripstack.bags.export import units
from gripstack.bags.export.fields import MAX_ITEMS, Fields
from gripstack.bags.export.schemas import schema_of
from gripstack.bags.export.table import UNTYPED, Cells, Layout
from gripstack.bags.topic import Topic
from gripstack.core.behaviour.statuses import STATUS
from gripstack.core.behaviour.topics import JOINT_STATE, JOINT_TRAJECTORY
from gripstack.core.boards.channels import Message
from gripstack.core.model.robot_model import Joint

_INDEX = Layout([("index", "int64")])
_HALTED = Layout([("halted_joints", "string")])
_STATE = ("position", "velocity", "effort")
_POINT = ("position", "velocity", "acceleration", "effort")
_STATUS = [("level", "int64"), ("name", "string"), ("message", "string"), ("hardware_id", "string")]


class Rows:
    """For one topic of one bag. Making it raises ValueError if none of its messages can be read.

    `is_list` says whether a message may give several rows. `too_long` has the fields that were left out.
    """

    def __init__(self, topic: Topic, joints: Mapping[str, Joint]) -> None:
        self.name, self._joints = live_name(topic), joints
        self.too_long: set[str] = set()
        schema = schema_of(topic.type, topic.definition)
        self._decode, fields = schema.decode, schema.fields[topic.type]
        body = [field for field in fields if field.name != "header"]
        is_one_list = len(body) == 1 and body[0].is_list and body[0].is_message
        self.is_list = is_one_list or topic.type == JOINT_TRAJECTORY
        special = {JOINT_STATE: self._joint_state, JOINT_TRAJECTORY: self._points, STATUS: self._statuses}
        self._rows: Callable[[Message], list[Cells]] = special.get(
            topic.type, self._items if is_one_list else self._one
        )
        if self.is_list or topic.type in special:
            fields = [field for field in fields if field not in body]
        self._head = Fields(schema, topic.type, fields, self.too_long).cells
        if is_one_list:
            self._list = body[0].name
            self._item = Fields(schema, body[0].type, schema.fields[body[0].type], self.too_long).cells
        self._state_layout = lru_cache(256)(self._make_state_layout)
        self._point_layout = lru_cache(256)(self._make_point_layout)

    def of(self, data: bytes) -> list[Cells]:
        """A message's rows, of which there is at least one. Or ValueError."""
        try:
            return self._rows(self._decode(data))
        except (AttributeError, TypeError):
            raise ValueError("its type has a standard name, but other fields") from None

    def _one(self, message: Message) -> list[Cells]:
        return [self._head(message)]

    def _joint_state(self, message: Message) -> list[Cells]:
        head, values = self._head(message)
        names, arrays = tuple(message.name), (message.position, message.velocity, message.effort)
        for array in arrays:
            values += array.tolist()
        return [(self._state_layout(head, names, tuple(map(len, arrays))), values)]

    def _points(self, message: Message) -> list[Cells]:
        names, rows = tuple(message.joint_names), []
        for point in message.points:
            arrays = point.positions, point.velocities, point.accelerations, point.effort
            values = [point.time_from_start.sec + point.time_from_start.nanosec / 1e9]
            for array in arrays:
                values += array.tolist()
            rows.append((self._point_layout(names, tuple(map(len, arrays))), values))
        return self._numbered(message, rows) if rows else self._halt(message)

    def _halt(self, message: Message) -> list[Cells]:
        """A trajectory without points has no numbers to show which joints it names."""
        head, values = self._head(message)
        return [(_joined(head, _HALTED), [*values, ",".join(message.joint_names) or "all"])]

    def _statuses(self, message: Message) -> list[Cells]:
        rows = []
        for status in message.status:
            values = [status.level, status.name, status.message, status.hardware_id]
            values += [pair.value or None for pair in status.values]
            rows.append((_status_layout(tuple(pair.key for pair in status.values)), values))
        return self._numbered(message, rows)

    def _items(self, message: Message) -> list[Cells]:
        return self._numbered(message, [self._item(item) for item in getattr(message, self._list)])

    def _numbered(self, message: Message, rows: list[Cells]) -> list[Cells]:
        head, start = self._head(message)
        numbered = [
            (_joined(head, _INDEX, each), [*start, index, *values]) for index, (each, values) in enumerate(rows)
        ]
        return numbered or [(head, start)]

    def _make_state_layout(self, head: Layout, names: tuple[str, ...], lengths: tuple[int, ...]) -> Layout:
        are_joints = units.carries_joints(self.name)
        return Layout([*head.types.items(), *self._named(names, dict(zip(_STATE, lengths, strict=True)), are_joints)])

    def _make_point_layout(self, names: tuple[str, ...], lengths: tuple[int, ...]) -> Layout:
        columns = self._named(names, dict(zip(_POINT, lengths, strict=True)), are_joints=True)
        return Layout([("time_from_start_s", "float64"), *columns])

    def _named(self, names: tuple[str, ...], lengths: dict[str, int], are_joints: bool) -> list[tuple[str, str]]:
        """The columns of some arrays. One that has not a number for each name is numbered instead."""
        if max(lengths.values()) > MAX_ITEMS:
            raise ValueError(f"it has more than the limit of {MAX_ITEMS:,} joints")
        columns = []
        for field, length in lengths.items():
            if length != len(names):
                columns += [f"{field}.{index}" for index in range(length)]
            elif are_joints:
                columns += [units.joint_column(name, field, self._joints.get(name)) for name in names]
            else:
                columns += [units.reading_column(self.name, name, field) for name in names]
        return [(column, "float64") for column in columns]


@lru_cache(1024)
def _joined(*layouts: Layout) -> Layout:
    return Layout(column for layout in layouts for column in layout.types.items())


@lru_cache(1024)
def _status_layout(keys: tuple[str, ...]) -> Layout:
    return Layout([*_STATUS, *((f"values.{key}", UNTYPED) for key in keys)])
