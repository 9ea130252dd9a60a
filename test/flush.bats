#!/usr/bin/env bats
# Tests compressing from a pipe that stalls, with and without --flush-timeout.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

# Each is a format, the plain size of its blocks, and further options.
FORMS=("gcz $BLOCK -B64K" 'gzip 65280' "sz $BLOCK" "snappy-hadoop $BLOCK" "snappy-java $BLOCK")

# has_written SIZE: the unfinished file `out` decodes to at least so many bytes.
has_written() {
    (($({ gcz -dc --format="$format" out 2>/dev/null || true; } | wc -c) >= $1))
}

# feed SENT:DUE...: writes `text` in parts. After SENT bytes it stalls until DUE have been written.
feed() {
    local sent=0 stall
    for stall; do
        head -c "${stall%:*}" text | tail -c +$((sent + 1))
        sent=${stall%:*}
        eventually has_written "${stall#*:}" || return
    done
    tail -c +$((sent + 1)) text
}

@test "complete blocks are written during a stall, which changes no byte" {
    for form in "${FORMS[@]}"; do
        echo "$form"
        read -r format size option <<<"$form"
        feed "$((size + 7)):$size" "$((3 * size)):$((3 * size))" |
            gcz --format="$format" ${option:+"$option"} >out
        gcz --format="$format" ${option:+"$option"} <text | cmp - out
        rm out
    done
}

@test "a stall changes no byte of a stream whose matches cross blocks" {
    format=gzip
    log_lines 1 80000 >text
    feed 1500001:1 | gcz --format=gzip --no-seekable -1 --verify >out
    gcz --format=gzip --no-seekable -1 <text | cmp - out
    gzip -dc out | cmp - text
}

@test "--flush-timeout writes partial blocks, in every format that can" {
    for form in "${FORMS[@]}" 'gcz 0' 'gzip 0 --no-seekable'; do
        echo "$form"
        read -r format _ option <<<"$form"
        feed 1:1 70001:70001 |
            gcz --format="$format" ${option:+"$option"} --flush-timeout=1 --verify >out
        gcz -dc --format="$format" out | cmp - text
        rm out
    done
}

@test "flushed blocks stay in one frame, which --range and the reference can read" {
    format=gcz
    feed 10:10 1000:1000 | gcz --flush-timeout=1 >out
    same "$(gcz -l --json out | json 'rows[0]["frames"], rows[0]["blocks"] >= 3')" '(1, True)'
    gcz -dc --range=995:10 out | cmp - <(head -c 1005 text | tail -c 10)
    need_beside gcz-reference
    "${GCZ%/*}/gcz-reference" <out | cmp - text
}

trickle() {
    printf x
    has_written 1
}

@test "a trickle that never pauses for the whole timeout is flushed too" {
    format=gcz
    eventually trickle | gcz --flush-timeout=200 >out
    matches "$(gcz -dc <out)" '+(x)'
}

@test "a file is never flushed" {
    gcz --flush-timeout=1 <text | cmp - <(gcz <text)
}
