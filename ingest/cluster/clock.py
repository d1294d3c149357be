"""The watcher's time: the API server's, as its answers show it, and carried on by a clock that cannot be set."""

import logging
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

log = logging.getLogger(__name__)

TOLERATED_OFFSET_SECONDS = 1.5
# The replicas of an API server may disagree, and one that is wrong must not turn the clock back and forth.
ANSWERS_TO_AGREE = 8
TICK_SECONDS = 0.5
FREEZE_SECONDS = 10


class ClusterClock:
    def __init__(self) -> None:
        self.is_set = False
        self._lock = threading.Lock()
        self._ticked_at = time.monotonic()
        self._epoch = self._own_epoch = time.time() - self._ticked_at
        self._breaks = self._disagreements = 0

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._epoch + time.monotonic(), UTC)

    @property
    def offset_seconds(self) -> float:
        """How far this machine's clock is ahead of the API server's."""
        return time.time() - time.monotonic() - self._epoch

    def breaks(self) -> int:
        """Counts the times that the process was frozen, or that time jumped. Nothing is observed across one."""
        with self._lock:
            ticked_at, self._ticked_at = self._ticked_at, time.monotonic()
            own_epoch, self._own_epoch = self._own_epoch, time.time() - self._ticked_at
            # The monotonic clock stands still while the machine is suspended.
            has_jumped = abs(self._own_epoch - own_epoch) > FREEZE_SECONDS
            self.is_set &= not has_jumped
            self._breaks += has_jumped or self._ticked_at - ticked_at > FREEZE_SECONDS
            return self._breaks

    def keep_ticking(self, stop: threading.Event) -> None:
        while not stop.wait(TICK_SECONDS):
            self.breaks()

    def compare(self, date_header: str, asked_at: float) -> None:
        """`asked_at` is monotonic. The header was written since then, and is cut to a whole second."""
        with suppress(ValueError, OverflowError), self._lock:
            stamped, answered_at = parsedate_to_datetime(date_header).timestamp(), time.monotonic()
            earliest, latest = stamped - answered_at, stamped + 1 - asked_at

            def fits(epoch: float) -> bool:
                return earliest - TOLERATED_OFFSET_SECONDS <= epoch <= latest + TOLERATED_OFFSET_SECONDS

            self._disagreements = 0 if fits(self._epoch) else self._disagreements + 1
            if self._disagreements >= (ANSWERS_TO_AGREE if self.is_set else 1):
                own_epoch = time.time() - answered_at
                self._epoch, self._disagreements = own_epoch if fits(own_epoch) else earliest + 0.5, 0
                self._breaks += 1
                log.warning("going by the API server's clock", extra={"own_clock_ahead_by": round(self.offset_seconds)})
            self.is_set = True
