"""A remote-read client, for what a real Prometheus would not send or does not show."""

import snappy

from remote_write import decode_series
from wire import delimited, integer, packed, parse, repeated

HEADERS = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}
OPERATORS = {"=": 0, "!=": 1, "=~": 2, "!~": 3}
SAMPLES, STREAMED_CHUNKS = 0, 1


def query(*matchers, start_ms=0, end_ms=2**62):
    """A matcher is (name, operator, value)."""
    encoded = (
        integer(1, OPERATORS.get(operator, operator)) + delimited(2, name) + delimited(3, value)
        for name, operator, value in matchers
    )
    return integer(1, start_ms) + integer(2, end_ms) + repeated(3, encoded)


def body(*queries, accepted=(STREAMED_CHUNKS, SAMPLES)):
    return snappy.compress(repeated(1, queries) + packed(2, accepted))


def read(sidecar, *queries):
    """For each query, a list of Series."""
    reply = sidecar.request("POST", "/api/v1/read", body(*queries), HEADERS)
    assert reply.status == 200, reply.body
    assert {name: reply.headers[name] for name in HEADERS} == HEADERS
    results = parse(snappy.uncompress(reply.body))[1]
    return [[decode_series(one) for one in parse(result)[1]] for result in results]
