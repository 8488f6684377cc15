"""Protobuf's wire format, written out so that the tests share no schema with the product."""

import struct
from collections import defaultdict

VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5


def varint(value):
    value &= 2**64 - 1
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def zigzag(value):
    return value << 1 ^ value >> 63


def integer(field, value):
    return varint(field << 3 | VARINT) + varint(value)


def double(field, value):
    """`value` is a number, or its eight bytes where the bits of a NaN matter."""
    bits = value if isinstance(value, bytes) else struct.pack("<d", value)
    return varint(field << 3 | FIXED64) + bits


def delimited(field, value):
    """A string, bytes or an encoded message."""
    data = value.encode() if isinstance(value, str) else value
    return varint(field << 3 | DELIMITED) + varint(len(data)) + data


def repeated(field, values):
    return b"".join(delimited(field, value) for value in values)


def packed(field, integers):
    return delimited(field, b"".join(map(varint, integers)))


def read_varint(data, at):
    value = shift = 0
    while True:
        byte, at = data[at], at + 1
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value, at


def parse(data):
    """A message as {field: [values]}. Varints are unsigned integers, and the rest is bytes."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        key, at = read_varint(data, at)
        kind = key & 7
        if kind == VARINT:
            value, at = read_varint(data, at)
        else:
            if kind == DELIMITED:
                size, at = read_varint(data, at)
            else:
                size = {FIXED64: 8, FIXED32: 4}[kind]
            value, at = data[at : at + size], at + size
            assert len(value) == size, "the message is cut short"
        fields[key >> 3].append(value)
    return fields
