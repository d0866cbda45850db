"""The failures that front ends show as they are: each message is written for the user."""


class WorkspaceError(Exception):
    """Something could not be done. The message says what, and why."""


class BadRequest(WorkspaceError):
    """The call itself is wrong."""


class NotFound(BadRequest):
    """The path or job that the call names does not exist."""


class Refused(WorkspaceError):
    """A setting or a safety rule forbids it."""


class Unsupported(WorkspaceError):
    """This platform or release cannot do it."""


class Unresponsive(WorkspaceError):
    """A child process missed its deadline and was abandoned."""
