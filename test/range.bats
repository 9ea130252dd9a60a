#!/usr/bin/env bats
# Tests --range in both directions, the parts that it makes, and how little it and -l read.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

# slice FILE OFFSET [LENGTH]
slice() {
    dd if="$1" iflag=skip_bytes,count_bytes skip="$2" ${3:+count="$3"} bs=1M status=none
}

RANGES=(0:0 0:1 5:100 65535:2 65536:65536 1000:200000 299999:5 300000:1 400000:1 70000: 0:
    7:4611686018427387904)

# has_read SIZE: so many bytes, and less than 1 KiB more, for a look at the format.
has_read() {
    local total
    total=$(awk '$1 == "read" { sum += $2 } END { print sum }' ../calls)
    ((total >= $1 && total < $1 + 1024)) || same "$total" "$1"
}

make_parts() {
    gcz --range=0:100000 text -o 1.gcz
    gcz --range=100000:100000 text -o 2.gcz
    gcz --range=200000:100000 text -o 3.gcz
}

@test "-d --range gives those bytes, from a file or a pipe, across blocks and frames" {
    { head -c 150000 text | gcz -B64K && tail -c +150001 text | gcz; } >text.gcz
    for range in "${RANGES[@]}"; do
        slice text "${range%:*}" "${range#*:}" >expected
        gcz -dc --range="$range" text.gcz | cmp - expected
        piped text.gcz gcz -d --range="$range" | cmp - expected
    done
}

@test "-z --range takes those bytes, from a file or a pipe" {
    for range in "${RANGES[@]}"; do
        gcz -c -B64K --range="$range" text >part.gcz
        piped text gcz -B64K --range="$range" | cmp - part.gcz
        gcz -dcq part.gcz | cmp - <(slice text "${range%:*}" "${range#*:}")
    done
}

@test "a range may span batches, both ways" {
    seq 2000000 >long
    gcz -1 -B1M --range=1M:10M long
    gcz -d --range=3M:6000K long.gcz -o piece
    slice long 4M 6000K | cmp - piece
}

@test "-l reads only the headers, and -d --range only its blocks besides" {
    need_faults
    noise $((40 * BLOCK)) >random
    gcz -B64K random
    logging_calls gcz -lv random.gcz >/dev/null
    has_read $((24 + 41 * 28))
    logging_calls gcz -d --range=$((21 * BLOCK - 1)):2 random.gcz -o piece
    has_read $((24 + 22 * 28 + 2 * BLOCK))
    slice random $((21 * BLOCK - 1)) 2 | cmp - piece
}

@test "damage counts only in the blocks of the range" {
    gcz -B64K text
    damage flip-payload text.gcz 3
    gcz -dc --range=0:128K text.gcz | cmp - <(slice text 0 128K)
    gcz -dc --range=192K: text.gcz | cmp - <(slice text 192K)
    fails_with 'text.gcz: corrupt at block 3*' gcz -d --range=128K:1 text.gcz -o piece
    fails_with 'text.gcz: corrupt at block 3*' gcz -t --range=128K:1 text.gcz
    folder_holds text text.gcz
}

@test "parts in order give the source without a word, joined or apart" {
    make_parts
    gcz --range=300000:100000 text -o 4.gcz
    cat [1-4].gcz [1-3].gcz | gcz -d 2>&1 | cmp - <(cat text text)
    gcz -dc [1-4].gcz 2>&1 | cmp - text
}

@test "a part that is missing, repeated or out of order gets a warning" {
    make_parts
    test_joined() { cat "${@/%/.gcz}" | gcz -t; }
    warns_with '(stdin): a part is missing*offset 200000 *100000 is due' test_joined 1 3
    warns_with '(stdin): a part is missing*offset 100000 *0 is due' test_joined 2 3
    warns_with '(stdin): *repeated*offset 100000 *200000 is due' test_joined 1 2 2 3
    warns_with '(stdin): *out of order*' test_joined 1 3 2
    warns_with '(stdin): a part is missing: the source goes on at offset 200000' test_joined 1 2
    warns_with '(stdout): a part is missing*' into out gcz -dc 1.gcz 3.gcz
}

@test "a range that is malformed, or has no use, is an error" {
    for range in 5 :5 -1:5 1:-5 1:2:3 1.5M:1 ''; do
        fails_with "--range: '$range' is not OFFSET:LENGTH*" gcz --range="$range" text
    done
    fails_with '--range: works only with*' gcz -l --range=0:1 text
    folder_holds text
}
