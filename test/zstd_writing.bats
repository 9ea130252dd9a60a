#!/usr/bin/env bats
# Tests the zstd files that gcz writes, with other programs as the readers.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=helpers/formats.bash
source "$BATS_TEST_DIRNAME/helpers/formats.bash"

BATCH=$((4 << 20))

setup() {
    need zstd
    enter_work_folder
}

to_zstd() {
    gcz --format=zstd "$@"
}

# listed FILE FIELD: the first word of that line in zstd's description of the file.
listed() {
    zstd -lv "$1" 2>/dev/null | sed -n "s/^$2: \([^ ]*\).*/\1/p"
}

# listed_bytes FILE FIELD: nothing if the file does not state it.
listed_bytes() {
    zstd -lv "$1" 2>/dev/null | sed -n "s/^$2: .*(\([0-9]*\) B)$/\1/p"
}

# is_one_frame FILE PLAIN [STATED_SIZE]
is_one_frame() {
    zstd -dc --memory=8MB "$1" | cmp - "$2"
    same "$(listed "$1" '# Zstandard Frames') $(listed "$1" Check)" '1 XXH64'
    same "$(listed_bytes "$1" 'Decompressed Size')" "${3:-}"
}

# frame_sizes FILE PLAIN: cuts out each frame by the seek table, and checks that it decodes alone.
frame_sizes() {
    python3 - "$@" <<'END'
import struct, subprocess, sys
packed, plain = (open(name, "rb").read() for name in sys.argv[1:])
count, flags, magic = struct.unpack("<IBI", packed[-9:])
table = packed[-17 - 8 * count :]
assert (flags, magic, table[:8]) == (0, 0x8F92EAB1, struct.pack("<II", 0x184D2A5E, len(table) - 8))
entries = list(struct.iter_unpack("<II", table[8:-9]))
for packed_size, plain_size in entries:
    assert subprocess.check_output(["zstd", "-d"], input=packed[:packed_size]) == plain[:plain_size]
    packed, plain = packed[packed_size:], plain[plain_size:]
assert (packed, plain) == (table, b"")
print(*(plain_size for _, plain_size in entries))
END
}

# Writes `long`, which is more than one batch of small blocks.
make_long() {
    { cat text && noise 200000 && head -c 3500000 /dev/zero && cat text; } >long
}

# read_by COMMAND...: it decodes both forms, with the size stated in each possible width.
read_by() {
    make_long
    local size form
    for form in --no-seekable --seekable; do
        for size in 0 255 256 65791 65792; do
            head -c "$size" long >plain
            to_zstd "$form" -c plain | "$@" | cmp - plain
        done
        to_zstd "$form" -c long | "$@" | cmp - long
    done
    to_zstd -B64K -c long | "$@" | cmp - long
}

@test "a file becomes one frame with its size and checksum, at the ends of blocks and batches too" {
    make_long
    for size in 0 1 $((BLOCK - 1)) $BLOCK $((BLOCK + 1)) $((BATCH - 1)) $BATCH $((BATCH + 1)); do
        head -c "$size" long >plain
        to_zstd -1 -B64K --verify -f plain
        is_one_frame plain.zst plain "$size"
    done
}

@test "the zstd command reads both forms, and so does tar" {
    read_by zstd -d
    tar -I "$GCZ --format=zstd" -cf all.tar.zst text long
    tar --zstd -xOf all.tar.zst | cmp - <(cat text long)
}

@test "Python's zstandard reads all of it in its one-shot call" {
    /usr/bin/python3 -c 'import zstandard' 2>/dev/null || skip "python3-zstandard is not installed"
    make_long
    touch empty
    to_zstd -B1M empty text long
    /usr/bin/python3 -c 'import sys, zstandard
for name in sys.argv[1:]:
    assert zstandard.decompress(open(name + ".zst", "rb").read()) == open(name, "rb").read()' \
        empty text long
}

@test "a decoder that is not libzstd reads both forms, and a pipe's frame" {
    need go
    export GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$BATS_FILE_TMPDIR/go CGO_ENABLED=0
    [[ -d $GOPATH/src/github.com/klauspost/compress ]] || skip "klauspost/compress is not installed"
    go build -o unzstd "$HELPERS/unzstd.go"
    read_by ./unzstd
    for level in -1 -9; do
        cat long long long | to_zstd "$level" | ./unzstd | cmp - <(cat long long long)
    done
}

@test "the GPU writes the same zstd files as the CPU" {
    need_gpu
    make_mixed
    for options in -1 -6 -9 -B64K --seekable '--seekable -B100K'; do
        # shellcheck disable=SC2086 # several words
        cmp <(to_zstd --device=gpu --verify $options <mixed) <(to_zstd --device=cpu $options <mixed)
    done
}

@test "the window covers one block, and a block has at most 8 MiB" {
    make_long
    for pair in 64K=65536 100K=131072 8M=8388608; do
        cat long long | to_zstd -3 "-B${pair%=*}" >out.zst
        same "$(listed_bytes out.zst 'Window Size')" "${pair#*=}"
    done
    # The start recurs from further back than the fastest levels look.
    { seq 9000 && head -c 1100000 /dev/zero && seq 9000 && cat long; } >far
    for level in -1 -2; do
        to_zstd "$level" <far >out.zst
        same "$(listed_bytes out.zst 'Window Size')" 1048576
        zstd -dc --memory=1MB out.zst | cmp - far
    done
    fails_with '-B: --format=zstd takes blocks of at most 8 MiB' to_zstd -B8193K text
    fails_with '--type: --format=zstd cannot honour it*' to_zstd --type=u32 text
}

