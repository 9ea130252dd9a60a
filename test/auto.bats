#!/usr/bin/env bats
# Tests the choice of filters and codecs through the command line, on data of many shapes.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=../data/arrays.bash
source "$BATS_TEST_DIRNAME/../data/arrays.bash"

setup_file() {
    make_arrays "$BATS_FILE_TMPDIR"
}

# size FILE OPTION...: of its archive.
size() {
    gcz --device=cpu "${@:2}" <"$1" | wc -c
}

# at_most SIZE PERCENT OTHER
at_most() {
    ((100 * $1 <= $2 * $3)) || same "$1 bytes" "at most $2% of $3 bytes"
}

@test "every array comes back, by gcz and by the reference" {
    for file in "$BATS_FILE_TMPDIR"/*.bin; do
        echo "$file"
        for options in -1 -B64K; do
            gcz --device=cpu "$options" <"$file" >packed
            gcz --device=cpu -d <packed | cmp - "$file"
            "${GCZ%/*}/gcz-reference" <packed | cmp - "$file"
        done
    done
}

@test "with no options, numbers shrink far more than by lzss" {
    for row in sorted:60 stereo:85 six-channels:85 pixels:70 points:85 structs:70 bf16:93 f16:95 f64:95; do
        echo "$row"
        file=$BATS_FILE_TMPDIR/${row%:*}.bin
        at_most "$(size "$file")" "${row#*:}" "$(size "$file" --codec=lzss)"
    done
}

@test "no options do as well as the true type and columns, with any codec" {
    for row in "${ARRAYS[@]}"; do
        read -r name type columns <<<"$row"
        echo "$name"
        file=$BATS_FILE_TMPDIR/$name.bin
        chosen=$(size "$file")
        for options in '--codec=lzss --delta='{on,off} --codec=pafl; do
            # shellcheck disable=SC2086 # two options in one word
            at_most "$chosen" 105 "$(size "$file" --type="$type" --columns="$columns" $options)"
        done
    done
}

@test "numbers are found behind a header of any length" {
    for name in sorted stereo pixels bf16 f64 prices; do
        for level in -1 -6; do
            bare=$(size "$BATS_FILE_TMPDIR/$name.bin" "$level")
            for length in 1 44 131; do
                echo "$name at $level behind $length"
                cat <(head -c "$length" text) "$BATS_FILE_TMPDIR/$name.bin" >file
                at_most "$(size file "$level")" 102 $((bare + length))
            done
        done
    done
}

@test "prose gets the bytes of lzss, and noise is stored" {
    word_lines 1000 >prose
    gcz --device=cpu <prose | cmp - <(gcz --device=cpu --codec=lzss <prose)
    noise 100000 >random
    same "$(size random)" $((100000 + 24 + 2 * 28))
}

@test "repeats that no sample holds are not filtered away" {
    cd "$BATS_FILE_TMPDIR"
    mixed=$BATS_TEST_TMPDIR/mixed
    cat stereo.bin "$BATS_TEST_TMPDIR/work/text" stereo.bin f64.bin stereo.bin >"$mixed"
    for file in prices.bin "$mixed"; do
        at_most "$(size "$file")" 105 "$(size "$file" --codec=lzss)"
    done
}

@test "each block has its own choice" {
    apart=0
    for name in sorted pixels f64; do
        head -c $((2 * BLOCK)) "$BATS_FILE_TMPDIR/$name.bin" | tee part >>whole
        apart=$((apart + $(size part -B64K)))
    done
    same "$(size whole -B64K)" $((apart - 2 * (24 + 28)))
}

@test "the choice depends on neither the name nor the threads" {
    cp "$BATS_FILE_TMPDIR/points.bin" notes.txt
    gcz --device=cpu -T1 -B64K <notes.txt >packed
    gcz --device=cpu -T3 -B64K -c notes.txt | cmp - packed
}

@test "a wrong type or count of columns costs only ratio" {
    for options in '--type='{u8,f64}' --columns='{1,7,128}' --codec='{auto,snappy,pafl}; do
        echo "$options"
        # shellcheck disable=SC2086 # several options in one word
        gcz --device=cpu $options <"$BATS_FILE_TMPDIR/structs.bin" >packed
        gcz --device=cpu -d <packed | cmp - "$BATS_FILE_TMPDIR/structs.bin"
    done
}

@test "the GPU writes what the CPU does, and restores it" {
    gcz --device=gpu </dev/null >/dev/null 2>&1 || skip "no usable GPU"
    cat "$BATS_FILE_TMPDIR"/*.bin text >all
    for options in -B64K -B256K '-1 -B100001' -9; do
        # shellcheck disable=SC2086 # two options in one word
        gcz --device=gpu $options <all >packed
        # shellcheck disable=SC2086
        gcz --device=cpu $options <all | cmp - packed
        gcz --device=gpu -d <packed | cmp - all
    done
}

@test "auto filters the branches of machine code from -10 up, and only there" {
    python3 "$BATS_TEST_DIRNAME/fixtures/plain.py" programs >code
    gcz -10 <code >slow.gcz
    same "$(gcz -l --json slow.gcz | json 'rows[0]["codecs"]')" "['filtered2']"
    # The map ends the payload, just before the end record.
    same "$(tail -c 34 slow.gcz | head -c 6 | od -An -tx1)" ' 00 01 02 03 04 05'
    gcz -dc slow.gcz | cmp - code
    "${GCZ%/*}/gcz-reference" <slow.gcz | cmp - code
    (($(wc -c <slow.gcz) < $(gcz -10 --codec=lzss <code | wc -c) / 2))
    (($(wc -c <slow.gcz) < $(gcz -9 <code | wc -c) / 2))
}
