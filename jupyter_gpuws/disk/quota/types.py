"""What the quota tools say, in bytes and files."""

from typing import Literal, NamedTuple

Scope = Literal["user", "group", "project", "folder"]

EXPIRED = 0.0


class Unreadable(Exception):
    """There may be a quota, but we cannot tell. The message is a clause for the user."""


class Allowance(NamedTuple):
    """Of bytes or of files. `in_doubt` is granted but not yet counted; `EXPIRED` is long ago."""

    used: int | None = None
    soft: int | None = None
    hard: int | None = None
    grace_ends_at: float | None = None
    in_doubt: int = 0

    def reachable(self) -> "Allowance":
        """Without a soft limit that lies above the hard one, which setquota allows."""
        return self._replace(soft=None) if self.hard and (self.soft or 0) > self.hard else self

    @property
    def share(self) -> float:
        """Of the lower limit, since that is the one that must be kept."""
        limit = self.reachable().soft or self.hard
        return ((self.used or 0) + self.in_doubt) / limit if limit else -1


class Quota(NamedTuple):
    """`name` is that of the row's filesystem, or of its fileset where it has one."""

    name: str
    space: Allowance
    files: Allowance
    scope: Scope = "user"
    is_inexact: bool = False

    @property
    def share(self) -> float:
        """Negative if it sets no limit."""
        return max(self.space.share, self.files.share)
