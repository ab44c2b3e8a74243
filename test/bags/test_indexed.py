"""A bag read at any time gives what reading it through gives."""

import random
import sqlite3
from contextlib import closing

import pytest
import zstandard
from mcap.writer import CompressionType, IndexType, Writer

from bags import made
from bags.made import CHATTER, EPOCH, RECORDS, STRING, cdr, change_metadata, humble, jazzy, read, said
from gripstack.bags import indexed, mcap_file, writer
from gripstack.bags.indexed import IndexedBag
from gripstack.bags.reader import Bag
from gripstack.errors import InputError

TOPICS = ("/chatter", "/robot_description")
# Out of order, so that the pieces' times overlap, and with many messages at each time.
JUMBLED = [
    (TOPICS[n % 50 == 0], EPOCH + n // 8 + random.Random(n).randrange(6), cdr(f"hello {n}")) for n in range(1200)
]


def storage(folder):
    return next(path for path in folder.iterdir() if path.name != "metadata.yaml")


def everything(path):
    with IndexedBag(path) as bag:
        return sorted((record for topic in TOPICS for record in bag.before(topic, bag.end)), key=lambda r: r.time)


@pytest.mark.parametrize(
    ("release", "options"),
    [
        (humble, {}),
        (jazzy, {}),
        (jazzy, {"compression": CompressionType.LZ4}),
        (jazzy, {"use_chunking": False}),
        (jazzy, {"index_types": IndexType.NONE}),
    ],
)
def test_the_messages_before_any_time_come_newest_first(tmp_path, monkeypatch, release, options):
    monkeypatch.setattr(mcap_file, "LOOSE_PIECE", 500)
    folder = release(tmp_path / "bag", JUMBLED, **options)
    in_order = sorted(JUMBLED, key=lambda record: record[1])
    with IndexedBag(folder) as bag:
        assert (bag.start, bag.end) == (in_order[0][1], in_order[-1][1])
        assert bag.counts == {"/chatter": 1176, "/robot_description": 24}
        for time in (EPOCH - 1, EPOCH + 3, EPOCH + 63, EPOCH + 10**9):
            for topic in (*TOPICS, "/absent"):
                expected = [record for record in reversed(in_order) if record[0] == topic and record[1] <= time]
                assert list(bag.before(topic, time)) == expected


def test_split_and_compressed_bags_are_read_without_their_metadata(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FLUSHES_PER_FILE", 4)
    with writer.BagWriter(folder := tmp_path / "bag") as bag:
        for _, time, data in RECORDS[1:]:
            bag.write(CHATTER, time, zstandard.compress(data))
            bag.flush()
    (folder / "metadata.yaml").unlink()
    (folder / "bag_1.mcap.zstd").write_bytes(zstandard.compress((folder / "bag_1.mcap").read_bytes()))
    (folder / "bag_1.mcap").unlink()
    (folder / "bag_5.mcap").write_bytes(b"")
    assert everything(folder) == RECORDS[1:]


def test_opening_unpacks_only_the_chunks_that_have_a_new_topic(tmp_path, monkeypatch):
    unpacked, unpack = [], mcap_file._unpacked
    monkeypatch.setattr(mcap_file, "_unpacked", lambda chunk: unpacked.append(chunk) or unpack(chunk))
    with writer.BagWriter(tmp_path / "bag") as out:
        for topic, time, data in RECORDS:
            out.write(CHATTER if topic == CHATTER.name else made.DESCRIPTION, time, data)
            out.flush()
        with IndexedBag(out.folder) as bag:  # as a kill would leave it, with no summary
            assert len(unpacked) == 2
            assert said(next(bag.before("/chatter", EPOCH + 105 * 10**6)).data) == "hello 10"
            assert len(unpacked) <= 4


def test_a_topic_may_be_defined_in_a_chunk_that_has_none_of_its_messages(tmp_path):
    out = Writer(str(tmp_path / "bag.mcap"))
    out.start("ros2")
    schema = out.register_schema(STRING, "ros2msg", b"string data")
    chatter = out.register_channel("/chatter", "cdr", schema)
    for time in range(3):
        out.add_message(chatter, time, cdr("hello"), time)
        late = out.register_channel("/robot_description", "cdr", schema) if time == 1 else None
        out.flush()
        if late:
            out.add_message(late, 5, cdr("late"), 5)
    out.finish()
    assert [said(record.data) for record in everything(tmp_path / "bag.mcap")] == ["hello"] * 3 + ["late"]


@pytest.mark.parametrize("chunks", [True, False])
def test_a_file_cut_anywhere_gives_the_same_as_when_it_is_read_through(tmp_path, chunks):
    file = storage(jazzy(tmp_path / "bag", use_chunking=chunks))
    data = file.read_bytes()
    for size in range(8, len(data) - 40, 61):
        file.write_bytes(data[:size])
        assert everything(file) == read(file)


def test_a_wrong_byte_in_our_own_bag_is_found_or_harmless(tmp_path):
    with writer.BagWriter(folder := tmp_path / "bag") as bag:
        for _, time, data in RECORDS[1:4]:
            bag.write(CHATTER, time, data)
            bag.flush()
    file = storage(folder)
    data, found = file.read_bytes(), 0
    for place in range(0, len(data) // 2, 9):
        file.write_bytes(data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])
        try:
            assert everything(folder) == RECORDS[1:4]
        except InputError as error:
            assert "damaged" in str(error)
            found += 1
    assert found > 20


def test_without_checksums_no_damage_gives_anything_but_an_input_error(tmp_path):
    file = storage(jazzy(tmp_path / "bag", enable_crcs=False))
    data, chance, causes = file.read_bytes(), random.Random(1), []
    for _ in range(150):
        place = chance.randrange(len(data))
        file.write_bytes(data[:place] + chance.randbytes(1) + data[place + 1 :])
        try:
            everything(file)
        except InputError as error:
            causes.append(str(error))
    assert f"{file} is damaged: a message is not as its index says" in causes


def test_a_table_that_is_a_program_is_not_run(tmp_path):
    folder = humble(tmp_path / "bag")
    with closing(sqlite3.connect(storage(folder))) as database:
        database.executescript("ALTER TABLE messages RENAME TO kept; CREATE VIEW Messages AS SELECT * FROM kept")
    for reader in (Bag, IndexedBag):
        with pytest.raises(InputError, match="not plain tables"):
            reader(folder)


def test_too_many_messages_are_refused(tmp_path, monkeypatch):
    change_metadata(folder := jazzy(tmp_path / "bag"), message_count=indexed.MAX_MESSAGES + 1)
    with pytest.raises(InputError, match="the limit of 100,000,000 messages"):
        IndexedBag(folder)
    monkeypatch.setattr(indexed, "MAX_MESSAGES", 20)
    with pytest.raises(InputError, match="the limit of 20 messages"):
        IndexedBag(storage(folder))
