"""Nets that were saved as JSON."""

from fractions import Fraction
from typing import Any

from satplan.api.loading import PathLike
from satplan.model.source import Source
from satplan.plans.deordering import Edge
from satplan.plans.schedule import Activity, CausalLink
from satplan.readers import read_source
from satplan.readers.net import TEMPORAL_VERSION, damaged, read_net
from satplan.render.procedural import ProceduralNet


def load_net(path: PathLike | Source) -> ProceduralNet:
    """A net that was saved as JSON. Raises `InputError`."""
    source = path if isinstance(path, Source) else read_source(path)
    data = read_net(source)
    temporal = data["version"] == TEMPORAL_VERSION
    loaded = ProceduralNet(
        data["title"],
        tuple(_activity(action, temporal) for action in data["actions"]),
        tuple(_edge(edge, temporal) for edge in data["edges"]),
        tuple(CausalLink(link["from"], link["to"], link["fact"]) for link in data["links"]),
        data["capacities"],
        data["timed"],
        temporal,
    )
    try:
        if any(times.slack < 0 for times in loaded.times):
            raise damaged(source, "an action cannot start by its deadline")
    except ValueError as contradiction:
        raise damaged(source, str(contradiction)) from None
    for resource, units in loaded.lanes.items():
        if len(units) > loaded.capacities[resource]:
            raise damaged(source, f"its times exceed the capacity of `{resource}`")
    return loaded


def _activity(data: dict[str, Any], temporal: bool) -> Activity:
    action = Activity(data["name"], Fraction(data["duration"]), tuple(data["uses"]))
    if not temporal:
        return action
    deadline = None if data["deadline"] is None else Fraction(data["deadline"])
    return action._replace(release=Fraction(data["release"]), deadline=deadline)


def _edge(data: dict[str, Any], temporal: bool) -> Edge:
    edge = Edge(data["from"], data["to"], data["reason"], data["fact"])
    return edge._replace(joint=data["joins"], lag=Fraction(data["lag"])) if temporal else edge
