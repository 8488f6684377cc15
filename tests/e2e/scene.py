"""The stage of the scenarios: a `fixed` policy, and scrape times counted in minutes."""

from remote_write import Series
from waiting import now_ms
from workload import Workload

MINUTE, SCRAPE = 60_000, 15_000
DEFAULTS = {
    "policy": "fixed",
    "target": 0.5,
    "min_replicas": 2,
    "max_replicas": 500,
    "warmup": "0s",
}


def settings(defaults=None, **top):
    return {"defaults": DEFAULTS | (defaults or {}), **top}


def pods(count, name="web", **options):
    return Workload("shop", name, replicas=count, pod_cpu=1, **options)


class Clock:
    """Minute `length` is the last scrape, which was a moment ago. Whole minutes start periods."""

    def __init__(self, length):
        self.last_ms = now_ms() // SCRAPE * SCRAPE
        self.zero_ms = self.last_ms // MINUTE * MINUTE - length * MINUTE

    def at(self, minute):
        return self.zero_ms + int(minute * MINUTE)

    def scrapes(self, first=0, last=None):
        """From `first` to `last`, or up to now."""
        return range(self.at(first), (self.last_ms if last is None else self.at(last)) + 1, SCRAPE)

    def step(self, minute, before, after):
        return lambda ms: before if ms <= self.at(minute) else after


def cut(all_series, after_ms=0, until_ms=float("inf")):
    return [
        Series(one.labels, [sample for sample in one.samples if after_ms < sample[0] <= until_ms])
        for one in all_series
    ]


def relabelled(all_series, shift_ms=0, **labels):
    return [
        Series(one.labels | labels, [(ms + shift_ms, value) for ms, value in one.samples])
        for one in all_series
    ]


def stream(sidecar, all_series, step_ms=MINUTE):
    """Sends the samples in order of time, and yields the time after each step."""
    times = [ms for one in all_series for ms, _ in one.samples]
    for after_ms in range(min(times) - 1, max(times), step_ms):
        sidecar.write(cut(all_series, after_ms, after_ms + step_ms))
        yield after_ms + step_ms
