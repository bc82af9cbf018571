"""Runs a command, and then prints its wall time, CPU time and peak bytes. It needs Linux or macOS.

It is a small process of its own, since a child's peak memory starts at its parent's.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, peak)
sys.exit(os.waitstatus_to_exitcode(status))
