#!/usr/bin/env bats
# Tests the reports: -l, --stats and --list-devices, as text and as JSON.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

@test "-l shows frames, blocks, sizes, ratio and codecs" {
    { gcz -B64K --codec=snappy <text && noise 1000 | gcz; } >two.gcz
    run -0 gcz -l two.gcz
    same "${#lines[@]}" 2
    matches "${lines[0]}" 'Frames*Blocks*Compressed*Uncompressed*Ratio*Codecs*Name'
    matches "$(tr -s ' ' <<<"${lines[1]}")" ' 2 6 * KiB 293.9 KiB *.??? stored,snappy two.gcz'
}

@test "-l --json gives exact sizes, from a file or a pipe" {
    gcz -B64K --codec=snappy text
    fields='[rows[0][key] for key in "frames blocks packed_bytes plain_bytes codecs".split()]'
    expected="[1, 5, $(stat -c %s text.gcz), 300000, ['snappy']]"
    same "$(gcz -l --json text.gcz | json "$fields")" "$expected"
    same "$(piped text.gcz gcz -l --json | json "$fields")" "$expected"
}

@test "-l has one name for Snappy's raw stream, as a format and as a codec" {
    gcz --format=snappy-raw text
    fields='rows[0]["format"], rows[0]["codecs"]'
    same "$(gcz -l --json text.rawsnappy | json "$fields")" "('snappy-raw', ['snappy-raw'])"
}

@test "-l totals the files that it could list" {
    touch empty
    gcz text empty
    fails_with 'text: not a gcz archive' gcz -l text.gcz text empty.gcz text.gcz
    same "${#lines[@]}" 5
    matches "$(tr -s ' ' <<<"${lines[2]}")" ' 1 0 52 B 0 B 0.000 - empty.gcz'
    matches "$(tr -s ' ' <<<"${lines[4]}")" ' 3 2 * 585.9 KiB * (total)'
    total=$(gcz -l --json text.gcz text.gcz | json '[rows[-1][k] for k in ("kind", "plain_bytes")]')
    same "$total" "['total', 600000]"
}

@test "-lv shows every block, and the blocks account for the archive" {
    gcz -B64K --codec=snappy text
    same "$(gcz -lv text.gcz | grep -c 'snappy$')" 5
    gcz -lv --json text.gcz >listing
    same "$(json '[row["plain_offset"] >> 16 for row in rows[:-1]]' <listing)" '[0, 1, 2, 3, 4]'
    end=$(json 'rows[-2]["offset"] + 28 + rows[-2]["packed_bytes"] + 28' <listing)
    same "$end" "$(stat -c %s text.gcz)"
}

@test "any name stays one line of a table, and valid text in JSON" {
    name=$'a"\\\n\x01é\xff\xed\xa0\x80\xc0\xaf\xe2\x82'
    gcz text -o "$name"
    same "$(gcz -l "$name" | wc -l)" 2
    expected="'a\"\\\\\\n\\x01\\xe9$(printf '\\ufffd%.0s' {1..8})'"
    same "$(gcz -l --json "$name" | json 'ascii(rows[0]["file"])')" "$expected"
    cp "$name" 123
    same "$(gcz -l --json 123 | json 'repr(rows[0]["file"])')" "'123'"
}

@test "--stats goes to standard error, and names every stage" {
    gcz --stats -c text 2>report | gcz -d | cmp - text
    for label in input output ratio blocks start-up read 'copy in' kernels 'copy out' write total; do
        grep -qE "^$label +[0-9]" report
    done
}

@test "--stats --json is one line that sums all files, in either direction" {
    cp text copy
    fields='len(rows), [rows[0][key] for key in ("bytes_in", "bytes_out", "cpu_blocks", "devices")]'
    gcz --stats --json --device=cpu -B64K text copy 2>report
    packed=$(cat text.gcz copy.gcz | wc -c)
    same "$(json "$fields" <report)" "(1, [600000, $packed, 10, ['cpu']])"
    gcz --stats --json --device=cpu -t text.gcz copy.gcz 2>report
    same "$(json "$fields" <report)" "(1, [$packed, 600000, 10, ['cpu']])"
    same "$(json 'rows[0]["ratio"] > 1 and rows[0]["total_seconds"] > 0' <report)" True
}

@test "-T defaults to the cores that affinity allows" {
    need taskset
    core=$(taskset -cp $$ | grep -oE '[0-9]+$')
    taskset -c "$core" "$GCZ" --stats --json text 2>report
    same "$(json 'rows[0]["threads"]' <report)" 1
}

@test "--list-devices shows the CPU, and the GPUs or why there are none" {
    run -0 gcz --list-devices
    matches "${lines[0]}" 'cpu * core*'
    matches "${lines[1]}" 'gpu*'
    check='rows[0]["usable"] and all(row["usable"] != ("reason" in row) for row in rows)'
    same "$(gcz --list-devices --json | json "$check")" True
}
