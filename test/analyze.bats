#!/usr/bin/env bats
# Tests --analyze: what it says data is, and that its advice holds.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=../data/arrays.bash
source "$BATS_TEST_DIRNAME/../data/arrays.bash"

setup_file() {
    make_arrays "$BATS_FILE_TMPDIR"
}

# fields "KEY..." OPTION...: those of each report, a line for each.
fields() {
    gcz --analyze --json "${@:2}" |
        json "'\n'.join(' '.join(str(row[key]) for key in '$1'.split()) for row in rows)"
}

# advice_holds FILE TOLERANCE OPTION...: each codec's options get its ratio.
advice_holds() {
    local advice ratio options plain packed
    plain=$(wc -c <"$1")
    advice=$(gcz --analyze --json "${@:3}" "$1" |
        json "'\n'.join(' '.join([str(c['ratio']), *c['options']]) for c in rows[0]['codecs'])")
    same "$(wc -l <<<"$advice")" 6
    while read -r ratio options; do
        # shellcheck disable=SC2086 # several options in one word
        packed=$(gcz --device=cpu $options <"$1" | wc -c)
        echo "$1 $options: $ratio promised, $plain / $packed got"
        awk "BEGIN { exit !(($ratio * $packed / $plain - 1) ^ 2 < $2 ^ 2) }"
    done <<<"$advice"
}

@test "--analyze names the type and the columns of each array" {
    local files=() expected=()
    for row in "${ARRAYS[@]}"; do
        files+=("$BATS_FILE_TMPDIR/${row%% *}.bin")
        expected+=("numbers ${row#* } 0")
    done
    same "$(fields 'content type columns lead_bytes' "${files[@]}")" "$(printf '%s\n' "${expected[@]}")"
}

@test "--analyze finds the lead behind a header" {
    for name in sorted stereo f64; do
        cat <(head -c 131 text) "$BATS_FILE_TMPDIR/$name.bin" >"$name"
    done
    same "$(fields 'type lead_bytes' sorted stereo f64)" $'u32 3\ni16 1\nf64 3'
}

@test "--analyze names decimals, steps, the byte order and rows" {
    python3 - <<'PYTHON'
import itertools, math, random, struct

draw = random.Random(1)
times = itertools.accumulate(300 * draw.randrange(1, 9) for _ in range(5000))
walks = ([*itertools.accumulate(draw.gauss(0, 9) for _ in range(1059))] for _ in range(40))
rows = itertools.accumulate(walks, lambda above, walk: [*map(math.fsum, zip(above, walk))])
open("prices", "wb").writelines(struct.pack("<d", draw.randrange(99999) / 100) for _ in range(5000))
open("times", "wb").writelines(struct.pack("<Q", 1700000000 + time) for time in times)
open("grid", "wb").writelines(struct.pack(">1059h", *map(round, row)) for row in rows)
PYTHON
    same "$(gcz --analyze -1 prices times grid | sed -n 's/^  content   numbers: //p')" \
        $'f64, two decimals\nu64, in steps of 300\ni16, big-endian, rows of 1,059'
    same "$(fields 'decimals row_length' -1 prices)" '2 0'
}

@test "--analyze takes a type and columns at the user's word" {
    cat <(head -c 131 text) "$BATS_FILE_TMPDIR/stereo.bin" >file
    same "$(fields 'content type columns lead_bytes' --type=u16 file)" 'numbers u16 2 1'
    same "$(fields 'content type columns lead_bytes' --columns=4 file)" 'numbers i16 4 1'
    same "$(fields 'type columns' --columns=1024 file)" 'u8 1024'
    advice_holds file 0.001 --type=f32 --columns=3
    printf 'abc' >short
    touch empty
    same "$(fields content --type=f64 --columns=128 short empty)" $'numbers\nempty'
    run -0 gcz --analyze --type=f64 --columns=128 short
}

@test "--analyze advises the user's rows where they pay" {
    python3 - <<'PYTHON'
import random, struct

draw = random.Random(1)
row = [draw.randrange(1 << 20) for _ in range(9001)]
rows = ([value + draw.randrange(64) for value in row] for _ in range(3))
open("grid", "wb").writelines(struct.pack("<9001I", *row) for row in rows)
PYTHON
    same "$(gcz --analyze --type=u32 --row-length=9001 grid | grep -o 'gcz .*--row-length.*')" \
        'gcz --codec=numeric --type=u32 --columns=1 --row-length=9001'
    advice_holds grid 0.001 --type=u32 --row-length=9001
}

@test "--analyze tells text, noise, one byte and nothing" {
    noise 50000 >random
    printf '\1' >byte
    touch empty
    same "$(fields 'content plain_bytes' text random byte empty)" \
        "text $(wc -c <text)"$'\nnoise 50000\nbinary 1\nempty 0'
    run -0 gcz --analyze byte empty
    matches "$output" $'byte: 1 byte\n*\nempty: 0 bytes\n  content   nothing'
}

@test "--analyze gives the entropy, and counts the widths of values and differences" {
    python3 -c 'import sys; sys.stdout.buffer.write(bytes([0, 1, 2, 3]) * 10)' >steps
    same "$(fields 'entropy_bits_per_byte value_widths difference_widths' steps)" \
        '2 [10, 10, 20, 0, 0, 0, 0, 0, 0] [0, 0, 30, 9, 0, 0, 0, 0, 0]'
}

@test "--analyze draws the histogram and lists the commands" {
    run -0 gcz --analyze "$BATS_FILE_TMPDIR/stereo.bin"
    same "${lines[1]}" '  content   numbers: i16 in 2 columns'
    matches "$output" '*bits  values*differences*% ########################*'
    matches "$output" $'*\n  auto *  gcz\n*\n  pafl *  gcz --codec=pafl --type=i16 --columns=2\n  numeric *  gcz --codec=numeric'
    same "$(awk 'NR > 1 && length > 80' <<<"$output")" ''
}

@test "the options that --analyze gives get its ratios" {
    advice_holds text 0.001
    for name in six-channels points prices; do
        advice_holds "$BATS_FILE_TMPDIR/$name.bin" 0.001
    done
    advice_holds "$BATS_FILE_TMPDIR/structs.bin" 0.001 -2 -B64K
}

@test "--analyze samples all parts of a long stream" {
    { head -c 30M /dev/zero && for _ in {1..140}; do cat "$BATS_FILE_TMPDIR/stereo.bin"; done; } >long
    read -r plain sampled type < <(piped long fields 'plain_bytes sampled_bytes type' -1 -B256K)
    same "$plain $type" "$(wc -c <long) i16"
    ((sampled >= 16 << 20 && sampled <= 32 << 20))
    advice_holds long 0.1 -1 -B256K
}

@test "--analyze says the same of a file, a pipe and an archive" {
    cp "$BATS_FILE_TMPDIR/points.bin" plain
    gcz --analyze --json <plain >expected
    piped plain gcz --analyze --json | cmp - expected
    for format in gcz gzip sz; do
        gcz --format="$format" <plain | gcz --analyze --json | cmp - expected
    done
}

@test "--analyze names each bad file and still does the rest" {
    gcz -c text | head -c 200 >cut.gcz
    fails_with 'cut.gcz: *' gcz --analyze cut.gcz text
    matches "$output" 'text: *'
    fails_with 'missing: *' gcz --analyze missing
    fails_with '(stdout): *' into /dev/full gcz --analyze text text
}
