"""Running `tidemark replay`, and traffic to run it on."""

import csv
import io
import math
import random

from programs import run

START = 1_767_571_200  # a Monday, at midnight UTC
HEADER = "timestamp,requests,late,cpu_cores,ready,replicas"


def table(rows, header=HEADER):
    lines = [",".join("" if cell is None else str(cell) for cell in row) for row in rows]
    return "\n".join([header, *lines]) + "\n"


def replay(text, *flags):
    """The answers, with numbers as floats and None for an empty cell."""
    answers = csv.DictReader(io.StringIO(run("replay", *flags, stdin=text).stdout))
    return [
        {
            key: cell if key == "reason" else float(cell) if cell else None
            for key, cell in row.items()
        }
        for row in answers
    ]


def wavy_requests(minutes, seed=1):
    """Whole requests a minute: a slow wave, with noise whose size varies."""
    noise = random.Random(seed)
    return [
        round(6000 + 3000 * math.sin(i / 70) + noise.gauss(0, 400 + 300 * math.sin(i / 23)))
        for i in range(minutes)
    ]
