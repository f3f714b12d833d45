"""Images drawn for a screen size, in a temporary file that goes with the process."""

import sqlite3
import threading
from contextlib import suppress


class ImageCache:
    """Bounded in bytes; the oldest go first. On a full disk it simply misses."""

    def __init__(self, limit_bytes: int) -> None:
        self._limit_bytes = limit_bytes
        self._written_bytes = 0
        self._lock = threading.Lock()
        self._file = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._file.execute("CREATE TABLE cache (offset INTEGER PRIMARY KEY, key TEXT UNIQUE, png)")

    def get(self, key: str) -> bytes | None:
        with self._lock, suppress(sqlite3.Error):
            row = self._file.execute("SELECT png FROM cache WHERE key = ?", (key,)).fetchone()
            return bytes(row[0]) if row else None
        return None

    def put(self, key: str, png: bytes) -> None:
        with self._lock, suppress(sqlite3.Error):
            offset = self._written_bytes
            self._written_bytes += len(png)
            oldest_kept = self._written_bytes - self._limit_bytes
            self._file.execute("DELETE FROM cache WHERE offset < ?", (oldest_kept,))
            self._file.execute("REPLACE INTO cache VALUES (?, ?, ?)", (offset, key, png))
