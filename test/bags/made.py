"""Small bags: ours, and others laid out as rosbag2 writes them on Humble and on Jazzy."""

import sqlite3
import struct
from contextlib import closing

import yaml
from mcap.writer import CompressionType, Writer

from gripstack.bags import messages
from gripstack.bags.reader import Bag
from gripstack.bags.writer import BagWriter

EPOCH = 1_700_000_000 * 10**9
STRING = "std_msgs/msg/String"
CHATTER = messages.describe("/chatter", STRING)
DESCRIPTION = messages.describe("/robot_description", STRING, latched=True)


def cdr(text):
    """A std_msgs/String, from the encoding's rules alone."""
    return b"\0\1\0\0" + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"


def said(data):
    return data[8:].partition(b"\0")[0].decode()


RECORDS = [
    ("/robot_description", EPOCH, cdr("<robot/>")),
    *(("/chatter", EPOCH + n * 10**7, cdr(f"hello {n}")) for n in range(1, 21)),
]


def write(folder, entries):
    """One of our own bags, from (Topic, time, data)."""
    with BagWriter(folder) as bag:
        for entry in entries:
            bag.write(*entry)
    return folder


def read(path):
    with Bag(path) as bag:
        return list(bag.records())


def _profile(**policies):
    never = [{"sec": 9223372036, "nsec": 854775807} for _ in range(3)]
    times = dict(zip(("deadline", "lifespan", "liveliness_lease_duration"), never, strict=True))
    return [{"depth": 0, **policies, **times, "avoid_ros_namespace_conventions": False}]


def _metadata(folder, version, storage, file, qos):
    topics = [
        {
            "topic_metadata": {"name": name, "type": STRING, "serialization_format": "cdr", "offered_qos_profiles": q},
            "message_count": sum(topic == name for topic, _, _ in RECORDS),
        }
        for name, q in qos.items()
    ]
    information = {
        "version": version,
        "storage_identifier": storage,
        "duration": {"nanoseconds": RECORDS[-1][1] - EPOCH},
        "starting_time": {"nanoseconds_since_epoch": EPOCH},
        "message_count": len(RECORDS),
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [file],
    }
    (folder / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": information}))
    return folder


def change_metadata(folder, **changes):
    data = yaml.safe_load((folder / "metadata.yaml").read_text())
    data["rosbag2_bagfile_information"].update(changes)
    (folder / "metadata.yaml").write_text(yaml.safe_dump(data))


def humble(folder, records=RECORDS):
    """sqlite3, version 5, with the policies as numbers in a string."""
    folder.mkdir()
    qos = {
        name: yaml.safe_dump(_profile(history=3, reliability=1, durability=durability, liveliness=1))
        for name, durability in (("/robot_description", 1), ("/chatter", 2))
    }
    with closing(sqlite3.connect(folder / "old_0.db3")) as database, database:
        database.executescript(
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format, offered_qos_profiles);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);"
            "CREATE INDEX timestamp_idx ON messages(timestamp);"
        )
        database.executemany("INSERT INTO topics VALUES(NULL, ?, ?, 'cdr', ?)", [(n, STRING, qos[n]) for n in qos])
        rows = [(list(qos).index(topic) + 1, time, data) for topic, time, data in records]
        database.executemany("INSERT INTO messages VALUES(NULL, ?, ?, ?)", rows)
    return _metadata(folder, 5, "sqlite3", "old_0.db3", qos)


def jazzy(folder, records=RECORDS, compression=CompressionType.NONE, **options):
    """MCAP, version 9, with the policies as words in a list."""
    folder.mkdir()
    qos = {
        name: _profile(history="unknown", reliability="reliable", durability=durability, liveliness="automatic")
        for name, durability in (("/robot_description", "transient_local"), ("/chatter", "volatile"))
    }
    writer = Writer(str(folder / "new_0.mcap"), chunk_size=200, compression=compression, **options)
    writer.start("ros2")
    schema = writer.register_schema(STRING, "ros2msg", b"string data")
    channels = {
        name: writer.register_channel(name, "cdr", schema, {"offered_qos_profiles": yaml.safe_dump(profile)})
        for name, profile in qos.items()
    }
    for topic, time, data in records:
        writer.add_message(channels[topic], time, data, time)
    writer.finish()
    return _metadata(folder, 9, "mcap", "new_0.mcap", qos)
