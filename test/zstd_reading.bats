#!/usr/bin/env bats
# Tests the reading of zstd files, from other programs and from gcz, valid and not.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=helpers/formats.bash
source "$BATS_TEST_DIRNAME/helpers/formats.bash"

setup() {
    need zstd
    enter_work_folder
}

# Writes `long`, which is too much for one slot.
make_long() {
    { cat text && noise 200000 && head -c 17M /dev/zero && cat text; } >long
}

skippable() {
    printf '\x5b\x2a\x4d\x18\5\0\0\0hello'
}

# blocks_decoded FILE: a stream counts one for each slot that it fills.
blocks_decoded() {
    gcz -t --stats --json "$@" 2>&1 | json 'rows[0]["cpu_blocks"]'
}

# gives_range FILE PLAIN START LENGTH
gives_range() {
    gcz -dc --range="$3:$4" "$1" >piece
    cmp piece <(tail -c +$(($3 + 1)) "$2" | head -c "$4")
}

# edit_table FILE PYTHON: changes `entries`, the seek table's list of [packed size, plain size].
edit_table() {
    python3 - "$@" <<'END'
import struct, sys
data = bytearray(open(sys.argv[1], "rb").read())
start = -9 - 8 * struct.unpack("<I", data[-9:-5])[0]
entries = [list(entry) for entry in struct.iter_unpack("<II", data[start:-9])]
exec(sys.argv[2])
data[start:-9] = b"".join(struct.pack("<II", *entry) for entry in entries)
open(sys.argv[1], "wb").write(data)
END
}

@test "frames are read with and without a size or a checksum, short and long" {
    make_long
    touch empty
    for plain in empty text long; do
        for way in --check --no-check --no-content-size; do
            zstd -qf "$way" "$plain"
            reads_as "$plain" "$plain.zst"
        done
    done
}

@test "frames join, with skippable frames and padding anywhere, and ranges cross them" {
    make_long
    { skippable && zstd -c text && zstd </dev/null && zstd -c long && skippable; } >all.zst
    { piped text zstd && gcz --format=zstd --seekable -B64K <text && head -c 999 /dev/zero; } >>all.zst
    cat text long text text >all
    reads_as all all.zst
    dd if=all.zst bs=61 status=none | gcz -d | cmp - all
    gcz -dc -T1 --memory=32M all.zst | cmp - all
    gives_range all.zst all 299990 20
    gives_range all.zst all $(($(stat -c %s all) - 300010)) 70000
    skippable >nothing.zst
    reads_as /dev/null nothing.zst
}

@test "each short frame is a block for the workers, even if it does not state its size" {
    for _ in {1..7}; do piped text zstd; done >unsized.zst
    same "$(blocks_decoded unsized.zst)" 7
    gcz --format=zstd --seekable -B64K text
    same "$(blocks_decoded text.zst)" 5
    echo cache >list
    same "$(gcz --count-words=list unsized.zst text.zst)" 'cache: 40000'
}

@test "pzstd's files are read" {
    need pzstd
    make_long
    pzstd -q -p2 -1 long
    reads_as long long.zst
    same "$(blocks_decoded long.zst)" "$(gcz -l --json long.zst | json 'rows[0]["frames"]')"
    gives_range long.zst long 17000000 999999
}

@test "-l gives each frame's sizes and checksum, and --analyze looks inside" {
    { zstd -c text && zstd -c --no-check text; } >two.zst
    same "$(gcz -lv --json two.zst | json '[(r["plain_bytes"], "xxh64" in r) for r in rows]')" \
        '[(300000, True), (300000, False), (600000, False)]'
    same "$(gcz -l --json two.zst | json '[rows[0][k] for k in ("format", "frames", "codecs")]')" \
        "['zstd', 2, ['zstd']]"
    zstd -q text
    same "$(gcz --analyze <text.zst | head -3)" "$(gcz --analyze <text | head -3)"
}

@test "--range uses a seek table, so damage before the range does not matter" {
    gcz --format=zstd --seekable -B64K text
    for start in 0 1 65535 65536 262144 299999 300000 400000; do
        gives_range text.zst text "$start" 70000
    done
    flip text.zst $(($(block_offset text.zst 2) + 100))
    gives_range text.zst text $((2 * BLOCK)) 70000
    fails_with 'text.zst: corrupt at block 2*' gcz -t --range=$((2 * BLOCK - 1)):9 text.zst
    flip text.zst $(($(block_offset text.zst 4) + 100))
    fails_with 'text.zst: corrupt at block 4*' gcz -t --range=$((3 * BLOCK)):9 text.zst
}

@test "a wrong seek table gives no wrong byte" {
    gcz --format=zstd --seekable -B64K text
    for edit in 'entries[0][1] += 1' 'entries[0][0] += 1' 'entries.reverse()' \
        'entries[0][1] -= 9; entries[3][1] += 9' 'entries[1] = [0, 0]' \
        'entries[0][0] += entries[1][0]; entries[1][0] = 0' \
        'entries[0][0] += entries[1][0]; entries[1] = [0, 0]' \
        'entries[0][0] += entries[1][0]; entries[1:] = entries[2:] + [[0, 0]]' \
        'entries[2] = [2**32 - 1] * 2' 'data[-9:-5] = b"\xff" * 4'; do
        cp text.zst bad.zst
        edit_table bad.zst "$edit"
        gives_range bad.zst text 140000 70000
    done
    echo first | zstd | cat - text.zst >joined.zst
    gives_range joined.zst <(echo first && cat text) 140000 70000
}

