#!/usr/bin/env bats
# Tests auto on arrays inside other files, and the blocks that it cuts there.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=../data/arrays.bash
source "$BATS_TEST_DIRNAME/../data/arrays.bash"

MEMBERS=(sorted.bin f64.bin text stereo.bin bf16.bin)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    make_arrays .
    log_lines 1 5000 >text
    tar --mtime=@0 --owner=0 --group=0 -cf all.tar "${MEMBERS[@]}"
    gcz --device=cpu all.tar
}

# within PERCENT FILE RAW...: the file's archive is at most that much larger than theirs together.
within() {
    local own theirs
    own=$(gcz --device=cpu -c "$2" | wc -c)
    theirs=$(gcz --device=cpu -c "${@:3}" | wc -c)
    ((100 * own <= (100 + $1) * theirs)) || same "$2: $own bytes" "within $1% of $theirs"
}

# swapped FILE TYPECODE: with the bytes of each value reversed; the code is that of Python's array.
swapped() {
    python3 -c 'import array, sys
values = array.array(sys.argv[1], sys.stdin.buffer.read())
values.byteswap()
sys.stdout.buffer.write(values)' "$2" <"$1"
}

@test "arrays in WAV, NumPy, FITS and netCDF files shrink as they do bare" {
    local stereo=$BATS_FILE_TMPDIR/stereo.bin doubles=$BATS_FILE_TMPDIR/f64.bin
    python3 -c 'import sys, wave
with wave.open("sound.wav", "wb") as file:
    file.setparams((2, 2, 44100, 0, "NONE", ""))
    file.writeframes(sys.stdin.buffer.read())' <"$stereo"
    within 2 sound.wav "$stereo"

    printf '\x93NUMPY\1\0v\0%-117s\n' "{'descr': '<f8', 'fortran_order': False, 'shape': (37500,)}" |
        cat - "$doubles" >doubles.npy
    within 2 doubles.npy "$doubles"

    {
        printf '%-8s= %20s%50s' SIMPLE T '' BITPIX 16 '' NAXIS 1 '' NAXIS1 150000 ''
        printf '%-2560s' END
        swapped "$stereo" h
        head -c 2400 /dev/zero
    } >sound.fits
    within 2 sound.fits "$stereo"

    # One dimension and one variable, whose doubles start at 84 and so are not aligned.
    python3 -c 'import struct, sys
sys.stdout.buffer.write(struct.pack(">4s4I4s6I8s7I", b"CDF\1", 0, 10, 1, 1, b"x", 37500, 0, 0,
                                    11, 1, 5, b"value", 1, 0, 0, 0, 6, 300000, 84))' >doubles.nc
    swapped "$doubles" d >>doubles.nc
    within 2 doubles.nc "$doubles"
}

@test "a tar shrinks as its members do one by one, with a block for each" {
    cd "$BATS_FILE_TMPDIR"
    within 2 all.tar "${MEMBERS[@]}"
    same "$(gcz -l --json all.tar.gcz | json 'rows[0]["blocks"]')" "${#MEMBERS[@]}"
    "${GCZ%/*}/gcz-reference" <all.tar.gcz | cmp - all.tar
    piped all.tar gcz --device=cpu -T3 --verify | cmp - all.tar.gcz
}

@test "--analyze gives the ratio of the cut blocks" {
    cd "$BATS_FILE_TMPDIR"
    same "$(gcz --analyze --json all.tar | json 'format(rows[0]["codecs"][0]["ratio"], ".3f")')" \
        "$(gcz -l --json all.tar.gcz | json 'format(rows[0]["ratio"], ".3f")')"
}

@test "--range reads across cuts" {
    cd "$BATS_FILE_TMPDIR"
    gcz -dc --range=290000:700000 all.tar.gcz | cmp - <(tail -c +290001 all.tar | head -c 700000)
}

@test "damage to a cut block costs only its own bytes" {
    local plain=$BATS_FILE_TMPDIR/all.tar size at
    for how in flip-payload flip-record drop; do
        cp "$plain.gcz" bad.gcz
        damage "$how" bad.gcz 2
        fails_with 'bad.gcz: lost 30???? bytes at offset 30????;*' into out gcz -dc --recover bad.gcz
        # shellcheck disable=SC2154 # set by `run`
        read -r _ _ _ size _ _ _ at _ <<<"${stderr/;/}"
        cmp -n "$at" out "$plain"
        cmp -i $((at + size)) out "$plain"
    done
}
