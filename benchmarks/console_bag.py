"""How long the console takes to open a long bag and to seek in it, and its memory, as the table of docs/results.md.

Each bag is one pick of JINZU, recorded through ROS and repeated. The figures are from a process of their own. The peer
is `Bag`, which reads every message as it opens, and decodes none.
"""

import argparse
import json
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from mcap.writer import CompressionType, Writer
from measure import header, row

from gripstack.bags.messages import describe
from gripstack.bags.reader import Bag
from gripstack.bags.topic import Topic, encode_offers
from gripstack.bags.writer import BagWriter

Entry = tuple[Topic, int, bytes]

FLUSH_PERIOD = 4 * 10**8  # ns, as in the recorder
ROSBAG2_CHUNK = 768 * 1024  # bytes, its default
SEEKS, SEED = 100, 1000


def repeated(source: Path, minutes: float) -> Iterator[Entry]:
    """A bag again and again, with shifted times. What came only once, such as the URDF, is only at the start."""
    with Bag(source) as pick:
        topics = {name: describe(name, each.type, each.latched) for name, each in pick.topics.items()}
        records, lap = list(pick.records()), pick.end - pick.start + 10**7
    again = [record for record in records if pick.counts[record.topic] > 1]
    for count in range(max(1, round(minutes * 60e9 / lap))):
        for topic, stamp, data in again if count else records:
            yield topics[topic], stamp + count * lap, data


def write_ours(folder: Path, entries: Iterable[Entry]) -> None:
    """Through the recorder's writer."""
    with BagWriter(folder) as bag:
        flushed = 0
        for topic, stamp, data in entries:
            bag.write(topic, stamp, data)
            if stamp - flushed >= FLUSH_PERIOD:
                flushed = stamp
                bag.flush()


def write_killed(folder: Path, entries: Iterable[Entry]) -> None:
    """As a killed `ros2 bag record` leaves it on Jazzy: one MCAP file, not compressed, with no summary or metadata."""
    folder.mkdir()
    with (folder / "bag_0.mcap").open("wb") as file:
        writer = Writer(file, chunk_size=ROSBAG2_CHUNK, compression=CompressionType.NONE, enable_crcs=False)
        writer.start("ros2")
        channels: dict[str, int] = {}
        for topic, stamp, data in entries:
            if topic.name not in channels:
                schema = writer.register_schema(topic.type, "ros2msg", topic.definition.encode())
                about = {"offered_qos_profiles": encode_offers(topic.offers)}
                channels[topic.name] = writer.register_channel(topic.name, "cdr", schema, about)
            writer.add_message(channels[topic.name], stamp, data, stamp)
        writer.flush()


def write_sqlite(folder: Path, entries: Iterable[Entry]) -> None:
    """With the tables and the index of Humble's rosbag2."""
    folder.mkdir()
    ids: dict[Topic, int] = {}
    with closing(sqlite3.connect(folder / "bag_0.db3")) as database, database:
        database.executescript(
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format, offered_qos_profiles);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);"
            "CREATE INDEX timestamp_idx ON messages(timestamp);"
        )
        rows = ((ids.setdefault(topic, len(ids) + 1), stamp, data) for topic, stamp, data in entries)
        database.executemany("INSERT INTO messages VALUES(NULL, ?, ?, ?)", rows)
        topics = [(key, topic.name, topic.type, encode_offers(topic.offers)) for topic, key in ids.items()]
        database.executemany("INSERT INTO topics VALUES(?, ?, ?, 'cdr', ?)", topics)


WRITERS = {"ours": write_ours, "killed": write_killed, "sqlite3": write_sqlite}


def cpu_time(work: Callable[..., object], *arguments: object) -> float:
    """In s."""
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def peak_memory() -> float:
    """Of this process, in MB."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM:")) * 1024 / 1e6


def use_recording(path: Path) -> dict[str, float]:
    """Open a bag as the console does, jump about in it, play it, and plot it."""
    from gripstack.console.replay.recording import Recording

    began = time.process_time()
    with Recording(path) as recording:
        opened, chance, end = time.process_time() - began, random.Random(SEED), recording.duration
        times = [chance.uniform(1, end) for _ in range(SEEKS)]
        seeks = [cpu_time(recording.at, each) for each in times]
        steps = [cpu_time(recording.at, end / 2 + step / 10) for step in range(SEEKS)]
        plot = cpu_time(recording.history, 0, end, 0.05)
        assert recording.subject.rig and all(recording.at(each).health for each in times[:5])
        figures = {"open": opened, "seek": statistics.median(seeks), "worst": max(seeks), "plot": plot}
        return figures | {"step": statistics.mean(steps), "marks": len(recording.marks), "memory": peak_memory()}


def use_peer(path: Path) -> dict[str, float]:
    """Read a bag through."""
    began = time.process_time()
    with Bag(path) as bag:
        opened = time.process_time() - began
        return {"open": opened, "messages": bag.counts.total(), "size": bag.size, "duration": bag.duration}


USES = {"recording": use_recording, "peer": use_peer}


def apart(use: str, path: Path) -> dict[str, float]:
    """The figures of one of `USES`, from a fresh process."""
    return json.loads(subprocess.check_output([sys.executable, __file__, "--use", use, "--source", path]))


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, nargs="+", default=[6, 60])
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--source", type=Path, help="the bag to repeat; by default a pick is recorded")
    parser.add_argument("--use", choices=USES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.use:
        print(json.dumps(USES[arguments.use](arguments.source)))
        return
    with tempfile.TemporaryDirectory() as name:
        source, path = arguments.source or Path(name, "pick"), Path(name, "long")
        if not arguments.source:
            command = [sys.executable, "-m", "gripstack", "demo", "pick", "--seed", str(SEED), "--record", source]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        titles = ["bag", "messages", "size", "marks", "opens in", "against `Bag`", "jump: median, worst"]
        header(*titles, "0.1 s further", "plot of it all", "peak memory")
        for kind in arguments.formats:
            for minutes in arguments.minutes:
                WRITERS[kind](path, repeated(source, minutes))
                ours, peer = apart("recording", path), apart("peer", path)
                shutil.rmtree(path)
                row(
                    f"{kind}, {peer['duration'] / 60:.0f} min",
                    peer["messages"],
                    f"{peer['size'] / 1e6:,.0f} MB",
                    ours["marks"],
                    f"{ours['open']:.1f} s",
                    f"{ours['open'] / peer['open']:.2f}",
                    f"{ours['seek'] * 1e3:.0f}, {ours['worst'] * 1e3:.0f} ms",
                    f"{ours['step'] * 1e3:.1f} ms",
                    f"{ours['plot']:.1f} s",
                    f"{ours['memory']:.0f} MB",
                )


if __name__ == "__main__":
    main()
