#!/usr/bin/env bats
# Tests round trips through files, pipes and inherited descriptors.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

@test "a file goes to FILE.gcz and back, and the sources are kept" {
    gcz text
    (($(stat -c %s text.gcz) < $(stat -c %s text) / 2))
    mv text original
    gcz -d text.gcz
    cmp text original
    folder_holds original text text.gcz
}

@test "text, zeros and noise of awkward sizes come back exactly" {
    noise $((3 * BLOCK)) >random
    for from in text /dev/zero random; do
        for size in 0 1 33 $((BLOCK - 1)) $BLOCK $((BLOCK + 1)) $((2 * BLOCK + 3)); do
            head -c "$size" "$from" >plain
            gcz -B64K plain
            gcz -d plain.gcz -o back
            cmp plain back
            piped plain.gcz gcz -d | cmp - plain
            rm plain.gcz back
        done
    done
}

@test "a stream past 2^32 bytes comes back exactly" {
    huge() { head -c $((2 ** 32 + 5)) /dev/zero && cat text; }
    huge | gcz --codec=snappy --device=cpu >huge.gcz
    same "$(gcz -l --json huge.gcz | json 'rows[0]["plain_bytes"]')" $((2 ** 32 + 300005))
    gcz -dc --device=cpu huge.gcz | cmp - <(huge)
    gcz -dc --range=$((2 ** 32 + 5)): huge.gcz | cmp - text
    gcz -d --device=cpu huge.gcz
    tail -c +$((2 ** 32 + 6)) huge | cmp - text
}

@test "noise grows by no more than its headers" {
    same "$(noise $((2 * BLOCK)) | gcz -B64K | wc -c)" $((2 * BLOCK + 24 + 3 * 28))
}

@test "empty input makes an archive that gives back nothing" {
    gcz </dev/null >empty.gcz
    gcz -t empty.gcz
    gcz -d empty.gcz
    cmp empty /dev/null
}

@test "tar -I gcz works, with options too" {
    tar -I "$GCZ -9" -cf all.tar.gcz text
    gcz -t all.tar.gcz
    mkdir out
    tar -I "$GCZ -9" -xf all.tar.gcz -C out
    cmp text out/text
}

@test "a pipe that delivers a few bytes at a time gives the same output" {
    gcz -B64K text
    dd if=text bs=7 status=none | gcz -B64K | cmp - text.gcz
    dd if=text.gcz bs=3 status=none | gcz -d | cmp - text
}

@test "the bytes do not depend on threads or memory" {
    log_lines 1 500000 >long
    gcz --device=cpu -B1M -T1 long
    gcz --device=cpu -B1M -T7 -c long | cmp - long.gcz
    piped long gcz --device=cpu -B1M -T7 --memory=64M | cmp - long.gcz
    gcz -dc -T7 --memory=64M long.gcz | cmp - long
}

@test "a reader that leaves ends gcz silently, by SIGPIPE" {
    head -c 30M /dev/zero | gcz >zeros.gcz
    { env --default-signal=PIPE "$GCZ" -dc zeros.gcz 2>errors || echo $? >code; } | head -c 1 >/dev/null
    same "$(<code)" 141
    cmp errors /dev/null
}

@test "appending keeps the order and makes no holes" {
    { cat text && head -c 20M /dev/zero && cat text; } >plain
    gcz -B64K plain
    echo first >out
    gcz -dc -T4 plain.gcz >>out
    cat <(echo first) plain | cmp - out
    (($(stat -c '%b * %B >= %s' out)))
}

# Makes `plain`, which starts and ends with zeros, and its archive.
make_sparse_archive() {
    truncate -s 2M holes
    (($(stat -c %b holes) == 0)) || skip "this file system has no holes"
    cat holes text holes >plain
    truncate -s 4M plain
    gcz -B64K plain
}

takes_under() {
    (($(stat -c '%b * %B' "$2") < $1))
}

