"""Types at `heddle debug` through a pseudo-terminal.

Usage: terminal.py HEDDLE ARGUMENT...   for a kernel that counts `n` up for ever
"""

import os
import pty
import sys
import time

pid, terminal = pty.fork()
if pid == 0:
    os.execve(sys.argv[1], [sys.argv[1], "debug", *sys.argv[2:]], {**os.environ, "TERM": "xterm"})


def press(keys: bytes, awaited: bytes = b"(heddle) ") -> bytes:
    os.write(terminal, keys)
    seen = b""
    while awaited not in seen:
        seen += os.read(terminal, 4096)
    return seen


assert b"ready to `run`" in press(b"")
press(b"run\r", b"\n")
time.sleep(0.3)
assert b"Interrupted." in press(b"\x03")
assert b"$1 = 42" in press(b"print 6 * 7\r")
# The arrow recalls that line, and the backspace edits it.
assert b"$2 = 48" in press(b"\x1b[A\x7f8\r")
assert b"$3 = 48" in press(b"\r")
press(b"nonsense", b"nonsense")
press(b"\x03")
assert b"$4 = 1" in press(b"print n > 0\r")
os.write(terminal, b"\x04")
assert os.waitpid(pid, 0)[1] == 0
