"""Reading and writing Prometheus's text format."""

import re

SAMPLE = re.compile(r"([\w:]+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+|"(?:[^"\\]|\\.)*")="((?:[^"\\]|\\.)*)"')


def unescape(text):
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], text)


class Metrics:
    """One scrape. Look-ups match the labels that are given, and ignore the others."""

    def __init__(self, text):
        self.text = text
        self.samples = []
        for line in text.split("\n"):
            if line and not line.startswith("#"):
                name, labels, value = SAMPLE.fullmatch(line).groups("")
                labels = {key: unescape(quoted) for key, quoted in LABEL.findall(labels)}
                self.samples.append((name, labels, float(value)))

    def select(self, name, /, **wanted):
        """Every matching series, as (labels, value)."""
        return [
            (labels, value)
            for found, labels, value in self.samples
            if found == name and all(labels.get(key, "") == wanted[key] for key in wanted)
        ]

    def value(self, name, /, **wanted):
        """The value of the one matching series, or None where there is none."""
        found = self.select(name, **wanted)
        assert len(found) <= 1, f"{name}{wanted} matches {found}"
        return found[0][1] if found else None

    def total(self, name, /, **wanted):
        return sum(value for _, value in self.select(name, **wanted))


def render(all_series):
    """The text of (labels, samples) pairs, with their timestamps, as cAdvisor gives them."""
    lines = []
    for labels, samples, *_ in all_series:
        pairs = ",".join(f'{key}="{text}"' for key, text in labels.items() if key != "__name__")
        lines += [f"{labels['__name__']}{{{pairs}}} {value} {ms}\n" for ms, value in samples]
    return "".join(lines)
