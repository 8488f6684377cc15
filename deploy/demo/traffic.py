#!/usr/bin/env python3
"""Prints two weeks of made-up traffic as CSV, to try `tidemark backtest` on.

It has office hours, quiet weekends, a mailing at 10:00 on working days, and noise.
"""

import math
import random

MONDAY = 1_767_571_200
DAY_MINUTES = 1440


def usual_requests(minute: int) -> float:
    hour = minute % DAY_MINUTES / 60
    working_day = minute // DAY_MINUTES % 7 < 5
    office = 1 / (1 + math.exp(8 - hour)) / (1 + math.exp(hour - 19))
    mailing = math.exp((10 - hour) * 3) if working_day and hour >= 10 else 0
    return 3000 * (0.2 + office * (1 if working_day else 0.5) + 1.6 * mailing)


def main() -> None:
    noise, mood = random.Random(1), 0.0
    print("timestamp,requests")
    for minute in range(14 * DAY_MINUTES):
        mood = 0.98 * mood + noise.gauss(0, 0.012)
        requests = usual_requests(minute) * math.exp(mood + noise.gauss(0, 0.12))
        print(f"{MONDAY + 60 * minute},{requests:.0f}")


if __name__ == "__main__":
    main()
