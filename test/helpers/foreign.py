"""Makes odd gzip and Snappy files, and reads Snappy files through libsnappy, from the formats' own
descriptions. Each command goes from standard input to standard output."""

import ctypes
import functools
import struct
import sys
import zlib
from collections.abc import Callable, Iterator

SZ_MAGIC = b"\xff\x06\x00\x00sNaPpY"
JAVA_HEADER = b"\x82SNAPPY\x00" + struct.pack(">II", 1, 1)


def pieces(data: bytes, size: int) -> Iterator[bytes]:
    return (data[at : at + size] for at in range(0, len(data), size))


def member(data: bytes, flags: int = 0, fields: bytes = b"") -> bytes:
    header = struct.pack("<BBBBIBB", 0x1F, 0x8B, 8, flags, 0, 0, 3) + fields
    if flags & 2:
        header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    return header + zlib.compress(data)[2:-4] + struct.pack("<II", zlib.crc32(data), len(data))


def bgzf_member(data: bytes, other_field: bytes = b"", error: int = 0) -> bytes:
    def with_size(size: int) -> bytes:
        extra = other_field + b"BC" + struct.pack("<HH", 2, size)
        return member(data, 4, struct.pack("<H", len(extra)) + extra)

    return with_size(len(with_size(0)) - 1 + error)


def gzip_all_fields(data: bytes) -> bytes:
    extra = b"XY" + struct.pack("<H", 60000) + bytes(60000)
    return member(data, 0x1F, struct.pack("<H", len(extra)) + extra + b"name\0a comment\0")


def gzip_bad_last_block(data: bytes) -> bytes:
    """All the data, and then a block of the reserved type."""
    stream = zlib.compressobj(wbits=31)
    return stream.compress(data) + stream.flush(zlib.Z_SYNC_FLUSH) + b"\x07" + bytes(20)


def gzip_odd_bgzf(data: bytes) -> bytes:
    """Members with another subfield, a wrong size, nothing, the most, too much and one byte."""
    members = [
        bgzf_member(data[:1000], other_field=b"XY\x03\x00abc"),
        bgzf_member(data[1000:2000], error=-3),
        bgzf_member(b""),
        bgzf_member(data[2000:67536]),
        bgzf_member(data[67536:-700]),
        *map(bgzf_member, pieces(data[-700:], 1)),
    ]
    return b"".join(members) + bgzf_member(b"")


@functools.cache
def libsnappy() -> ctypes.CDLL:
    return ctypes.CDLL("libsnappy.so.1")


def call_libsnappy(name: str, data: bytes, room: int) -> bytes:
    out, size = ctypes.create_string_buffer(room), ctypes.c_size_t(room)
    status = getattr(libsnappy(), name)(data, ctypes.c_size_t(len(data)), out, ctypes.byref(size))
    assert status == 0
    return out.raw[: size.value]


def compress(data: bytes) -> bytes:
    return call_libsnappy("snappy_compress", data, 32 + 2 * len(data))


def uncompress(data: bytes) -> bytes:
    size = ctypes.c_size_t()
    libsnappy().snappy_uncompressed_length(data, ctypes.c_size_t(len(data)), ctypes.byref(size))
    return call_libsnappy("snappy_uncompress", data, size.value)


def preamble(size: int) -> bytes:
    return bytes([size]) if size < 0x80 else bytes([size & 0x7F | 0x80]) + preamble(size >> 7)


def twice(data: bytes) -> bytes:
    """A stream for the data twice over, whose copies reach back to the first time."""
    literal = struct.pack("<BI", 63 << 2, len(data) - 1) + data
    copies = (struct.pack("<BI", (len(part) - 1) << 2 | 3, len(data)) for part in pieces(data, 64))
    return preamble(2 * len(data)) + literal + b"".join(copies)


@functools.cache
def crc_step(byte: int) -> int:
    for _ in range(8):
        byte = byte >> 1 ^ (0x82F63B78 if byte & 1 else 0)
    return byte