@test "without a seek table, a frame's stated size is not trusted for a range" {
    zstd -c text text >bad.zst
    flip bad.zst 5
    fails_with 'bad.zst: corrupt at block 1*' into piece gcz -dc --range=400000:9 bad.zst
    cmp piece /dev/null
}

@test "a long window is read, or refused by its size if --memory cannot hold it" {
    make_long
    piped long zstd --long=27 >wide.zst
    reads_as long wide.zst
    refused wide.zst 'has a window of 128 MiB, so it needs at least * MiB of memory; raise --memory' \
        --memory=100M
    # shellcheck disable=SC2154 # bats sets it
    enough=${stderr#*at least } enough=${enough%% *}
    gcz -dc --memory="${enough}M" wide.zst | cmp - long
    fails_with 'wide.zst: has a window of 128 MiB*' gcz -l --memory=100M wide.zst
    # Without --memory, a window of 1.125 GiB may pass the default cap.
    printf '\xa1' | dd of=wide.zst bs=1 seek=5 conv=notrunc status=none
    gcz -dc -T1 wide.zst | cmp - long
    printf '\xf8' | dd of=wide.zst bs=1 seek=5 conv=notrunc status=none
    refused wide.zst 'has a window of 2 TiB, which is more than libzstd can decode*'
}

@test "a cut, a damaged and a dictionary-bound file each get their own message" {
    make_long
    for plain in text long; do
        zstd -q "$plain"
        for length in 4 7 3000 -5 -1; do
            head -c "$length" "$plain.zst" >bad.zst
            refused bad.zst 'truncated*--recover'
        done
        cp "$plain.zst" bad.zst
        flip bad.zst -1
        refused bad.zst 'corrupt at block 1, offset 0: checksum mismatch*'
        { cat "$plain.zst" && echo stray; } >bad.zst
        refused bad.zst "trailing garbage at offset $(stat -c %s "$plain.zst");*"
    done
    printf '\x28\xb5\x2f\xfd\0\0\7\0\0' >bad.zst
    refused bad.zst 'corrupt at block 1, offset 0: the data does not decode*'
    printf '\x28\xb5\x2f\xfd\x08\0\1\0\0' >bad.zst
    refused bad.zst 'corrupt at block 1, offset 0: bad header*'
    skippable | head -c -1 >bad.zst
    refused bad.zst 'truncated*'
    split -l 20 text sample
    zstd -q --train --maxdict=2000 --dictID=77777 sample* -o dictionary
    zstd -qf -D dictionary text
    refused text.zst 'needs dictionary 77777,*; use zstd -d -D*'
    fails_with 'text.zst: needs dictionary*' gcz -df --rm text.zst
    for option in '-D dictionary' --patch-from=sampleaa; do
        read -ra options <<<"$option"
        zstd -qf --no-dictID "${options[@]}" text -o unnamed.zst
        refused unnamed.zst '*does not decode;*if it is a patch, give --patch-from; if it needs a dictionary, use zstd -d*'
    done
    [[ -e text.zst ]]
    log_lines 1 5000 | cmp - text
}

@test "--recover does not advise itself when it saves nothing" {
    for format in zstd gzip sz; do
        gcz -c --format="$format" text | head -c 20 >short
        fails_with 'short: truncated*; use another copy' gcz -t --recover short
    done
    cp text old
    zstd -q --patch-from=old text -o patch.zst
    fails_with 'patch.zst: *; use another copy; if it is a patch*' gcz -t --recover patch.zst
}

@test "--recover keeps the frames and zstd blocks before a cut or a bad block" {
    { zstd -c text && gcz --format=zstd -B64K <text; } >whole.zst
    head -c -20 whole.zst >cut.zst
    fails_with "cut.zst: truncated*; kept the $((300000 + 4 * BLOCK)) bytes before that" \
        gcz -d --recover cut.zst
    head -c $((4 * BLOCK)) text | cat text - | cmp - cut
    { head -c -7 whole.zst && printf '\7\0\0abcd'; } >bad.zst
    fails_with 'bad.zst: corrupt at block 2*; kept 600000 bytes, of which the last 300000 may be wrong' \
        gcz -d --recover bad.zst
    cat text text | cmp - bad
}

@test ".zst and .tzst are restored, and -dcf decodes zstd under any name" {
    zstd -c text | tee a.zst b.TZST >c
    gcz -d --rm a.zst b.TZST
    gcz -dcf a b.tar c | cmp - <(cat text text text)
    folder_holds a b.tar c text
}

@test "-r takes a .zst file for an archive only with --format=zstd" {
    mkdir tree
    zstd -q text -o tree/a.zst
    cp tree/a.zst tree/b.tzst
    gcz -r --rm tree
    same "$(echo tree/*)" 'tree/a.zst.gcz tree/b.tzst.gcz'
    for _ in 1 2; do gcz -dr --rm tree; done
    same "$(echo tree/*)" 'tree/a.zst tree/b.tzst'
    cp text tree/c
    gcz -r --rm --format=zstd tree
    same "$(echo tree/*)" 'tree/a.zst tree/b.tzst tree/c.zst'
    gcz -dr --rm --format=zstd tree
    cat tree/{a,b.tar,c} | cmp - <(cat text text text)
}
