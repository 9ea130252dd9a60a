# Seeded arrays of numbers in the shapes that real files have, for tests.
# shellcheck shell=bash

# Each array's name, type and columns.
# shellcheck disable=SC2034 # for those who source this
ARRAYS=(
    'sorted u32 1' 'signed i64 1' 'stereo i16 2' 'six-channels i16 6' 'pixels u8 3'
    'points f32 3' 'structs u32 4' 'bf16 bf16 1' 'f16 f16 1' 'f64 f64 1' 'prices f64 1'
)

# make_arrays FOLDER: writes NAME.bin there for each, of about 300 kB.
make_arrays() {
    python3 - "$1" <<'PYTHON'
import itertools, math, random, struct, sys

draw = random.Random(1)


def write(name, form, record):
    layout = struct.Struct("<" + form)
    with open(f"{sys.argv[1]}/{name}.bin", "wb") as file:
        file.writelines(layout.pack(*record(i)) for i in range(300000 // layout.size))


def wave(i, channel, height, noise):
    slow = math.sin(i / (23.1 + 9 * channel)) + math.sin(i / (301.7 - 31 * channel))
    return height * slow + draw.gauss(0, noise)


def top_half(value):
    return struct.unpack("<I", struct.pack("<f", value))[0] >> 16


ids = itertools.accumulate(draw.randrange(200) for _ in itertools.count())
prices = [round(draw.uniform(1, 900), 2) for _ in range(2000)]
write("sorted", "I", lambda i: [next(ids)])
write("signed", "q", lambda i: [round(draw.gauss(0, 300))])
write("stereo", "2h", lambda i: [round(wave(i, c, 3000, 9)) for c in range(2)])
write("six-channels", "6h", lambda i: [round(wave(i, c, 2000, 5)) for c in range(6)])
write("pixels", "3B", lambda i: [round(128 + wave(i, c, 50, 1)) for c in range(3)])
write("points", "3f", lambda i: [100**c + wave(i, c, 0.1, 0.0001) for c in range(3)])
write("structs", "4I", lambda i: [next(ids), i, draw.randrange(9), 10**9 + draw.randrange(999)])
write("bf16", "H", lambda i: [top_half(draw.gauss(0, 0.02))])
write("f16", "e", lambda i: [draw.gauss(0, 0.02)])
write("f64", "d", lambda i: [draw.gauss(0, 1)])
write("prices", "d", lambda i: [draw.choice(prices)])
PYTHON
}