def masked_crc(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ crc_step(crc & 0xFF ^ byte)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def sz_chunk(kind: int, body: bytes) -> bytes:
    return struct.pack("<I", kind | len(body) << 8) + body


def sz_compressed(data: bytes) -> bytes:
    return sz_chunk(0, masked_crc(data) + compress(data))


def sz_odd(data: bytes) -> bytes:
    """Every kind of chunk, empty ones, more padding than a batch holds, and many of one byte."""
    chunks = [
        sz_chunk(1, masked_crc(data[:65536]) + data[:65536]),
        sz_chunk(0xFE, bytes(5_000_000)),
        sz_chunk(0x80, b"skip me") + sz_chunk(0xFD, b""),
        sz_compressed(b"") + sz_chunk(1, masked_crc(b"")),
        SZ_MAGIC,
        *map(sz_compressed, pieces(data[65536:-700], 65536)),
        *map(sz_compressed, pieces(data[-700:], 1)),
        sz_chunk(0xFE, bytes(3)),
    ]
    return SZ_MAGIC + b"".join(chunks)


def sized(payload: bytes) -> bytes:
    return struct.pack(">I", len(payload)) + payload


def hadoop_odd(data: bytes) -> bytes:
    """Groups of a large chunk and a small one, between empty groups."""
    groups = (
        struct.pack(">I", len(group)) + b"".join(sized(compress(p)) for p in pieces(group, 218422))
        for group in pieces(data, 262144)
    )
    return bytes(4) + bytes(4).join(groups) + bytes(4)


def java_odd(data: bytes) -> bytes:
    """A stream of its own for each piece, each with an empty chunk."""
    empty = sized(compress(b""))
    return b"".join(JAVA_HEADER + empty + sized(compress(p)) for p in pieces(data, 100000))


def read_sized(data: bytes, at: int, has_plain_size: bool) -> bytes:
    parts = []
    while at < len(data):
        stated = data[at : at + 4]
        at += 4 * has_plain_size
        (size,) = struct.unpack_from(">I", data, at)
        parts.append(uncompress(data[at + 4 : at + 4 + size]))
        assert not has_plain_size or stated == struct.pack(">I", len(parts[-1]))
        at += 4 + size
    return b"".join(parts)


def read_java(data: bytes) -> bytes:
    assert data.startswith(JAVA_HEADER)
    return read_sized(data, len(JAVA_HEADER), False)


def read_sz(data: bytes) -> bytes:
    """Only the first chunk's CRC is checked, since this one is slow."""
    assert data.startswith(SZ_MAGIC)
    parts: list[bytes] = []
    at = len(SZ_MAGIC)
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at + 1 : at + 4], "little")
        assert data[at] in (0, 1)
        parts.append(data[at + 8 : end] if data[at] else uncompress(data[at + 8 : end]))
        assert len(parts) > 1 or data[at + 4 : at + 8] == masked_crc(parts[0])
        at = end
    return b"".join(parts)


COMMANDS: dict[str, Callable[[bytes], bytes]] = {
    "gzip-all-fields": gzip_all_fields,
    "gzip-bad-last-block": gzip_bad_last_block,
    "gzip-odd-bgzf": gzip_odd_bgzf,
    "odd-sz": sz_odd,
    "odd-snappy-raw": compress,
    "odd-snappy-hadoop": hadoop_odd,
    "odd-snappy-java": java_odd,
    "oversized-sz": lambda data: SZ_MAGIC + sz_compressed(data[:65537]),
    "twice-snappy-raw": twice,
    "twice-snappy-hadoop": lambda data: struct.pack(">I", 2 * len(data)) + sized(twice(data)),
    "twice-snappy-java": lambda data: JAVA_HEADER + sized(twice(data)),
    "read-sz": read_sz,
    "read-snappy-raw": uncompress,
    "read-snappy-hadoop": lambda data: b"" if data == bytes(4) else read_sized(data, 0, True),
    "read-snappy-java": read_java,
}

sys.stdout.buffer.write(COMMANDS[sys.argv[1]](sys.stdin.buffer.read()))
