#!/usr/bin/env bats
# Tests gzip files, both ways, against other programs and against odd and bad files.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=helpers/formats.bash
source "$BATS_TEST_DIRNAME/helpers/formats.bash"

MEMBER=65280 # the plain bytes in one that gcz writes

# writes_what_gzip_reads OPTION...
writes_what_gzip_reads() {
    make_mixed
    noise $((2 * MEMBER + 1)) >random
    local from size
    for from in text random; do
        for size in 0 1 33 $((MEMBER - 1)) $MEMBER $((MEMBER + 1)); do
            head -c "$size" "$from" >plain
            gcz --format=gzip --verify "$@" <plain >plain.gz
            gzip -dc plain.gz | cmp - plain
            gcz -dc "$@" plain.gz | cmp - plain
        done
    done
    gcz --format=gzip --verify "$@" mixed
    gzip -dc mixed.gz | cmp - mixed
    piped mixed gcz --format=gzip -T3 "$@" | cmp - mixed.gz
    reads_as mixed mixed.gz "$@"
}

@test "gzip reads what the CPU writes, at awkward sizes too" {
    writes_what_gzip_reads --device=cpu
}

@test "gzip reads what the GPU writes, at awkward sizes and every level" {
    need_gpu
    writes_what_gzip_reads --device=gpu
    for level in {1..9}; do
        gcz --format=gzip --device=gpu "-$level" -c mixed | gzip -d | cmp - mixed
    done
    same "$(gcz --format=gzip --device=gpu --stats --json -c mixed 2>&1 >/dev/null |
        json 'rows[0]["devices"]')" "['gpu:0']"
    gzip -c mixed | gcz -d --device=gpu | cmp - mixed
}

# one_member: decodes standard input as readers do that stop after a member, and allows no more.
one_member() {
    python3 -c 'import sys, zlib
member = zlib.decompressobj(31)
sys.stdout.buffer.write(member.decompress(sys.stdin.buffer.read()))
sys.exit(not member.eof or member.unused_data != b"")'
}

# writes_one_member OPTION...
writes_one_member() {
    local size block=$((256 << 10)) batch=$((4 << 20))
    { cat text && noise $((2 * block)) && log_lines 1 60000; } >mixed
    for size in 0 1 $((block - 1)) $block $((block + 1)) $((batch - 1)) $batch $((batch + 1)); do
        head -c "$size" mixed >plain
        gcz --format=gzip --no-seekable -1 --verify -f "$@" plain
        one_member <plain.gz | cmp - plain
    done
    gcz --format=gzip --no-seekable --verify "$@" mixed
    gzip -dc mixed.gz | cmp - mixed
    piped mixed gcz --format=gzip --no-seekable -T3 "$@" | cmp - mixed.gz
    gcz -dc mixed.gz | cmp - mixed
    gcz --format=gzip --no-seekable -c --range=1000: "$@" mixed | gzip -d | cmp - mixed -i 0:1000
}

@test "--no-seekable writes one member on the CPU, at the ends of blocks and batches too" {
    writes_one_member --device=cpu
}

@test "--no-seekable writes one member on the GPU, at the ends of blocks and batches too" {
    need_gpu
    writes_one_member --device=gpu
}

@test "the slow levels write both forms, across batches too, and smaller than -9" {
    { cat text && noise 4000000 && cat text; } >long
    word_lines 5000 >prose
    for form in --seekable --no-seekable; do
        set -- --format=gzip --device=cpu "$form"
        gcz "$@" -10 --verify -c long | tee long.gz | gzip -d | cmp - long
        piped long gcz "$@" -10 | cmp - long.gz
        (($(gcz "$@" -19 <prose | wc -c) < $(gcz "$@" -9 <prose | wc -c)))
    done
    one_member <long.gz | cmp - long
}

@test "--no-seekable finds matches across blocks and batches" {
    python3 -c 'import random, sys
sys.stdout.buffer.write(random.Random(1).randbytes(30000) * 150)' >repeats
    gcz --format=gzip --no-seekable --device=cpu repeats
    (($(stat -c %s repeats.gz) < $(gzip <repeats | wc -c) + 10000))
}

