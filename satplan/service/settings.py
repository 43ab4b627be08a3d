"""What the operator of a server decides."""

from dataclasses import dataclass
from pathlib import Path

MAX_QUEUED_BYTES = 256 << 20
"""Of the texts of all unfinished jobs together, or of one body if that may be larger."""
MAX_ARRIVING_BYTES = 128 << 20
"""Of all bodies that are still arriving together, or of one body if that may be larger."""
MAX_HEADER_BYTES = 64 << 10
MIN_RATE = 8 << 10
"""Bytes a second, at which a client must send a body and read an answer."""
OPTION_CAPS = {"jobs": 64, "solutions": 1000}
"""The server itself holds the solutions, so a job's memory limit does not bound them."""


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    token: str | None
    allowed_origins: tuple[str, ...]
    allowed_hosts: tuple[str, ...]
    data_dir: Path
    keep: float
    """Seconds for which a result is kept."""
    workers: int
    """How many jobs run at once."""
    scheduler: str | None
    time_limit: float
    memory_limit: int
    request_timeout: float
    """Seconds by which a client may fall behind `MIN_RATE`."""
    max_body: int
    max_queue: int
