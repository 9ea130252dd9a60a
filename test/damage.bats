#!/usr/bin/env bats
# Tests what becomes of truncated, altered and foreign archives.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

# rejected GLOB: every way of reading bad.gcz gives that error, and leaves no file.
rejected() {
    fails_with "bad.gcz: $1" gcz -d bad.gcz
    fails_with "bad.gcz: $1" gcz -t bad.gcz
    fails_with "(stdin): $1" piped bad.gcz gcz -do bad
    folder_holds bad.gcz text
}

make_damaged() {
    gcz -B64K <text >bad.gcz
    damage "$1" bad.gcz 3
}

offset_of_third_block() {
    gcz -B64K <text | gcz -lv --json | json 'rows[2]["offset"]'
}

@test "zero bytes and plain text are told apart" {
    touch bad.gcz
    rejected 'is empty*'
    cp text bad.gcz
    rejected 'not a gcz archive'
}

foreign_names_its_tool() {
    need "$1"
    "$1" -c <text >bad.gcz
    rejected "not a gcz archive: written by $1;*"
    mv bad.gcz "text.$1"
    fails_with "text.$1: *written by $1; use that tool" gcz -d "text.$1"
}

@test "xz's format names its tool" { foreign_names_its_tool xz; }
@test "lz4's format names its tool" { foreign_names_its_tool lz4; }
@test "bzip2's format names its tool" { foreign_names_its_tool bzip2; }

@test "trailing garbage is an error, and trailing zeros are not" {
    gcz <text >bad.gcz
    truncate -s +1000 bad.gcz
    gcz -dc bad.gcz | cmp - text
    size=$(stat -c %s bad.gcz)
    echo garbage >>bad.gcz
    rejected "trailing garbage at offset $size;*"
    fails_with '*trailing garbage*' into out gcz -dc bad.gcz
    cmp out text
}

@test "an archive cut anywhere is truncated" {
    gcz -B64K <text >bad.gcz
    size=$(stat -c %s bad.gcz)
    for length in $((size - 1)) $((size - 28)) $((size / 2)) 53 52 51 24 23 4 1; do
        truncate -s "$length" bad.gcz
        rejected 'truncated*'
        fails_with 'bad.gcz: truncated*' gcz -l bad.gcz
    done
}

@test "no byte of a damaged block is written, and the message gives the block and its offset" {
    offset=$(offset_of_third_block)
    for how in flip-payload fill-payload wrong-checksum flip-record drop repeat swap; do
        make_damaged "$how"
        rejected "corrupt at block 3, offset $offset: *"
        fails_with 'bad.gcz: corrupt*' into out gcz -dc bad.gcz
        head -c $((2 * BLOCK)) text | cmp - out
        rm out
    done
}

@test "a block from another archive is not blamed on a block that does not exist" {
    noise $((2 * BLOCK)) | gcz -B64K >../one.gcz
    noise $((3 * BLOCK)) | tail -c $((2 * BLOCK)) | gcz -B64K >../other.gcz
    { head -c $((24 + 28 + BLOCK)) ../one.gcz && tail -c $((BLOCK + 56)) ../other.gcz; } >bad.gcz
    rejected "corrupt: the end record at offset $((24 + 2 * (28 + BLOCK))) *another archive; use another copy"
}

@test "an archive whose start is lost is told from a file that is none" {
    noise $((3 * BLOCK)) | gcz -B64K | tail -c +101 >bad.gcz
    rejected "not a gcz archive, but it has part of one at offset $((BLOCK - 48));*--recover"
}

@test "a damaged frame header is corrupt" {
    make_damaged flip-header
    rejected 'corrupt at *offset 0: bad header*'
}

@test "a version or a codec from the future needs a newer gcz" {
    for how in future-version future-codec; do
        make_damaged "$how"
        rejected 'needs a newer gcz*'
    done
}

@test "-df of a damaged archive leaves the existing file untouched" {
    make_damaged flip-payload
    echo precious >bad
    before=$(stat -c '%i %y %a' bad)
    fails_with 'bad.gcz: corrupt*' gcz -df bad.gcz
    same "$(<bad) $(stat -c '%i %y %a' bad)" "precious $before"
    folder_holds bad bad.gcz text
}

@test "after a damaged archive the rest are still done" {
    make_damaged flip-payload
    gcz text -o good.gcz
    fails_with 'bad.gcz: corrupt*' gcz -d bad.gcz good.gcz
    cmp good text
    folder_holds bad.gcz good good.gcz text
}