@test "--no-seekable puts joined inputs into one member, whichever of them is empty or missing" {
    touch empty
    gcz --format=gzip --no-seekable -c empty text text empty | one_member | cmp - <(cat text text)
    gcz --format=gzip --no-seekable -fo both.gz text - <<<last
    one_member <both.gz | cmp - <(cat text - <<<last)
    fails_with 'missing: No such file*' into out gcz --format=gzip --no-seekable -c text missing
    one_member <out | cmp - text
}

@test "a format that has only one form refuses the other" {
    fails_with '--no-seekable: --format=gcz has no such form*' gcz --no-seekable text
    fails_with '--seekable: --format=snappy-raw has no*' gcz --seekable --format=snappy-raw text
    folder_holds text
    gcz --format=gzip --seekable <text | cmp - <(gcz --format=gzip <text)
}

@test "pigz and Python read it, and gcz reads pigz" {
    need pigz
    gcz --format=gzip text
    pigz -dc text.gz | cmp - text
    python3 -c 'import gzip, sys; sys.stdout.buffer.write(gzip.open("text.gz").read())' | cmp - text
    pigz -c text | gcz -d | cmp - text
}

@test "bgzip accepts it, tabix indexes it, and gcz reads bgzip" {
    need bgzip tabix
    seq 100000 | awk '{ print "chr1\t" $1 * 10 "\t" $1 * 10 + 5 }' >genes.bed
    gcz --format=gzip genes.bed
    run -0 bgzip -t genes.bed.gz
    same "$output" ''
    tabix -p bed genes.bed.gz
    same "$(tabix genes.bed.gz chr1:777771-777775)" $'chr1\t777770\t777775'
    bgzip -c text >theirs.gz
    reads_as text theirs.gz
    gcz --format=gzip </dev/null | cmp - <(bgzip </dev/null)
}

@test "levels apply" {
    seq 100000 | sort -R --random-source=text >numbers
    size_at() { gcz --format=gzip --device=cpu "$1" <numbers | wc -c; }
    (($(size_at -1) > $(size_at -6)))
}

@test "any gzip file is read: header fields, several members, BGZF among them, and padding" {
    make_mixed
    foreign gzip-all-fields <text >fields.gz
    foreign gzip-odd-bgzf <text >odd.gz
    gzip -1k mixed
    gcz --format=gzip text
    gzip </dev/null >empty.gz
    cat text.gz fields.gz empty.gz mixed.gz odd.gz text.gz fields.gz text.gz >all.gz
    gzip -d <all.gz >all
    truncate -s +200001 all.gz
    reads_as all all.gz
    reads_as /dev/null empty.gz
    cat text.gz fields.gz odd.gz | dd bs=5 status=none | gcz -d | cmp - <(cat text text text)
    gcz -dc --range=5000K:3M all.gz | cmp - <(tail -c +5120001 all | head -c 3M)
    gcz -dc --range=65000:1000 all.gz | cmp - <(tail -c +65001 all | head -c 1000)
}

@test "-l tells BGZF's blocks from ordinary members" {
    gcz --format=gzip text
    gzip <text >plain.gz
    same "$(gcz -l --json text.gz plain.gz |
        json '[(r["format"], r["blocks"], r["codecs"]) for r in rows[:2]]')" \
        "[('gzip', 5, ['deflate']), ('gzip', 1, ['deflate'])]"
    same "$(gcz -lv --json plain.gz | json 'rows[0]["crc32"]')" \
        "$(tail -c 8 plain.gz | od -An -tu4 -N4 | tr -d ' ')"
}

@test "no byte of a damaged member is written, and the message gives its place" {
    gcz --format=gzip text
    third=$(block_offset text.gz 3) fourth=$(block_offset text.gz 4)
    for at in $((third + 2)) $((third + 100)) $((fourth - 8)) $((fourth - 4)) $((fourth - 1)); do
        cp text.gz bad.gz
        flip bad.gz "$at"
        refused bad.gz "corrupt at block 3, offset $third: *; use another copy, or -d --recover*"
        fails_with '*corrupt*' into start gcz -dc bad.gz
        head -c $((2 * MEMBER)) text | cmp - start
    done
}

@test "an ordinary member's header, CRC and length are checked, even for a range" {
    foreign gzip-all-fields <text >good.gz
    for fault in '20:bad header' '-8:checksum mismatch' '-1:a length does not fit'; do
        cp good.gz bad.gz
        flip bad.gz "${fault%%:*}"
        refused bad.gz "corrupt at block 1, offset 0: ${fault#*:}*"
        fails_with '*corrupt*' into start gcz -dc --range=0:10 bad.gz
        cmp start /dev/null
    done
}

