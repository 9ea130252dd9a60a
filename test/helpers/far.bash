# What the tests of --long and --patch-from share.
# shellcheck shell=bash

# edited FILE STEP: the file with a few bytes changed, added or dropped at every step.
edited() {
    python3 -c 'import random, sys
data, step, draw = bytearray(open(sys.argv[1], "rb").read()), int(sys.argv[2]), random.Random(2)
for at in range(step, len(data) - step, step):
    data[at : at + draw.randrange(4)] = draw.randbytes(draw.randrange(4))
sys.stdout.buffer.write(data)' "$@"
}

# linked WINDOW REFERENCE BLOCK...: see linked.py.
linked() {
    python3 -B "$HELPERS/linked.py" "$@"
}

# shellcheck disable=SC2120 # only a patch has a reference to name
reference_decoder() {
    "${GCZ%/*}/gcz-reference" "$@"
}

# smaller_than FILE BYTES
smaller_than() {
    (($(wc -c <"$1") < $2)) || same "$(wc -c <"$1")" "less than $2"
}

# differs_only_where_lost OUTPUT ORIGINAL: given the messages of --recover, it checks that the listed
# ranges are zeros and that all else is right. It prints the number of bytes listed.
differs_only_where_lost() {
    python3 -c 'import re, sys
output, expected = (bytearray(open(name, "rb").read()) for name in sys.argv[1:])
lost = [tuple(map(int, found)) for found in re.findall(r"lost (\d+) bytes at offset (\d+)", sys.stdin.read())]
for size, at in lost:
    expected[at : at + size] = bytes(size)
assert output == expected and lost == sorted(lost, key=lambda each: each[1])
print(sum(size for size, _ in lost))' "$@"
}
