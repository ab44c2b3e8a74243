"""Bags of a small robot whose every number is known."""

import numpy as np

from bags.made import write
from gripstack.bags import messages
from gripstack.bags.commands import as_stored
from gripstack.core.behaviour import topics
from gripstack.core.behaviour.exchange import Status
from gripstack.core.behaviour.statuses import run_status
from gripstack.core.control.trajectory import Point, Trajectory

BEGIN = 100.0  # s, the time of a bag's first message


def urdf(name="arm", turning="elbow"):
    return f"""<robot name="{name}"><link name="a"/><link name="b"/><link name="c"/>
    <joint name="{turning}" type="revolute"><parent link="a"/><child link="b"/>
      <limit lower="-3" upper="3" velocity="9" effort="5"/></joint>
    <joint name="slide" type="prismatic"><parent link="b"/><child link="c"/>
      <limit lower="0" upper="1" velocity="1" effort="40"/></joint></robot>"""


class Script:
    """Times are in s from the bag's start. Messages of one time keep their order."""

    def __init__(self, namespace="", model=None):
        self.prefix, self.entries = f"/{namespace}/".replace("//", "/"), []
        if model != "":
            self.put(0, topics.DESCRIPTION, model or urdf())

    def add(self, time, name, message, latched=False):
        topic = as_stored(messages.describe(self.prefix + name, message.__msgtype__, latched))
        self.entries.append((topic, round((BEGIN + time) * 1e9), messages.encode(message)))
        return self

    def make(self, time, topic, kind, **fields):
        return self.add(time, topic, messages.make(kind, **fields))

    def put(self, time, channel, value, stamp=0.0):
        header = messages.make(topics.HEADER, stamp=topics.write_time(messages.make, stamp))
        return self.add(time, channel.topic, channel.write(messages.make, header, value), channel.latched)

    def joints(self, time, topic="joint_states", **positions):
        values = np.array([*positions.values()], float)
        return self.make(time, topic, topics.JOINT_STATE, name=list(positions), position=values)

    def still(self, start, end, **positions):
        """Joint states at 10 Hz."""
        for tick in range(round(start * 10), round(end * 10) + 1):
            self.joints(tick / 10, **(positions or {"elbow": 0.5, "slide": 0.1}))
        return self

    def stage(self, time, run, stage, group="wave", **values):
        return self.put(time, run_status(group), Status(run, stage, values=values))

    def move(self, time, seconds, source="", stamp=0.0, **goals):
        points = [Point(seconds, list(goals.values()))] if goals else []
        return self.put(time, topics.TRAJECTORY, Trajectory(list(goals), points, source), stamp)

    def ping(self, time, distance):
        return self.make(time, "range", messages.RANGE, min_range=0.25, max_range=4.0, range=distance)

    def save(self, folder, *others):
        entries = [entry for script in (self, *others) for entry in script.entries]
        return write(folder, sorted(entries, key=lambda entry: entry[1]))


def waving(namespace="", **options):
    """One run, from 0 to 2 s, in which the elbow is told to go from 0.5 to 1.5 rad, and does not move."""
    script = Script(namespace, **options).still(0, 2)
    return script.stage(0, 1, "start").move(0.5, 1.0, elbow=1.5).stage(2, 1, "done")
