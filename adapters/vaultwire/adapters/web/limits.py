"""The limits of HTTP. docs/mcp.md says what happens past most."""

import time

CONNECTIONS = 512
KEEP_ALIVE_SECONDS = 120
# How long a client may take to send its next request in full, or to read an answer that is waiting for it.
ARRIVAL_SECONDS = 150
PIPELINED_BYTES = 256_000  # Of requests that a connection has sent ahead of the one being answered.
PAGE_BODY_BYTES = 256_000  # Every route but /mcp.

# For each credential.
SESSIONS = 256
SESSION_IDLE_SECONDS = 1_800
STREAMS = 64
OPEN_CALLS = 128

# Each is (requests per second, burst size).
AGENT_RATE = (500, 10_000)
ANONYMOUS_RATE = (20, 200)  # Requests to /mcp without a valid credential.
PAGE_RATE = (50, 500)
PUBLIC_FAILURE_RATE = (1, 30)  # Wrong tokens, codes and addresses under `public_url`.


class TokenBucket:
    def __init__(self, per_second: int, burst: int) -> None:
        self._per_second, self._burst = per_second, burst
        self._tokens, self._refilled_at = float(burst), time.monotonic()

    def try_take(self) -> bool:
        self._refill()
        if admitted := self._tokens >= 1:
            self._tokens -= 1
        return admitted

    def give_back(self) -> None:
        self._tokens += 1

    def reserve(self) -> float:
        """Take a token even if none is left, and return the seconds until it becomes available."""
        self._refill()
        self._tokens -= 1
        return max(0.0, -self._tokens / self._per_second)

    def _refill(self) -> None:
        now = time.monotonic()
        self._tokens = min(self._burst, self._tokens + (now - self._refilled_at) * self._per_second)
        self._refilled_at = now