@test "a cut file is truncated, and one cut between BGZF's members gets a warning" {
    gcz --format=gzip text
    gzip <text >plain.gz
    for whole in text.gz plain.gz; do
        for length in 2 11 30 -29 -1; do
            head -c "$length" "$whole" >bad.gz
            refused bad.gz 'truncated*; copy the file again, or use -d --recover'
        done
    done
    fails_with '*truncated*' into start gcz -dc bad.gz
    cmp start text
    head -c -28 text.gz >bad.gz
    run -0 gcz -t bad.gz
    matches "$output" 'gcz: bad.gz: has no end-of-file block*'
    run -0 gcz -d --rm bad.gz
    matches "$output" '*bad.gz: not removed: its output may not be whole'
    cmp bad text
    [ -e bad.gz ]
}

@test "all that precedes a bad block of an ordinary member is written" {
    foreign gzip-bad-last-block <text >bad.gz
    fails_with 'bad.gz: corrupt*does not decode*--recover*' into start gcz -dc bad.gz
    cmp start text
    fails_with '*corrupt*' into start piped bad.gz gcz -d --range=5:10
    head -c 15 text | tail -c 10 | cmp - start
    fails_with 'bad.gz: corrupt*; kept 300000 bytes, of which the last 300000 may be wrong' \
        gcz -d --recover bad.gz
    cmp bad text
}

@test "--recover keeps a whole file that stray bytes follow, and its source" {
    { gzip <text && echo stray; } >bad.gz
    fails_with 'bad.gz: trailing garbage*; -d --recover keeps*' gcz -d bad.gz
    fails_with 'bad.gz: trailing garbage*; kept the 300000 bytes before that' \
        gcz -d --recover --rm bad.gz
    cmp bad text
    folder_holds bad bad.gz text
}

@test "trailing garbage, no bytes and plain text are told apart" {
    gcz --format=gzip <text >bad.gz
    size=$(stat -c %s bad.gz)
    echo garbage >>bad.gz
    refused bad.gz "trailing garbage at offset $size;*"
    cp text bad.gz
    refused bad.gz 'not in gzip format' --format=gzip
    truncate -s 0 bad.gz
    refused bad.gz 'is empty, not in gzip format' --format=gzip
}

@test "an option that gzip cannot honour is an error, but not when decoding" {
    for option in --codec=pafl --codec=snappy --type=u32 --columns=2 --delta=on -B1M; do
        name=${option%=*}
        fails_with "${name%1M}: --format=gzip cannot honour it;*" gcz --format=gzip "$option" text
    done
    fails_with "--format: 'zip' is not one of gcz, gzip, sz, *" gcz --format=zip text
    folder_holds text
    gcz --format=gzip --codec=auto text
    gcz -dc --format=gzip --codec=pafl -B1M --type=u8 text.gz | cmp - text
}

@test "tar -I works, .tgz becomes .tar, and --rm removes both ways" {
    tar -I "$GCZ --format=gzip -9" -cf all.TGZ text
    tar -I "$GCZ --format=gzip -9" -xOf all.TGZ | cmp - text
    gcz -d --rm all.TGZ
    gcz --format=gzip --rm all.tar
    tar -xzOf all.tar.gz | cmp - text
    folder_holds all.tar.gz text
}

@test ".bgz and .bgzf are gzip's suffixes too" {
    gcz --format=gzip <text | tee a.vcf.bgz >b.BGZF
    gcz -d a.vcf.bgz b.BGZF
    cat a.vcf b | cmp - <(cat text text)
}

@test "-r skips archives of any format, and --format narrows what it decodes" {
    mkdir tree
    gzip <text >tree/a.gz
    gcz --format=sz <text >tree/b.sz
    cp text tree/c
    gcz -r --rm tree
    same "$(echo tree/*)" 'tree/a.gz tree/b.sz tree/c.gcz'
    gcz -dr --rm --format=gzip tree
    same "$(echo tree/*)" 'tree/a tree/b.sz tree/c.gcz'
    gcz -dr --rm tree
    cat tree/{a,b,c} | cmp - <(cat text text text)
}
