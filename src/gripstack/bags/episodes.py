"""Demonstrations: a folder with a bag for each episode. Beside each bag's files, `episode.yaml` says what it shows."""

import os
import re
import shutil
import unicodedata
from collections import Counter, deque
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field, model_validator

from gripstack.bags.commands import is_standing_order
from gripstack.bags.topic import Topic
from gripstack.bags.writer import METADATA, BagWriter
from gripstack.core.behaviour.topics import JOINT_TRAJECTORY
from gripstack.core.files.outputs import cause_of, check_new_folder, check_version, replacing, trying_to
from gripstack.core.files.yaml_file import read_yaml
from gripstack.core.validation import Settings, validated
from gripstack.errors import GripstackError, InputError

VERSION = 1
NOTE = "episode.yaml"
LEAD_IN = 10**9  # ns before an episode's start that its bag has too, so that its first frame knows every sensor
MAX_TASK = 500  # characters
_NAME = re.compile(r"episode_([0-9]{1,9})")


class Episode(Settings):
    """What `episode.yaml` holds. Times are in s from the bag's first message. Without `end_s` it lasts to the last."""

    version: Literal[1]
    task: str
    kept: bool
    start_s: float = Field(0.0, ge=0, le=1e9)
    end_s: float | None = Field(None, gt=0, le=1e9)

    @model_validator(mode="after")
    def _is_sound(self) -> "Episode":
        check_task(self.task)
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError("end_s must be after start_s")
        return self


def check_task(task: str) -> str:
    """The sentence with single blanks between its words, or InputError."""
    sentence = " ".join(task.split())
    is_garbled = any(unicodedata.category(each) in ("Cc", "Cs") for each in sentence)  # a control key, or not UTF-8
    if is_garbled or not 0 < len(sentence) <= MAX_TASK:
        raise InputError(f"a task is a sentence of 1 to {MAX_TASK} printable characters, such as: put the cup down")
    return sentence


def read_episode(bag: Path) -> Episode:
    """The note of an episode's bag, or InputError."""
    data = read_yaml(bag / NOTE)
    check_version(bag / NOTE, data.get("version"), VERSION)
    return validated(Episode, data, str(bag / NOTE))


def episodes_in(folder: Path) -> dict[int, Path]:
    """Each episode's bag, kept or not, by its number."""
    with trying_to("read", folder):
        paths = list(folder.iterdir()) if folder.is_dir() else []
    found = [(int(match[1]), path) for path in paths if (match := _NAME.fullmatch(path.name)) and path.is_dir()]
    numbers = dict(sorted(found))
    if len(numbers) < len(found):
        raise InputError(f"two episodes in {folder} have one number: rename one")
    return numbers


def bags_in(path: Path, notes: list[str]) -> list[tuple[Path, Episode | None]]:
    """The kept episodes of a folder of them, or else the path as one bag, which may be an episode."""
    path = path.parent if path.name in (METADATA, NOTE) else path
    episodes = list(episodes_in(path).values())
    if not episodes and not (path / NOTE).exists():
        return [(path, None)]
    found: list[tuple[Path, Episode | None]] = []
    for bag in episodes or [path]:
        if not (bag / NOTE).exists():
            notes.append(f"{bag} is left out, since it has no {NOTE}")
        elif (episode := read_episode(bag)).kept:
            found.append((bag, episode))
        else:
            notes.append(f"{bag} is left out, since it was never kept. To use it, write `kept: true` in its {NOTE}")
    others = {file.parent for name in (NOTE, METADATA) for file in path.glob(f"*/{name}")}
    for other in sorted(others.difference(episodes)):
        notes.append(f"{other} is left out, since it is not named like episode_0001: name it by itself")
    return found


def check_folder(folder: Path) -> None:
    """Refuse a folder that holds other things than episodes, or that cannot be written."""
    if not episodes_in(folder):
        check_new_folder(folder)
    elif not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"cannot add episodes to {folder}: you may not write to it")


