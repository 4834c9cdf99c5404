"""The model file: one safetensors file, with everything but the tensors as JSON in its metadata."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ... import __version__
from ...errors import InputError
from .interface import Model, Stored
from .kinds import KINDS

MODEL_FILE = "model.safetensors"
FORMAT_VERSION = 3
# What formats 1 and 2 call the settings of a network.
EARLIER_NAMES = {
    "steps": "periods",
    "before": "context",
    "after": "position",
    "step_outputs": "period_outputs",
}
Groups = dict[str, dict[str, torch.Tensor]]


@dataclass(frozen=True)
class ModelFile:
    """`description` is JSON, and `groups` are the tensors that belong to no model."""

    description: dict[str, Any]
    groups: Groups
    models: Mapping[str, Model]

    def write(self, path: Path, kind: str) -> None:
        groups = dict(self.groups)
        models = {name: _pack(model, name, groups) for name, model in self.models.items()}
        tensors = {
            f"{group}/{name}": tensor.detach().cpu().contiguous().clone()
            for group, named in groups.items()
            for name, tensor in named.items()
        }
        header = {"format_version": FORMAT_VERSION, "written_by": __version__, "kind": kind}
        metadata = {"fairspace": json.dumps(self.description | header | {"models": models})}
        path.write_bytes(save(tensors, metadata))

    @classmethod
    def read(cls, path: str, kind: str) -> ModelFile:
        """The models are on the CPU."""
        description, groups = _read(path)
        if description["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} was written by FairSpace {description['written_by']}. Upgrade FairSpace to open it."
            )
        if description["kind"] != kind:
            raise InputError(f"{path} is a {description['kind']} model, and this needs a {kind} model.")
        entries = description["models"] if "models" in description else _migrate(description["networks"])
        models = {name: _unpack(entry, name, groups) for name, entry in entries.items()}
        return cls(description, groups, models)


def _read(path: str) -> tuple[dict[str, Any], Groups]:
    groups: Groups = {}
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["fairspace"])
            for key in file.keys():  # noqa: SIM118 (the file is no mapping)
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise InputError(
            f"Cannot read {path} as a FairSpace model ({error}). Give the whole {MODEL_FILE} of a training run."
        ) from error
    return description, groups


def _pack(model: Model, name: str, groups: Groups) -> dict[str, Any]:
    """The model's entry in the metadata. Its tensors, and its members', go into `groups`."""
    stored = model.stored()
    groups[name] = stored.tensors
    members = [_pack(member, f"{name}.{number}", groups) for number, member in enumerate(stored.members)]
    return {"kind": model.kind, "settings": stored.settings, "members": members}


def _unpack(entry: dict[str, Any], name: str, groups: Groups) -> Model:
    members = [_unpack(member, f"{name}.{number}", groups) for number, member in enumerate(entry["members"])]
    stored = Stored(settings=entry["settings"], tensors=groups.pop(name, {}), members=tuple(members))
    return KINDS[entry["kind"]].restore(stored)


def _migrate(networks: dict[str, dict[str, int]]) -> dict[str, Any]:
    """Formats 1 and 2 hold networks alone."""
    return {
        name: {
            "kind": "network",
            "settings": {EARLIER_NAMES.get(key, key): value for key, value in shape.items()},
            "members": [],
        }
        for name, shape in networks.items()
    }