@test "zeros become holes through >, for several inputs, and the offset ends at the end" {
    make_sparse_archive
    gcz -dc plain.gcz >out
    cmp out plain
    takes_under 500000 out
    gcz --format=gzip plain
    { echo before && gcz -dc -T4 plain.gcz plain.gz && gcz -d <plain.gcz && echo after; } >out
    cat <(echo before) plain plain plain <(echo after) | cmp - out
    takes_under 1500000 out
}

@test "zeros are written out over existing data" {
    make_sparse_archive
    head -c 5M /dev/zero | tr '\0' x >out
    cat plain <(tail -c 1M out) >expected
    gcz -dc plain.gcz 1<>out
    cmp out expected
}

@test "an output that ends in a hole has its whole length after an error too" {
    make_sparse_archive
    damage flip-payload plain.gcz 17
    { gcz -dc plain.gcz || echo failed; } >out
    cat <(head -c 1M plain) <(echo failed) | cmp - out
    run -1 into out gcz -dc plain.gcz
    head -c 1M plain | cmp - out
    limited() (ulimit -f 512 && gcz "$@" >out)
    fails_with '(stdout): cannot write: File too large*' limited -dc plain.gcz
}

@test "inherited descriptors are used from their offset and left at the end" {
    { head -c 9 >/dev/null && gcz && cat >rest; } <text >tail.gcz
    cmp rest /dev/null
    { echo before && gcz -d && echo after; } <tail.gcz >out
    cat <(echo before) <(tail -c +10 text) <(echo after) | cmp - out
    cat <(printf 123456789) tail.gcz >shifted
    { head -c 9 >/dev/null && gcz -d && cat; } <shifted | cmp - <(tail -c +10 text)
}

@test "standard input may stand among files, and is read once" {
    echo middle >middle
    gcz -c text - - text <middle >all.gcz
    gcz -dc all.gcz | cmp - <(cat text middle text)
}

@test "joined archives give both contents in order" {
    echo second >second
    gcz -B64K text
    gcz second
    cat text.gcz second.gcz | gcz -d | cmp - <(cat text second)
    gcz -dc text.gcz second.gcz | cmp - <(cat text second)
}

@test "-dcf copies plain input through" {
    gcz text
    printf x >tiny
    touch empty
    gcz -dcf tiny text.gcz empty text | cmp - <(cat tiny text text)
    piped text gcz -dcf | cmp - text
    fails_with 'text: not a gcz archive' gcz -df text -o out
    fails_with 'text: not a gcz archive' gcz -tf text
}

@test "a file of /proc and a FIFO are read to their end" {
    gcz -c /proc/version | gcz -d | cmp - /proc/version
    mkfifo fifo
    cat text >fifo 3>&- &
    gcz fifo -o out.gcz
    gcz -dc out.gcz | cmp - text
}

@test "a block device is read to its end" {
    truncate -s 512K text
    device=$(losetup --find --show --read-only text 2>/dev/null) || skip "cannot set up a loop device"
    run gcz "$device" -o out.gcz
    losetup --detach "$device"
    gcz -dc out.gcz | cmp - text
}

@test "compressed bytes to or from a terminal are refused without -f" {
    need script
    on_terminal() { script -qec "${GCZ@Q} $1" /dev/null </dev/null; }
    echo hello >short
    run -1 on_terminal '-c short'
    matches "$output" 'gcz: (stdout): is a terminal; use -f*'
    run -1 on_terminal -d
    matches "$output" 'gcz: (stdin): is a terminal; use -f*'
    matches "$(on_terminal '-cf short' | tr -d '\0')" '?GCZ*'
    same "$(on_terminal short)" ''
    same "$(on_terminal '-dc short.gcz')" $'hello\r'
    run -1 on_terminal short
    matches "$output" 'gcz: short.gcz: already exists*'
}

@test "a closed standard descriptor is an error, and no file takes its place" {
    fails_with '(stdout): cannot write*' bash -c '"$@" >&-' - "$GCZ" -c text
    fails_with '(stdin): cannot read*' bash -c '"$@" <&-' - "$GCZ" -o out.gcz
    gcz -v missing text <&- >&- 2>&- || true
    gcz -dc text.gcz | cmp - text
    folder_holds text text.gcz
}
