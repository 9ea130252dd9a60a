"""Writes a folder of first inputs for each target of the fuzzer: seeds.py GCZ FOLDER.

Each target's source says what comes before the data in its inputs.
"""

import gzip
import itertools
import json
import math
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

TIERS = 4
LEVELS = 19
LZANS_LEVEL = "-12"
ENCODERS = 12  # the target takes this modulo the number that it has
SNAPPY_FORMATS = ["sz", "snappy-raw", "snappy-hadoop", "snappy-java"]
FORMATS = 3 + len(SNAPPY_FORMATS)
FRAME_HEADER_SIZE = 24
RECORD = struct.Struct("<12xII8x")
RANGE = (100).to_bytes(3, "little") + (66000).to_bytes(3, "little")

draw = random.Random(1)
WORDS = [bytes(draw.choices(b"etaoinshrdlu", k=2 + rank % 9)) for rank in range(60)]


def text(word_count: int) -> bytes:
    return b" ".join(draw.choices(WORDS, k=word_count))


def numbers(size: int, columns: int, leaps: float = 0.02, step: int = 1) -> bytes:
    """Columns that climb slowly, with that share of leaps."""
    values = [draw.getrandbits(8 * size) for _ in range(columns)]
    plain = bytearray()
    for i in range(4200 // size):
        values[i % columns] += step * draw.getrandbits(6 * size if draw.random() < leaps else 2)
        plain += (values[i % columns] % 256**size).to_bytes(size, "little")
    return bytes(plain) + b"x"


def decimals(name: str) -> Iterator[bytes]:
    """Floats of that type: a wave with holes, a few distinct ones, and noise around 0."""
    form = {"f64": "<d", "f64be": ">d"}.get(name, "<f")
    wave = [round(math.sin(i) * 900) / 10 if i % 99 else math.nan for i in range(1100)]
    few = draw.choices([draw.random() for _ in range(9)], k=400)
    for values in (wave, few, [draw.gauss(0, 1) for _ in range(900)]):
        yield b"".join(struct.pack(form, value)[2 * (name == "bf16") :] for value in values)


def calls(count: int, is_arm: bool) -> bytes:
    """Machine code that calls a few functions, and for ARM also loads a few pages."""
    code = bytearray()
    for _ in range(count):
        target = 4096 * draw.randrange(5)
        if is_arm:
            code += struct.pack("<2I", 0x90000000, 0x94000000 + (target - len(code)) // 4 % 2**26)
        else:
            code += draw.choice([b"\x90\xe8", b"\x48\x8d\x3d"])
            code += struct.pack("<i", target - len(code) - 4)
    return bytes(code)


def table(rows: int) -> bytes:
    """Rows whose fields follow one another so regularly that contexts pay."""
    fields = (
        (draw.getrandbits(8), draw.randbytes(2).hex(), draw.randrange(9)) for _ in range(rows)
    )
    return "".join(f"{a:08b} has {b}{'-' * (40 + 9 * (c % 2))}{c}\n" for a, b, c in fields).encode()


LONG = text(12) * 1100  # over 64 KiB, and small when packed
BYTES = [b"a" * 40, text(30), text(600), draw.randbytes(50), LONG]
NUMBERS = [(size, columns, numbers(size, columns)) for size in (1, 2, 4, 8) for columns in (1, 3)]
NUMBERS += [(size, 1, numbers(size, 1, leaps=0.15)) for size in (2, 4)]  # outliers in a map
NUMBERS += [(size, 1, numbers(size, 1, leaps=0, step=12)) for size in (2, 4, 8)]  # scaled


def compress(plain: bytes, *options: str) -> bytes:
    command = [sys.argv[1], "--device=cpu", *options]
    return subprocess.run(command, input=plain, stdout=subprocess.PIPE, check=True).stdout


def selectable_codecs() -> list[str]:
    usage = compress(b"", "-h").decode()
    line = next(line for line in usage.splitlines() if "--codec=NAME" in line)
    return [name for name in line.replace(",", " ").split()[1:] if name != "auto"]


def make_archives() -> Iterator[bytes]:
    codecs = selectable_codecs()
    for plain, codec in itertools.product(BYTES, codecs):
        yield compress(plain, f"--codec={codec}")
    for (size, columns, plain), codec in itertools.product(NUMBERS, codecs):
        shape = [f"--columns={columns}"] if columns > 1 or codec == "lzss" else []
        yield compress(plain, f"--codec={codec}", f"--type=u{8 * size}", *shape)
    for name in ("f32", "f64", "f64be", "bf16"):
        for plain in decimals(name):
            yield compress(plain, "--codec=numeric", f"--type={name}", "--row-length=20")
    fields = b"".join(struct.pack("<2I", 9**9 + i, draw.getrandbits(1)) for i in range(1030))
    yield compress(fields, "--codec=numeric", "--type=u32", "--columns=2")  # in short pages
    for prefix, is_arm in itertools.product([b"", b"abc", bytes(65000)], (False, True)):
        yield compress(prefix + calls(400, is_arm), "-10")
        yield compress(prefix + calls(400, is_arm), LZANS_LEVEL)
    for plain in [*BYTES, table(300) + bytes(33000), table(900) + bytes(230000)]:
        yield compress(plain, "--codec=lzss", "-10")
        yield compress(plain, "--codec=lzss", LZANS_LEVEL)
    for size, columns, plain in NUMBERS[2:8]:
        shape = [f"--type=u{8 * size}", f"--columns={columns}"]
        yield compress(plain * 9, "--codec=lzss", LZANS_LEVEL, *shape)


def payloads(archives: Iterable[bytes]) -> dict[str, list[bytes]]:
    """The payload of each archive's one block, under the name of its codec."""
    by_codec: dict[str, list[bytes]] = {}
    for number, archive in enumerate(archives):
        [codec] = json.loads(compress(archive, "-l", "--json"))["codecs"]
        plain_size, packed_size = RECORD.unpack_from(archive, FRAME_HEADER_SIZE)
        payload = archive[FRAME_HEADER_SIZE + RECORD.size :][:packed_size]
        by_codec.setdefault(codec, []).extend(
            bytes([tier]) + (plain_size - 1).to_bytes(3, "little") + payload
            for tier in {number % TIERS, TIERS - 1}
        )
    by_codec.pop("stored", None)
    return by_codec


def containers(archives: list[bytes]) -> list[bytes]:
    """With several blocks and frames, parts, padding, and an archive that is stored in another."""
    blocks = compress(bytes(2 << 16) + b"end", "-B64K")
    parts = compress(LONG, "--range=0:500") + compress(LONG, "--range=500:900000")
    nested = compress(archives[1] + draw.randbytes(300), "--codec=fl", "--type=u64")
    joined = archives[0] + bytes(9) + archives[1]
    return [*archives[::5], compress(b""), blocks, blocks[:70] + joined, parts, nested, joined]


def linked_archives() -> list[bytes]:
    """With copies from their own block, from earlier ones, and from the reference of reading.c."""
    old = bytes((i * i // 7 + i) % 256 for i in range(5000))
    edited = b"x".join(old[at : at + 90] for at in range(0, len(old), 91))
    first = text(150).ljust(1 << 16, b"\0")
    versions = first + edited + first[:500] + b"y" + first[501:] + edited[:900] * 3
    with tempfile.NamedTemporaryFile() as reference:
        reference.write(old)
        reference.flush()
        patch = f"--patch-from={reference.name}"
        made = [compress(edited, patch), compress(versions, patch, "--long", "-B64K")]
    made += [compress(versions, "--long=17", "-B64K"), compress(versions, "--long")]
    return [*made, made[2] + made[0]]


def zstd_files() -> list[bytes]:
    """Frames with no stated size, and seek tables whose first frames lie before RANGE."""

    def with_table(plains: list[bytes], checksum: bytes) -> bytes:
        frames = [compress(plain, "--format=zstd") for plain in plains]
        sizes = (struct.pack("<II", len(frame), len(plain)) for frame, plain in zip(frames, plains))
        table = b"".join(entry + checksum for entry in sizes)
        table += struct.pack("<IBI", len(frames), 0x80 if checksum else 0, 0x8F92EAB1)
        return b"".join(frames) + struct.pack("<II", 0x184D2A5E, len(table)) + table

    plains = [b"a" * 40, b"b" * 40, b"c" * 40, text(30)]
    unsized = compress(LONG, "--format=zstd", "-B64K")
    return [unsized, unsized + unsized, with_table(plains, b""), with_table(plains, bytes(4))]


def files(name: str) -> list[bytes]:
    made = [compress(plain, f"--format={name}") for plain in [b"", *BYTES]]
    if name == "gzip":
        made += [gzip.compress(plain, mtime=0) for plain in BYTES]
    if name == "zstd":
        made += zstd_files()
    return [*made, made[1] + made[-1] + bytes(20)]


def with_flags(inputs: Iterable[bytes], *flags: int) -> Iterator[bytes]:
    return (bytes([each]) + RANGE + data for data in inputs for each in flags)


def keyword_lists() -> Iterator[bytes]:
    lists = [b"\n".join(WORDS), b"\xef\xbb\xbf" + b" \r\n".join(WORDS[:5]), b"a" * 255 + b"\nB"]
    for tier, fold, lines in itertools.product(range(TIERS), (0, 1), lists):
        options = struct.pack("<BBHH", tier, fold, 90 * tier + 6, len(lines))
        yield options + lines + b"\n(" + text(40).title() + b"), " + text(40)


def round_trips() -> Iterator[bytes]:
    samples = [(0, 0, plain) for plain in BYTES[:4]] + NUMBERS
    for encoder, (size, columns, plain) in itertools.product(range(ENCODERS), samples):
        tier, level, delta = draw.randrange(TIERS), draw.randrange(LEVELS), draw.randrange(3)
        shape = (size.bit_length(), delta, columns) if draw.random() < 0.6 else (0, 0, 0)
        repeats = 220 if draw.random() < 0.1 else 0
        yield struct.pack("<5BH2B", tier, encoder, level, *shape, repeats, 1) + plain
    # Only long blocks get the match finders of real files, and the test for noise.
    auto, untyped = 0, (0, 0, 0)
    for level, repeats in enumerate([205, 205, 205, 205, 210, 220, 235]):
        yield struct.pack("<5BH2B", TIERS - 1, auto, level, *untyped, repeats, 1) + text(600)
    yield struct.pack("<5BH2B", TIERS - 1, auto, 0, *untyped, 207, 1) + draw.randbytes(8000)
    for is_arm in (False, True):
        yield struct.pack("<5BH2B", 0, auto, 9, *untyped, 0, 0) + calls(400, is_arm)
    for level in range(9, LEVELS):
        yield struct.pack("<5BH2B", TIERS - 1, auto, level, *untyped, 208, 1) + text(600)


def library_inputs() -> Iterator[bytes]:
    """Each way to write, at fast and slow levels, on content with far repeats and edits."""
    window, reference, seekable, typed, rows, verifies = (1 << bit for bit in range(6))
    literal, sample, of_reference, repeat = range(4)
    ways = [(0, flags) for flags in (window, reference, window | reference | verifies)]
    ways += [(0, 0), (0, window | typed), (0, typed | rows)]
    ways += itertools.product(range(1, FORMATS), (0, window, seekable | verifies))
    for (form, flags), level in itertools.product(ways, (0, 2, 5, 9, 15)):
        pieces = [(sample, 9000), (of_reference, 900), (repeat, 30000), (sample, 26000)]
        pieces += [(literal, 0), (repeat, 5000), (of_reference, 300), (repeat, 700)]
        codec = draw.randrange(6) if flags & typed else 0  # the first codecs can be chosen
        options = bytes([TIERS - 1, flags, form, codec, level, 8, draw.randrange(22), 19])
        yield options + b"".join(
            struct.pack("<BHH", kind, size, draw.getrandbits(14)) for kind, size in pieces
        )


def main() -> None:
    archives = list(make_archives())
    seeds = {
        "container": with_flags(containers(archives) + linked_archives(), 2, 4, 8, 9, 12),
        **payloads(archives),
        **{name: with_flags(files(name), 1, 6, 10) for name in ["gzip", "zstd", *SNAPPY_FORMATS]},
        "words": keyword_lists(),
        "round-trip": round_trips(),
        "library": library_inputs(),
    }
    for target, inputs in seeds.items():
        folder = Path(sys.argv[2], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main()
