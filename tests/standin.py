"""A second device for machines that have none. It holds real values, and fails where a GPU would."""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CPU = torch.device("cpu")
# These may take tensors of both devices.
COPIES = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}
INDEXING = {"__getitem__", "__setitem__"}


def is_away(tensor):
    return getattr(tensor.untyped_storage(), "is_away", False)


def send_away(result):
    for tensor in tensors_in(result):
        tensor.untyped_storage().is_away = True
    return result


def tensors_in(values):
    return [one for one in tree_leaves(values) if isinstance(one, torch.Tensor)]


class StandInDevice(TorchFunctionMode):
    """Tensors stay in the host's memory, and a mark on their storage says that they are on the device."""

    def __init__(self, kind):
        super().__init__()
        self.device = torch.device(kind)
        self.operations = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        name = function.__name__
        if name == "__get__":
            return self._attribute(function, args[0])
        if name in ("to", "cpu"):
            return self._move(args[0], *(args[1:] if name == "to" else [CPU]), **kwargs)
        if name in ("pin_memory", "untyped_storage", "_parse_to"):
            return args[0] if name == "pin_memory" else function(*args, **kwargs)
        if kwargs.get("device") is not None:
            wanted = torch.device(kwargs["device"])
            made = function(*args, **kwargs | {"device": CPU})
            return self._checked(send_away(made.clone())) if wanted.type == self.device.type else made
        tensors = tensors_in((args, kwargs))
        if not any(map(is_away, tensors)):
            return function(*args, **kwargs)
        assert name not in ("numpy", "__array__"), "a tensor on the device was read as an array"
        if name in COPIES:
            return function(*args, **kwargs)
        if name in INDEXING:
            assert is_away(args[0]), "a tensor on the host was indexed with, or given, one on the device"
            tensors = tensors_in((args[0], args[2:]))
        assert all(is_away(one) or one.dim() == 0 for one in tensors), f"{name} mixes the two devices"
        self.operations += 1
        return self._checked(send_away(function(*args, **kwargs)))

    def _attribute(self, getter, tensor):
        name = getattr(getter.__self__, "__name__", "")
        if name in ("device", "is_cpu") and is_away(tensor):
            return self.device if name == "device" else False
        return getter(tensor)

    def _move(self, tensor, *targets, device=None, dtype=None, copy=False, **_):
        for target in targets:
            if isinstance(target, torch.dtype):
                dtype = target
            elif isinstance(target, str | torch.device):
                device = target
        away = is_away(tensor) if device is None else torch.device(device).type == self.device.type
        moved = tensor.to(dtype or tensor.dtype, copy=copy or away != is_away(tensor))
        return self._checked(send_away(moved)) if away else moved

    def _checked(self, result):
        if self.device.type == "mps":
            assert all(one.dtype != torch.float64 for one in tensors_in(result)), "MPS has no float64"
        return result
