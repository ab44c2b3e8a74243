"""Checks a call of a behaviour's service against the rig, so that both kinds of link refuse alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gripstack.core.behaviour.catalog import BehaviourEntry, behaviours_of, node_settings
from gripstack.core.behaviour.runs import CANCEL
from gripstack.core.config.description import Description
from gripstack.core.validation import validated
from gripstack.errors import InputError, hint


@dataclass(frozen=True)
class Request:
    """A call that has passed its checks. `steady_stages` are those in which its run would stay for ever."""

    service: str
    group: str
    parameters: Mapping[str, object]
    data: bool | None
    steady_stages: tuple[str, ...]


class Services:
    """Those of a rig's behaviours, by their names within the rig's namespace."""

    def __init__(self, rig: Description) -> None:
        self._rig = rig
        self._entries = {entry.group: entry for entry in behaviours_of(rig)}
        self.groups = list(self._entries)
        offers = {group: [*entry.behaviour.services(), CANCEL] for group, entry in self._entries.items()}
        self.names = [f"{group}/{name}" for group, names in offers.items() for name in names]

    def entry(self, group: str) -> BehaviourEntry:
        """The behaviour of that name, or InputError."""
        if group not in self.groups:
            raise InputError(f"{self._rig.name} has no behaviour {group!r}; {hint(str(group), self.groups)}")
        return self._entries[group]

    def request(self, service: str, data: object, parameters: Mapping[str, object]) -> Request:
        """The checked call, or InputError."""
        if service not in self.names:
            raise InputError(f"{self._rig.name} has no service {service!r}; {hint(str(service), self.names)}")
        group, _, name = service.rpartition("/")
        entry = self._entries[group]
        takes_data = name != CANCEL and entry.behaviour.services()[name].takes_data
        if takes_data and not isinstance(data, (bool, np.bool_)):
            raise InputError(f"{service} needs data=True or data=False")
        if data is not None and not takes_data:
            raise InputError(f"{service} takes no data")
        model = entry.behaviour.parameters
        given = {key: _plain(value) for key, value in parameters.items()}
        settings = validated(model, {**dict(node_settings(self._rig, entry.key, model)), **given}, service)
        if frozen := [key for key in given if model.model_fields[key].frozen]:
            raise InputError(f"{frozen[0]} is read only as {group} starts: set it in the rig file")
        steady = tuple(entry.behaviour.steady_stages)
        checked = settings.model_dump(include=set(given))
        return Request(service, group, checked, bool(data) if takes_data else None, steady)


def _plain(value: object) -> object:
    """As a ROS parameter can carry it. The node may have another working folder than the script."""
    if isinstance(value, Path):
        return str(value.absolute())
    return value.item() if isinstance(value, np.generic) else value
