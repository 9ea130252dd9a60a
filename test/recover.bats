#!/usr/bin/env bats
# Tests --recover.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

# without_block FILE NUMBER: the file, with zeros for that block of 64 KiB.
without_block() {
    head -c $((($2 - 1) * BLOCK)) "$1"
    head -c "$BLOCK" /dev/zero
    tail -c +$(($2 * BLOCK + 1)) "$1"
}

every_sector_costs_only_its_blocks() {
    gcz -B64K plain
    python3 "$HELPERS/sectors.py" "$GCZ" plain.gcz plain
}

@test "a sound archive recovers without a word" {
    gcz -B64K text
    gcz -dc --recover text.gcz 2>&1 | cmp - text
}

@test "a lost block becomes zeros and is listed, the output is kept, and the status is 1" {
    loss='lost 65536 bytes at offset 131072; zeros take their place'
    for how in flip-payload fill-payload flip-record drop; do
        gcz -B64K <text >bad.gcz
        damage "$how" bad.gcz 3
        fails_with "bad.gcz: $loss" gcz -d --recover bad.gcz
        without_block text 3 | cmp - bad
        fails_with "(stdin): $loss" into out piped bad.gcz gcz -d --recover
        cmp out bad
        fails_with "bad.gcz: $loss" gcz -t --recover bad.gcz
        rm bad
    done
}

@test "a bad frame header, a repeated block and trailing garbage cost nothing" {
    for how in flip-header repeat; do
        gcz -B64K <text >bad.gcz
        damage "$how" bad.gcz 3
        fails_with 'bad.gcz: *nothing is lost there' into out gcz -dc --recover bad.gcz
        cmp out text
    done
    { gcz <text && echo garbage && gcz <text; } >bad.gcz
    fails_with 'bad.gcz: *at offset 300000*' into out gcz -dc --recover bad.gcz
    cat text text | cmp - out
}

@test "a block from another archive is not called harmless" {
    noise $((2 * BLOCK)) | gcz -B64K >one.gcz
    noise $((3 * BLOCK)) | tail -c $((2 * BLOCK)) | gcz -B64K >other.gcz
    { head -c $((24 + 28 + BLOCK)) one.gcz && tail -c $((BLOCK + 56)) other.gcz; } >bad.gcz
    fails_with 'bad.gcz: an unknown amount may be lost*' gcz -t --recover bad.gcz
}

@test "losses that touch are listed as one, and others apart" {
    gcz -B64K text
    for block in 1 2 4; do damage flip-payload text.gcz "$block"; done
    run -1 gcz -t --recover text.gcz
    matches "$output" '*lost 131072 bytes at offset 0;*lost 65536 bytes at offset 196608;*'
    same "${#lines[@]}" 2
}

@test "a damaged sector costs only the blocks that it touches" {
    { cat text && noise $((2 * BLOCK)) && seq 30000; } >plain
    every_sector_costs_only_its_blocks
}

@test "that holds for a sector that takes many small blocks" {
    { cat text && head -c 4M /dev/zero | tr '\0' x && cat text; } >plain
    every_sector_costs_only_its_blocks
}

@test "that holds for an archive of archives, whose headers must not mislead" {
    noise $((2 * BLOCK + 999)) | gcz -B64K >inner.gcz
    noise 20000 | gcz >small.gcz
    cat small.gcz inner.gcz small.gcz small.gcz inner.gcz text >plain
    every_sector_costs_only_its_blocks
}

@test "a sector that cannot be read is an error, and with --recover costs only its block" {
    need_faults
    noise $((5 * BLOCK)) >random
    gcz -B64K random -o bad.gcz
    export BAD_SECTOR=$((2 * BLOCK + 4096))
    fails_with 'bad.gcz: cannot read: Input/output error' with_faults none gcz -d bad.gcz
    fails_with 'bad.gcz: lost 65536 bytes at offset 131072*' \
        with_faults none gcz -d --recover bad.gcz
    without_block random 3 | cmp - bad
}

@test "a sector that cannot be read does not pass for padding" {
    need_faults
    noise $((BLOCK - 80)) | gcz >bad.gcz
    echo last | gcz >>bad.gcz
    BAD_SECTOR=$BLOCK fails_with 'bad.gcz: an unknown amount may be lost at offset 65456' \
        with_faults none gcz -t --recover bad.gcz
}

@test "a cut archive gives the blocks before the cut" {
    noise $((5 * BLOCK)) >random
    gcz -B64K -c random >whole.gcz
    head -c $((2 * BLOCK + 1000)) whole.gcz >cut.gcz
    run -1 gcz -d --recover cut.gcz
    matches "$output" '*lost 65536 bytes at offset 131072*unknown amount*offset 196608'
    cmp cut <(head -c $((2 * BLOCK)) random && head -c "$BLOCK" /dev/zero)
}

