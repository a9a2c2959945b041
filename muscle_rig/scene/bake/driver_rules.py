"""The correctives' rules as drivers, and back from the drivers for a game engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object, ShapeKey

from ...core.bake.rules import Rule, read_expression
from ...core.errors import RigError
from ..blender.channels import Channel, channel_at
from ..playback.baked_keys import CORRECTIVE, add_driver, baked_blocks, baked_parts, value_channel

FORMAT_VERSION = 1


def drive(block: ShapeKey, rule: Rule, inputs: Sequence[Channel]) -> None:
    driver = add_driver(block, {letter: inputs[index] for letter, index in rule.variables().items()})
    driver.expression = rule.expression()


def read_rule(block: ShapeKey, inputs: Sequence[Channel]) -> Rule:
    """The inverse of `drive`."""
    factors, weights = _factors(block), np.zeros((2, len(inputs)))
    for own, (_, terms) in zip(weights, factors):
        for channel, weight in terms:
            if channel not in inputs:
                raise _changed(block)
            own[inputs.index(channel)] += weight
    return Rule(np.array([offset for offset, _ in factors]), weights)


def rules_document(face: Object) -> dict[str, Any]:
    """As docs/formats.md describes it. It is read from the drivers, so it follows a key that was renamed."""
    inputs: dict[Channel, int] = {}
    correctives = []
    for block in baked_blocks(face, CORRECTIVE):
        factors = [
            {"offset": offset, "terms": [[inputs.setdefault(c, len(inputs)), weight] for c, weight in terms]}
            for offset, terms in _factors(block)
        ]
        correctives.append({"key": block.name, "factors": factors})
    return {
        "format": "muscle_rig_correctives",
        "version": FORMAT_VERSION,
        "objects": [part.name for part in baked_parts(face) if baked_blocks(part)],
        "inputs": [described(channel) for channel in inputs],
        "correctives": correctives,
    }


def _factors(block: ShapeKey) -> list[tuple[float, list[tuple[Channel, float]]]]:
    driver = value_channel(block).driver()
    factors = driver and driver.type == "SCRIPTED" and read_expression(driver.expression)
    if driver and factors:
        targets = {v.name: v.targets[0] for v in driver.variables if v.type == "SINGLE_PROP"}
        channels = {name: found for name, t in targets.items() if (found := channel_at(t.id, t.data_path))}
        if all(letter in channels for _, terms in factors for letter, _ in terms):
            return [(offset, [(channels[letter], weight) for letter, weight in terms]) for offset, terms in factors]
    raise _changed(block)


def _changed(block: ShapeKey) -> RigError:
    return RigError(f'The driver of "{block.name}" was changed, or what it reads is gone. Bake again.')


def described(channel: Channel) -> dict[str, Any]:
    holder = channel.locate()[0]
    if isinstance(holder, ShapeKey):
        return {"key": holder.name}
    return {"owner": channel.owner.name, "path": channel.path, "index": max(channel.index, 0)}
