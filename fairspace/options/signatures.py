"""A command's options as the signature and the docstring of a Python function."""

from __future__ import annotations

import textwrap
from inspect import Parameter, Signature

from .spec import Kind, Options, Spec

PATH = "str | os.PathLike"
TYPES = {Kind.FIELD: "str", Kind.TEXT: "str", Kind.INTEGER: "int", Kind.NUMBER: "float", Kind.FLAG: "bool"}
LISTENER_HELP = "Receives the events that `fairspace.progress.Progress` describes."


def signature_of(options: type[Options]) -> Signature:
    parameters = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if spec.required else spec.default,
            annotation=_type_of(spec),
        )
        for name, spec in _in_order(options)
    ]
    listener = Parameter("listener", Parameter.KEYWORD_ONLY, default=None, annotation="Listener | None")
    return Signature([*parameters, listener], return_annotation="dict[str, Any]")


def docstring_of(options: type[Options], returns: str) -> str:
    arguments = [_describe(name, spec.help, spec.choices) for name, spec in _in_order(options)]
    arguments.append(_describe("listener", LISTENER_HELP, choices=()))
    return "\n".join([f"{options.__doc__}\n", "Args:", *arguments, "\nReturns:", f"    {returns}"])


def _in_order(options: type[Options]) -> list[tuple[str, Spec]]:
    return sorted(options.specs().items(), key=lambda item: (not item[1].required, item[1].advanced))


def _type_of(spec: Spec) -> str:
    name = TYPES.get(spec.kind, PATH)
    if spec.many:
        name += f" | Sequence[{name}]"
    if spec.default is None and not spec.required:
        name += " | None"
    return name


def _describe(name: str, text: str, choices: tuple[str, ...]) -> str:
    if choices:
        text += f" One of {', '.join(choices)}."
    return textwrap.fill(f"{name}: {text}", width=100, initial_indent=" " * 4, subsequent_indent=" " * 8)
