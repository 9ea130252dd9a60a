#!/usr/bin/env bats
# Tests that decoding writes all that is complete when its input pipe stalls.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=helpers/formats.bash
source "$BATS_TEST_DIRNAME/helpers/formats.bash"

has_size() {
    (($(stat -c %s "$1") == $2))
}

# stalls_at PACKED PLAIN SENT DUE OPTION...: after SENT bytes the pipe stalls until DUE bytes have
# come out. Then the rest is sent.
stalls_at() {
    : >out
    # shellcheck disable=SC2094 # the writer waits for the output to grow
    { head -c "$3" "$1" && eventually has_size out "$4" && tail -c +$(($3 + 1)) "$1"; } |
        gcz -d "${@:5}" >>out
    cmp out "$2"
}

# each_stall_gives_two_blocks BLOCK_SIZE FORMAT OPTION...
each_stall_gives_two_blocks() {
    gcz --format="$2" "${@:3}" <text >packed
    third=$(gcz -lv --format="$2" packed | awk '$2 == 3 { print $3 }')
    for past in 0 1 7 99; do # between blocks, in a header, and in a payload
        stalls_at packed text $((third + past)) $((2 * $1)) --format="$2"
    done
}

@test "gcz's blocks are written" { each_stall_gives_two_blocks "$BLOCK" gcz -B64K; }
@test "BGZF's members are written" { each_stall_gives_two_blocks 65280 gzip; }
@test "zstd's frames are written" { each_stall_gives_two_blocks "$BLOCK" zstd -B64K --seekable; }

@test "a zstd frame gives the blocks that it has so far" {
    gcz --format=zstd -B64K <text >packed
    stalls_at packed text $(($(stat -c %s packed) - 20)) $((4 * BLOCK))
    stalls_at packed text $(($(stat -c %s packed) - 2)) 300000
}

@test "Snappy's chunks are written" {
    for format in sz snappy-hadoop snappy-java; do
        each_stall_gives_two_blocks "$BLOCK" "$format"
    done
}

@test "the shortest archive is written, whatever its format" {
    printf x >one
    printf xx >two
    for format in gcz gzip zstd sz snappy-hadoop snappy-java; do
        gcz --format="$format" <one >packed
        cat packed packed >twice
        stalls_at twice two "$(stat -c %s packed)" 1 --format="$format"
    done
}

@test "an ordinary gzip member gives what it has so far" {
    foreign gzip-bad-last-block <text | head -c -21 >packed
    sent=$(stat -c %s packed)
    { printf '\3\0' && gzip <text | tail -c 8; } >>packed
    stalls_at packed text "$sent" 300000
    stalls_at packed text $((sent + 5)) 300000
}

@test "-dcf passes on plain input as it comes" {
    stalls_at text text 1 1 -cf
    stalls_at text text 100000 100000 -cf
}
