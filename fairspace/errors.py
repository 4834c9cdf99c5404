"""Errors that a user can mend. Each message names the input, what was found and the remedy."""


class FairSpaceError(Exception):
    """The base of the family. The command line prints its message and exits with status 2."""


class InputError(FairSpaceError):
    """A file or an option cannot be used."""


class OutputError(FairSpaceError):
    """A result cannot be written."""


class EngineError(FairSpaceError):
    """The engine, or the device asked of it, is not available."""
