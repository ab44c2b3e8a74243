"""Reads a bag from end to end."""

from collections.abc import Iterator

from gripstack.bags.files import BagFiles, reading
from gripstack.bags.mcap_file import McapFile
from gripstack.bags.sqlite_file import SqliteFile
from gripstack.bags.storage import decompressed
from gripstack.bags.topic import Record


class Bag(BagFiles):
    """Opening reads the bag through, so that damage raises InputError before anything is done with it."""

    def records(self) -> Iterator[Record]:
        """Every message, in the order of time."""
        for file in self.files:
            with reading(file.path):
                yield from map(decompressed, file.records())

    def _spans(self, file: McapFile | SqliteFile) -> Iterator[tuple[str, tuple[int, int, int]]]:
        return ((topic, (time, time, 1)) for topic, time, _ in file.scan())
