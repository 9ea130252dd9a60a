#!/usr/bin/env bats
# Tests that the files which released versions wrote, on each device, still decode.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=helpers/formats.bash
source "$HELPERS/formats.bash"

FIXTURES=$BATS_TEST_DIRNAME/fixtures

# decodes_fixtures SUFFIX COMMAND...: given each file, it prints the plain data whose sum was kept.
decodes_fixtures() {
    local set sum name count=0
    for set in "$FIXTURES"/v*/*; do
        while read -r sum name; do
            [[ $name == *"$1" ]] || continue
            same "$("${@:2}" "$set/$name" </dev/null | sha256sum)  $name" "$sum  -  $name"
            count=$((count + 1))
        done <"$set/plain.sha256"
    done
    ((count > 0))
}

reference() {
    "${GCZ%/*}/gcz-reference" <"$1"
}

through_libsnappy() {
    foreign "read-$1" <"$2"
}

# filters DEVICE EXPRESSION: its values over the headers `h` of the filtered blocks.
filters() {
    cat "$FIXTURES/v1/$1"/*.gcz >all
    gcz -lv --json all | json "sorted({$2 for row in rows if row.get('codec') == 'filtered'
        for h in [open('all', 'rb').read()[row['offset'] + 28:][:16]]})"
}

# payload_bytes ARCHIVE COUNT: the first bytes of its first payload, in hexadecimal.
payload_bytes() {
    od -An -tx1 -j52 -N"$2" "$1" | tr -d ' '
}

@test "the CPU decodes every fixture" {
    decodes_fixtures '' gcz -dc --device=cpu
}

@test "the GPU decodes every fixture" {
    need_gpu
    gcz -dc --device=gpu "$FIXTURES"/v*/*/*.{gcz,sz,*snappy} |
        cmp - <(gcz -dc --device=cpu "$FIXTURES"/v*/*/*.{gcz,sz,*snappy})
}

@test "the reference decodes every archive" {
    decodes_fixtures .gcz reference
}

@test "the patches restore with their reference" {
    for kind in old versions; do
        python3 "$FIXTURES/plain.py" "$kind" >"./$kind"
    done
    for patch in "$FIXTURES"/patches/*.gcz; do
        gcz -dc --patch-from=old "$patch" | cmp - versions
        "${GCZ%/*}/gcz-reference" old <"$patch" | cmp - versions
    done
}

@test "zstd reads the zstd fixtures" {
    need zstd
    decodes_fixtures .zst zstd -dc
}

@test "gzip and bgzip read the gzip fixtures" {
    need gzip bgzip
    decodes_fixtures .gz gzip -dc
    decodes_fixtures .gz bgzip -dc
}

@test "libsnappy reads the Snappy fixtures" {
    for pair in .sz=sz .rawsnappy=snappy-raw hadoop.snappy=snappy-hadoop java.snappy=snappy-java; do
        decodes_fixtures "${pair%=*}" through_libsnappy "${pair#*=}"
    done
}

@test "the fixtures hold blocks of every codec" {
    offered=$(gcz -h | sed -n 's/.*--codec=NAME *auto, //p' | tr -d , | tr ' ' '\n')
    for device in cpu gpu; do
        held=$(cat "$FIXTURES/v1/$device"/*.gcz "$FIXTURES"/v2/*/*.gcz | gcz -lv --json |
            json '"\n".join(sorted({row["codec"] for row in rows if "codec" in row}))')
        same "$held" "$(printf '%s\n' "$offered" filtered filtered2 linked lzans stored | sort)"
    done
}

@test "the fixtures hold filters of every inner codec, size and kind, with leads and raw planes" {
    for device in cpu gpu; do
        same "$(filters $device 'h[0]')" '[1, 2, 3, 4]'
        same "$(filters $device 'h[1]')" '[1, 2, 4, 8]'
        same "$(filters $device 'h[2]')" '[0, 1, 2, 3]'
        same "$(filters $device 'h[3] > 0')" '[False, True]'
        same "$(filters $device 'h[8] > 0')" '[False, True]'
    done
}

@test "the fixtures hold a model of each kind, both kinds of branches, and a filter around lzans" {
    for set in "$FIXTURES"/v2/*; do
        table=$(payload_bytes "$set/lzans-19-table.gcz" 1)
        copies=$(payload_bytes "$set/lzans-19-copies.gcz" 1)
        same $((16#$table | 16#$copies)) 31
        same "$(payload_bytes "$set/columns-lzans.gcz" 2)" 0604
    done
    for archive in "$FIXTURES"/v2/*/branches-{x86,arm}.gcz; do
        same "$(payload_bytes "$archive" 3)" 060004
    done
}

@test "a frame of version 2 has larger blocks, and works with --range and --recover" {
    cp "$FIXTURES/v2/cpu/version-2.gcz" long.gcz
    same "$(od -An -tu1 -j4 -N1 long.gcz | tr -d ' ')" 2
    gcz -d long.gcz
    gcz -dc --range=17822000:4000 long.gcz | cmp - <(tail -c +17822001 long | head -c 4000)
    { printf 'junk' && tail -c +5 long.gcz; } >headless.gcz
    run -1 into recovered gcz -dc --recover headless.gcz
    cmp recovered long
}

@test "no fixture has changed, and none has come or gone" {
    (cd "$FIXTURES" && sha256sum patches/* v*/*/*) | sort | diff - <(sort "$FIXTURES/kept.sha256")
}

@test "make.sh lists the fixtures of version 1, and remakes their plain data" {
    "$FIXTURES/make.sh" v1 "$GCZ" cpu v1
    for kept in "$FIXTURES"/v1/*/plain.sha256; do
        diff v1/plain.sha256 "$kept"
    done
}

@test "make.sh adds a fixture of version 2 that is missing, and leaves the others as they are" {
    cp -r "$FIXTURES/v2/cpu" v2
    chmod -R u+w v2
    mv v2/numeric-f16.gcz missing.gcz
    echo kept >v2/linked.gcz
    "$FIXTURES/make.sh" v2 "$GCZ" cpu v2
    same "$(<v2/linked.gcz)" kept
    gcz -dc v2/numeric-f16.gcz | cmp - <(gcz -dc missing.gcz)
    diff -r -x linked.gcz -x numeric-f16.gcz v2 "$FIXTURES/v2/cpu"
    # A fixture may be added where there is no GPU.
    same "$(comm -13 <(sort v2/plain.sha256) <(sort "$FIXTURES/v2/gpu/plain.sha256"))" ''
}