@test "archives that were appended to a cut one are recovered" {
    noise $((2 * BLOCK)) >random
    gcz -B64K random
    echo short >short
    for appended in short 'short short text' 'random text' 'short random'; do
        read -ra names <<<"$appended"
        { head -c $((BLOCK + 1000)) random.gcz && gcz -B64K -c "${names[@]}"; } >log.gcz
        run -1 into out gcz -dc --recover log.gcz
        without_block random 2 | cat - "${names[@]}" | cmp - out
    done
}

@test "an archive inside a cut block is not taken for an appended one" {
    { noise 5000 | gcz && noise 50000 | tail -c 40000; } | gcz >whole.gcz
    head -c 30000 whole.gcz >cut.gcz
    run -1 gcz -d --recover cut.gcz
    head -c 45080 /dev/zero | cmp - cut
}

@test "a part keeps its offset when the end of the one before is lost" {
    noise $((4 * BLOCK)) >random
    gcz -B64K --range=0:128K random -o first.gcz
    dd if=/dev/zero of=first.gcz bs=1 seek=$((24 + 28 + BLOCK)) count=28 conv=notrunc status=none
    { head -c -28 first.gcz && gcz -c -B64K --range=128K: random; } >joined.gcz
    fails_with 'joined.gcz: lost 65536 bytes at offset 65536*' gcz -d --recover joined.gcz
    without_block random 2 | cmp - joined
}

@test "after a short block, a gap is told from the lost start of the next frame" {
    python3 -B "$HELPERS/repeated_damage.py" "$GCZ" short
    head -c 1000 text | gcz -B64K | head -c -28 >joined.gcz
    gcz -B64K text
    tail -c +100 text.gcz >>joined.gcz
    run -1 into out gcz -dc --recover joined.gcz
    { head -c 1000 text && without_block text 1; } | cmp - out
}

@test "a gap that may hide the end of one frame and the start of the next is called a guess" {
    python3 -B "$HELPERS/repeated_damage.py" "$GCZ" joined
}

@test "offsets stay right in a frame of tiny blocks" {
    python3 -B "$HELPERS/repeated_damage.py" "$GCZ" offsets
}

@test "four times as many faults take about four times as many reads" {
    need_faults
    logging_calls python3 -B "$HELPERS/repeated_damage.py" "$GCZ" reads
}

@test "with --range, the range keeps its length" {
    gcz -B64K text
    damage flip-record text.gcz 3
    fails_with 'text.gcz: lost 10 bytes at offset 196598*' \
        gcz -d --recover --range=196598:20 text.gcz -o piece
    cmp piece <(head -c 10 /dev/zero && head -c 196618 text | tail -c 10)
}

@test "what is no archive, or a newer one, is not recovered" {
    fails_with 'text: not a gcz archive' gcz -d --recover text -o out
    gcz -B64K text -o new.gcz
    damage future-codec new.gcz 3
    fails_with 'new.gcz: needs a newer gcz*' gcz -d --recover new.gcz
    TMPDIR=missing fails_with 'missing: cannot hold a copy*' piped new.gcz gcz -d --recover -o out
    folder_holds new.gcz text
}

@test "--recover reads a pipe without O_TMPFILE, and leaves nothing in TMPDIR" {
    need_faults
    gcz text
    TMPDIR=$PWD with_faults no-tmpfile piped text.gcz gcz -d --recover | cmp - text
    folder_holds text text.gcz
}

@test "in other tools' formats, what precedes a cut is kept, and the status is 1" {
    for format in gzip sz snappy-raw snappy-hadoop snappy-java; do
        gcz --format="$format" <text >whole
        gcz -dc --recover --format="$format" whole 2>&1 | cmp - text
        head -c $(($(stat -c %s whole) * 3 / 4)) whole >bad
        fails_with 'bad: *--recover*' gcz -d --format="$format" bad -o out
        fails_with 'bad: *; kept *' gcz -d --recover --rm --format="$format" bad -o out
        (($(stat -c %s out) > 190000))
        cmp -n "$(stat -c %s out)" out text
        fails_with '(stdin): *; kept *' into same piped bad gcz -d --recover --format="$format"
        cmp same out
        rm bad out
    done
}

@test "there a bad block or sector ends the output, and no zeros take its place" {
    need_faults
    noise $((5 * BLOCK)) >random
    gcz --format=sz <random >bad.sz
    printf xxxx | dd of=bad.sz bs=1 seek=$((2 * BLOCK + 999)) conv=notrunc status=none
    fails_with "bad.sz: corrupt at block 3*; kept the $((2 * BLOCK)) bytes before that" \
        gcz -d --recover bad.sz
    head -c $((2 * BLOCK)) random | cmp - bad
    gcz --format=snappy-java random
    BAD_SECTOR=$((2 * BLOCK + 4096)) fails_with 'random.snappy: cannot read*' \
        with_faults none gcz -t --recover random.snappy
}

@test "--recover without -d or -t is refused, and compresses nothing" {
    gcz text
    for mode in -z -l --analyze; do
        fails_with '--recover: works only with -d or -t' gcz "$mode" --recover text.gcz
    done
    [ ! -e text.gcz.gcz ]
}
