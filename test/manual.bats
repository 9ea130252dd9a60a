#!/usr/bin/env bats
# Runs the examples of gcz.1, as they are printed, and holds its JSON keys against the reports.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

examples() {
    sed -n '/^\.Sh EXAMPLES/,/^\.Sh/{ s/\\e/\\/g; p }' "$BATS_TEST_DIRNAME/../man/gcz.1"
}

# example TEXT: the one example that holds the text.
example() {
    examples | awk -v text="$1" '
        /^\.Ed/ && index(lines, text) { printf "%s", lines; found++ }
        { lines = /^\.Bd/ ? "" : lines $0 "\n" }
        END { exit found != 1 }'
}

# as_user SCRIPT: with gcz and its links installed.
as_user() {
    mkdir -p ../bin
    for name in gcz ungcz gczcat; do ln -sf "$GCZ" "../bin/$name"; done
    cp "$BATS_TEST_DIRNAME/../packaging/wrappers/gczgrep" ../bin
    HOME=$BATS_TEST_TMPDIR PATH=$BATS_TEST_TMPDIR/bin:$PATH bash -e -o pipefail -c "${1:?}"
}

run_example() {
    as_user "$(example "$1")"
}

make_big_tar() {
    log_lines 1 20000 >log
    tar -cf big.tar log
}

@test "every example has a test here" {
    same "$(examples | grep -c '^\.Bd')" "$(grep -c '^@test "example: ' "$BATS_TEST_FILENAME")"
}

@test "example: a folder through tar" {
    mkdir photos
    cp text photos
    run_example 'tar -I'
    gcz -dc photos.tar.gcz | tar -xO photos/text | cmp - text
}

@test "example: compare on the CPU" {
    make_big_tar
    run -0 run_example --stats
    matches "$output" '*ratio*'
}

@test "example: a folder, file by file" {
    mkdir logs
    cp text logs
    run -0 run_example 'gcz -r '
    matches "$output" '*logs/text.gcz'
    same "$(ls logs)" text
    cmp logs/text text
}

@test "example: a patch" {
    make_big_tar
    cp text app.log
    run_example --patch-from
    cat big.tar app.log | cmp - new.tar
    (($(wc -c <new.tar.gcz) < 500))
}

@test "example: a piece of an archive" {
    make_big_tar
    gcz big.tar
    run_example 1M:4K
    head -c 1028K big.tar | tail -c 4K | cmp - piece
}

@test "example: stereo samples" {
    python3 -c 'import math, struct, sys
for i in range(50000):
    sys.stdout.buffer.write(struct.pack("<2h", *(int(9999 * math.sin(i / n)) for n in (97, 61))))' \
        >sound.raw
    run_example --columns
    same "$(gcz -l --json sound.raw.gcz | json 'rows[0]["codecs"]')" "['filtered2']"
    gcz -dc sound.raw.gcz | cmp - sound.raw
}

@test "example: an analysis" {
    make_big_tar
    matches "$(run_example --analyze)" 'big.tar: *content*entropy*pafl*'
}

@test "example: a file for gzip" {
    need gzip
    make_big_tar
    run_example --format=gzip
    python3 -c 'import sys, zlib
sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read(), 31))' <big.tar.gz | cmp - big.tar
}

@test "example: seekable zstd" {
    need zstd
    make_big_tar
    run_example --format=zstd
    zstd -dc big.tar.zst | cmp - big.tar
}

@test "example: a slow stream" {
    as_user "vmstat() { cat text; }; $(example --flush-timeout)"
    gcz -dc vmstat.gcz | cmp - text
}

@test "example: logrotate" {
    PATH=$PATH:/usr/sbin
    need logrotate
    cp text app.log
    example compresscmd | sed "s|/var/log/app|$PWD|; s|/usr/local|$BATS_TEST_TMPDIR|" >../rules
    as_user 'logrotate --force --state ../state ../rules'
    folder_holds app.log.1.gcz text
    gcz -dc app.log.1.gcz | cmp - text
}

@test "example: searching logs" {
    log_lines 1 3 >app.log
    gcz text -o app.log.1.gcz
    same "$(run_example gczgrep)" $'app.log:3\napp.log.1.gcz:5000'
}

@test "example: Hadoop's Snappy from a pipe" {
    gcz --format=snappy-hadoop text -o part-00000
    run_example --format=snappy-hadoop
    cmp part.txt text
}

@test "example: counting words" {
    make_big_tar
    gcz big.tar
    same "$(run_example --count-words)" $'cache: 20000\nstatus: 20000'
}

@test "example: a damaged archive" {
    gcz -B64K text -o damaged.gcz
    damage flip-payload damaged.gcz 1
    matches "$(run_example --recover)" 'gcz: damaged.gcz: lost 65536 bytes at offset 0*'
    cmp -i "$BLOCK" damaged text
}

@test "example: one file over four workers, at any size" {
    need parallel
    for size in 299999 300000; do
        head -c "$size" text >big.tar
        run -0 run_example parallel
        [[ $output != *gcz:* ]]
        same "$(gcz -l --json joined.gcz | json 'rows[0]["frames"]')" 4
        gcz -dc joined.gcz | cmp - big.tar
        rm ./*.gcz
    done
}

@test "the option that gives each worker a GPU counts from 0" {
    need parallel
    option=$(examples | sed -n 's/^\.Li //p')
    same "$(as_user "seq 2 | parallel -j1 echo $option '#'" | xargs)" '--device=gpu:0 --device=gpu:0'
}

# documents ITEM COMMAND...: that item under JSON names every key that the command prints.
documents() {
    local item keys key
    item=$(sed -nE "/^\.It Sy $1/,/^\.(It|El)/{ /^\.Li /p }" "$BATS_TEST_DIRNAME/../man/gcz.1")
    keys=$("${@:2}" --json 2>&1 | grep -oE '"\w+":' | tr -d '":' | sort -u)
    for key in $keys; do
        grep -qw "$key" <<<"$item" || same "$1 lacks $key" ''
    done
}

@test "every JSON key is in the manual" {
    gcz text
    gcz --format=gzip text
    gcz --format=zstd text
    echo cache >list
    head -c 3000 text >small
    documents Listing gcz -lv text.gcz text.gz text.zst
    documents Benchmark gcz -b --codec=auto small
    documents Benchmark gcz -b --count-words=list small
    documents Analysis gcz --analyze small
    documents Counts gcz --count-words=list text
    documents Statistics gcz -t --stats text.gcz
    documents Devices gcz --list-devices
}