class EpisodeWriter:
    """A context, which a recorder writes to as to a bag. Between episodes it keeps only what the next one begins with.

    That is the last second, and the last message of each latched topic and each standing order, which still holds.
    `latest` has each topic's last message, with its time in ns. `bag` and `task` are the present episode's.
    """

    def __init__(self, folder: Path) -> None:
        check_folder(folder)
        self.folder = folder
        self.counts: Counter[str] = Counter()
        self.latest: dict[str, tuple[Topic, int, bytes]] = {}
        self.bag: BagWriter | None = None
        self.now = 0
        self._recent: deque[tuple[Topic, int, bytes]] = deque()
        self._lasting: dict[str, tuple[Topic, int, bytes]] = {}  # from before `_recent`
        self._open = ExitStack()
        self.task, self._first, self._start = "", 0, 0

    @property
    def duration(self) -> float:
        """Of the episode so far, in s."""
        return (self.now - self._start) / 1e9

    def write(self, topic: Topic, time: int, data: bytes) -> None:
        """Take a message."""
        self.now = max(self.now, time)
        self.latest[topic.name] = entry = topic, self.now, data
        self.counts[topic.name] += 1
        self._recent.append(entry)
        while self._recent[0][1] < self.now - LEAD_IN:
            old = self._recent.popleft()
            if old[0].latched or is_standing_order(old[0]):
                self._lasting[old[0].name] = old
        if self.bag:
            self.bag.write(*entry)

    def flush(self) -> None:
        """Put the episode under way on the disk."""
        if self.bag:
            self.bag.flush()

    def start(self, task: str) -> Path:
        """Begin an episode, after the first message. Until it is kept, its note says that it is not."""
        self.task, self._start = check_task(task), self.now
        paths = [entry for entry in self._lasting.values() if entry[0].type == JOINT_TRAJECTORY]  # their times matter
        earlier = [*sorted(paths, key=lambda entry: entry[1]), *self._recent]
        self._first = earlier[0][1]
        held = [(each, self._first, data) for each, _, data in self._lasting.values() if each.type != JOINT_TRAJECTORY]
        folder = self._claim()
        try:
            bag = self._open.enter_context(BagWriter(folder))
            self._note(folder, kept=False)
        except GripstackError:
            self._remove(folder)
            raise
        for entry in (*held, *earlier):
            bag.write(*entry)
        self.bag = bag
        return folder

    def keep(self) -> Path:
        """End the episode. When this returns, it is on the disk."""
        assert self.bag
        folder, self.bag = self.bag.folder, None
        self._open.close()
        self._note(folder, kept=True)
        return folder

    def discard(self) -> None:
        """End the episode, and delete it."""
        assert self.bag
        folder, self.bag = self.bag.folder, None
        self._remove(folder)

    def __enter__(self) -> "EpisodeWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _claim(self) -> Path:
        """The next number's folder. Another recorder may be adding episodes too."""
        while True:
            folder = self.folder / f"episode_{max(episodes_in(self.folder), default=0) + 1:04}"
            try:
                folder.mkdir(parents=True)
            except OSError as error:
                if not (isinstance(error, FileExistsError) and folder.is_dir()):
                    raise GripstackError(f"cannot make {folder}: {cause_of(error)}") from None
            else:
                return folder

    def _remove(self, folder: Path) -> None:
        with suppress(GripstackError):  # a full disk must not keep it from being emptied
            self._open.close()
        with trying_to("remove", folder, GripstackError):
            shutil.rmtree(folder)

    def _note(self, folder: Path, kept: bool) -> None:
        start, end = ((time - self._first) / 1e9 for time in (self._start, self.now))
        episode = Episode(version=1, task=self.task, kept=kept, start_s=start, end_s=end if kept else None)
        fields = episode.model_dump(exclude_none=True)
        task = yaml.safe_dump(fields.pop("task"), default_style='"', allow_unicode=True, width=10 * MAX_TASK)
        with replacing(folder / NOTE) as draft:
            draft.write_text(f"{yaml.safe_dump(fields, sort_keys=False)}task: {task}", encoding="utf-8")
