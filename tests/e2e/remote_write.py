"""Remote write 1.0 and 2.0, encoded from their specifications."""

import struct
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import snappy

from wire import delimited, double, integer, packed, parse, repeated, zigzag

STALE = struct.pack("<Q", 0x7FF0000000000002)  # a sample's value

HEADERS = {
    1: {
        "Content-Encoding": "snappy",
        "Content-Type": "application/x-protobuf",
        "X-Prometheus-Remote-Write-Version": "0.1.0",
    },
    2: {
        "Content-Encoding": "snappy",
        "Content-Type": "application/x-protobuf;proto=io.prometheus.write.v2.Request",
        "X-Prometheus-Remote-Write-Version": "2.0.0",
    },
}


class Histogram(NamedTuple):
    """A native histogram. `buckets` are the counts of neighbouring positive buckets."""

    ms: int
    buckets: Sequence[int]
    sum: float = 0.0
    schema: int = 0
    offset: int = 0  # the index of the first bucket


class Series(NamedTuple):
    """A plain (labels, samples) pair serves wherever a Series does."""

    labels: dict  # with __name__; sent in this order, so that tests can leave it unsorted
    samples: Sequence = ()  # of (milliseconds, value)
    histograms: Sequence[Histogram] = ()
    exemplars: Sequence = ()  # of (milliseconds, value)


def series(name, samples, /, **labels):
    return Series(dict(sorted({"__name__": name, **labels}.items())), samples)


def encode_sample(sample):
    ms, value = sample
    return double(1, value) + integer(2, ms)


def encode_exemplar(exemplar):
    ms, value = exemplar
    return double(2, value) + integer(3, ms)


def encode_histogram(histogram):
    deltas = [after - before for before, after in pairwise([0, *histogram.buckets])]
    span = integer(1, zigzag(histogram.offset)) + integer(2, len(deltas))
    return (
        integer(1, sum(histogram.buckets))
        + double(3, histogram.sum)
        + integer(4, zigzag(histogram.schema))
        + delimited(11, span)
        + packed(12, map(zigzag, deltas))
        + integer(15, histogram.ms)
    )


def encode_v1(all_series):
    def encode(one):
        labels = (delimited(1, name) + delimited(2, value) for name, value in one.labels.items())
        return (
            repeated(1, labels)
            + repeated(2, map(encode_sample, one.samples))
            + repeated(3, map(encode_exemplar, one.exemplars))
            + repeated(4, map(encode_histogram, one.histograms))
        )

    return repeated(1, (encode(Series(*one)) for one in all_series))


def encode_v2(all_series):
    symbols = {"": 0}

    def encode(one):
        texts = (text for label in one.labels.items() for text in label)
        return (
            packed(1, [symbols.setdefault(text, len(symbols)) for text in texts])
            + repeated(2, map(encode_sample, one.samples))
            + repeated(3, map(encode_histogram, one.histograms))
            + repeated(4, map(encode_exemplar, one.exemplars))
        )

    encoded = repeated(5, (encode(Series(*one)) for one in all_series))
    return repeated(4, symbols) + encoded


def body(all_series, version=1):
    """The compressed body of a write request, to be sent with HEADERS[version]."""
    return snappy.compress({1: encode_v1, 2: encode_v2}[version](all_series))


def decode_series(message):
    """A 1.0 TimeSeries, as remote read and push send it. A stale marker comes back as STALE."""

    def first(fields, field, default):
        return (fields[field] or [default])[0]

    def sample(fields):
        bits = first(fields, 1, bytes(8))
        return first(fields, 2, 0), STALE if bits == STALE else struct.unpack("<d", bits)[0]

    fields = parse(message)
    labels = {first(f, 1, b"").decode(): first(f, 2, b"").decode() for f in map(parse, fields[1])}
    return Series(labels, [sample(parse(one)) for one in fields[2]])


def decode_v1(compressed):
    return [decode_series(one) for one in parse(snappy.uncompress(compressed))[1]]