@test "a pipe's size is stated only if it ends inside its first block, stall or no stall" {
    for size in 0 $((BLOCK - 1)); do
        head -c "$size" text | tee plain | to_zstd -B64K >out.zst
        is_one_frame out.zst plain "$size"
    done
    head -c "$BLOCK" text | tee plain | to_zstd -B64K >out.zst
    is_one_frame out.zst plain
    # shellcheck disable=SC2094 # the pipe ends only once its block is written
    { cat plain && eventually test -s stalled.zst; } | to_zstd -B64K >stalled.zst
    cmp stalled.zst out.zst
}

@test "--flush-timeout makes a partial block readable at once, in both forms" {
    has_arrived() { [[ $(zstd -dc out.zst 2>/dev/null) == first ]]; }
    for form in --no-seekable --seekable; do
        : >out.zst
        { echo first && eventually has_arrived && echo second; } |
            to_zstd "$form" --flush-timeout=1 >out.zst
        same "$(zstd -dc out.zst)" $'first\nsecond'
    done
}

@test "a range states its own size" {
    make_long
    for range in 1000:5000 1000:2000000 1000:9000000; do
        head -c $((1000 + ${range#*:})) long | tail -c +1001 >plain
        to_zstd -1 -B64K --range="$range" -c long >out.zst
        is_one_frame out.zst plain "$(stat -c %s plain)"
    done
}

@test "a file whose size is wrong is read to its end" {
    for name in /proc/version /sys/devices/system/cpu/online; do
        [[ -r $name ]] || skip "there is no $name"
        cat "$name" >plain
        to_zstd -c "$name" >out.zst
        is_one_frame out.zst plain "$(stat -c %s plain)"
    done
}

# resize_midway SIZE OPTION...: the pipe holds gcz back while its source changes.
resize_midway() {
    to_zstd -1 -c -T1 -B1M "${@:2}" changing |
        { head -c 1 && truncate -s "$1" changing && cat; } >out.zst
}

@test "a source that changes its size gives status 1, and a valid frame where the output allows" {
    { noise 3000000 && head -c 27000000 /dev/zero; } >original
    cp original changing
    fails_with 'changing: grew while it was read*' resize_midway +1M
    is_one_frame out.zst original 30000000
    fails_with 'changing: shrank while it was read, and zstd states*--seekable' resize_midway 1000
    cp original changing
    fails_with 'changing: shrank while it was read; the archive holds*' resize_midway 1000 --seekable
    zstd -d out.zst
    cmp -n "$(stat -c %s out)" out original
}

@test "if the source shrinks, an output file's header gets the size that was read" {
    need_faults
    make_long
    cat long long >changing
    export AT_FIRST_WRITE='truncate -s 8500000 changing'
    fails_with 'changing: shrank while it was read; the*' \
        with_faults none to_zstd -1 -T1 -B64K --memory=16M --device=cpu --rm changing
    is_one_frame changing.zst changing 8500000
}

@test "joined inputs become one frame, or frames with one seek table" {
    touch empty
    cat text text >both
    to_zstd -c empty text text empty >out.zst
    is_one_frame out.zst both
    to_zstd -c empty empty >out.zst
    is_one_frame out.zst empty 0
    to_zstd --seekable -B256K -fo out.zst text empty text
    same "$(frame_sizes out.zst both)" '262144 37856 262144 37856'
}

@test "--seekable writes a frame for each block, and a seek table" {
    make_long
    to_zstd --seekable -B1M --verify long
    same "$(frame_sizes long.zst long)" '1048576 1048576 1048576 1048576 105696'
    same "$(listed_bytes long.zst 'Decompressed Size') $(listed long.zst Check)" '4300000 XXH64'
    piped long to_zstd --seekable -B1M -T3 | cmp - long.zst
    to_zstd --seekable </dev/null >empty.zst
    same "$(frame_sizes empty.zst /dev/null)" 0
}

@test "--rm removes the source, and --stats counts the seek table too" {
    cp text original
    reported=$(to_zstd --seekable --rm --stats --json text 2>&1 | json 'rows[0]["bytes_out"]')
    same "$reported" "$(stat -c %s text.zst)"
    folder_holds original text.zst
    zstd -dc text.zst | cmp - original
}

@test "from -16 up a block has history, the same from a file and a pipe, and the window covers it" {
    for row in '-15 -B64K 65536' '-16 -B64K 131072' '-16 -B100001 262144'; do
        read -r level size window <<<"$row"
        to_zstd "$level" "$size" --verify -f text
        is_one_frame text.zst text 300000
        same "$(listed_bytes text.zst 'Window Size')" "$window"
        piped text to_zstd "$level" "$size" --verify | cmp - text.zst -i 6:10
    done
    to_zstd -16 -B64K --seekable -f text
    same "$(frame_sizes text.zst text)" '65536 65536 65536 65536 37856'
    echo line >line
    to_zstd -19 -c line line >joined.zst
    same "$(listed_bytes joined.zst 'Window Size')" 8388608
}

@test "-o with another format's suffix gets a warning, and no other format" {
    warns_with 'out.ZST: written in the gcz format; for .zst, use --format=zstd' gcz text -o out.ZST
    gcz -c text | cmp - out.ZST
    warns_with 'out.tgz: *use --format=gzip' gcz text -o out.tgz
    same "$(gcz text --format=gcz -o meant.zst 2>&1; gcz text --format=zstd -o real.zst 2>&1)" ''
    same "$(gcz text -o out.gcz 2>&1; gcz -d out.gcz -o plain.zst 2>&1)" ''
}
