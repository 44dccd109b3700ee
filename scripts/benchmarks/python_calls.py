"""Time calls of the public functions, in a process that has imported nothing but the package.

Each line of standard input is a call, as JSON: a function's name, its arguments and its keywords.
Each line of output has that call's CPU seconds, and the id in its result, if there is one.
"""

import contextlib
import json
import sys

import psutil

from ppds_bench import api


def cpu_seconds() -> float:
    """Of this process and of all its descendants, whether they have ended or not."""
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


if __name__ == "__main__":
    for line in sys.stdin:
        name, arguments, keywords = json.loads(line)
        started = cpu_seconds()
        with contextlib.redirect_stdout(sys.stderr):
            result = getattr(api, name)(*arguments, **keywords)
        seconds = cpu_seconds() - started
        print(json.dumps([seconds, result.get("id")]), flush=True)
