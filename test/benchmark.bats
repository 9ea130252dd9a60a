#!/usr/bin/env bats
# Tests -b and the driver of `make bench`: what they report, never how fast anything is.

bats_require_minimum_version 1.5.0

setup() {
    GCZ=${GCZ:-$BATS_TEST_DIRNAME/../build/gcz}
    unset GCZ_DEVICE
    cd "$BATS_TEST_TMPDIR" || return
    seq 1000 | sed 's/$/ is a line of the sample/' >small
}

# field KEY: the key's value in each JSON line of standard input.
field() {
    sed -nE "s/.*\"$1\": ?\"?([^\",}]*).*/\1/p"
}

# holds EXPRESSION: in awk's arithmetic.
holds() {
    awk "BEGIN { exit !($1) }"
}

# reports_true_ratio DEVICE OPTION...: on a file that is long enough to be tiled.
reports_true_ratio() {
    local options=(--codec=snappy "--device=$1" "${@:2}") row plain packed key
    cat small small small >large
    row=$("$GCZ" -b --json "${options[@]}" large | grep '"gcz"')
    plain=$(wc -c <large)
    packed=$("$GCZ" -c "${options[@]}" large | wc -c)
    [ "$(field device <<<"$row")" = "$1" ]
    [ "$(field plain_bytes <<<"$row")" = "$plain" ]
    holds "($(field ratio <<<"$row") * $packed / $plain - 1) ^ 2 < 1e-8"
    for key in {kernel,host}_{encode,decode}_gb_per_s; do
        holds "$(field "$key" <<<"$row") > 0"
    done
}

bench() {
    python3 -B "$BATS_TEST_DIRNAME/bench/bench.py" --gcz "$GCZ" --peers no-peers --codecs snappy \
        --devices cpu --repeats 1 --tmpfs . "$@"
}

require_python() {
    command -v python3 >/dev/null || skip "needs python3"
}

@test "-b prints a table for each file, with zlib beside gcz" {
    cp small other
    run -0 "$GCZ" -b --device=cpu --codec=snappy small other
    [ "${lines[0]}" = "small: $(wc -c <small) bytes" ]
    [[ ${lines[3]} =~ ^\ +snappy\ +-\ +cpu(\ +[0-9.]+){5}$ ]]
    [[ ${lines[4]} =~ ^\ +zlib\ +1\ +cpu(\ +[0-9.]+){3}\ +-\ +-$ ]]
    [[ ${lines[5]} =~ ^\ +zlib\ +6\  ]]
    [[ ${lines[6]} == "other: "* ]]
}

@test "-b reports the ratio of the real archive on the CPU" {
    reports_true_ratio cpu
    reports_true_ratio cpu -B 64K
}

@test "-b reports the ratio of the real archive on the GPU" {
    "$GCZ" --device=gpu </dev/null >/dev/null 2>&1 || skip "needs a GPU"
    reports_true_ratio gpu
}

@test "-b has a row for auto, with the real ratio and the share of choosing" {
    run -0 "$GCZ" -b --json --device=cpu small
    [ "$(field codec <<<"$output" | xargs)" = "snappy lzss fl pafl numeric auto zlib zlib" ]
    [ "$(field level <<<"$output" | xargs)" = "0 6 0 0 6 6 1 6" ]
    seq -f %012.0f 20000 >records
    run -0 "$GCZ" -b --json --device=cpu --codec=auto records
    [ "$(field codec <<<"$output" | xargs)" = "auto zlib zlib" ]
    packed=$("$GCZ" -c records | wc -c)
    holds "($(field ratio <<<"${lines[0]}") * $packed / $(wc -c <records) - 1) ^ 2 < 1e-8"
    holds "$(field choosing_share <<<"${lines[0]}") > 0"
}

@test "-b measures each format on each device that there is, with the real ratio" {
    cat small small small >large
    for format in gzip sz snappy-raw snappy-hadoop snappy-java zstd; do
        "$GCZ" -b --json --format=$format large | grep '"gcz"' >rows
        while read -r row; do
            device=$(field device <<<"$row")
            packed=$("$GCZ" -c --format=$format --device="$device" large | wc -c)
            [ "$(field codec <<<"$row")" = $format ]
            holds "($(field ratio <<<"$row") * $packed / $(wc -c <large) - 1) ^ 2 < 1e-8"
            for measure in kernel host; do
                holds "$(field ${measure}_encode_gb_per_s <<<"$row") > 0"
                decode=$(field ${measure}_decode_gb_per_s <<<"$row")
                case $device:$format in
                gpu:gzip | gpu:snappy-raw | gpu:zstd) [ "$decode" = null ] ;;
                *) holds "$decode > 0" ;;
                esac
            done
        done <rows
    done
    run -1 "$GCZ" -b --format=gzip --codec=pafl small
    [[ $output == "gcz: --codec: --format=gzip cannot honour it"* ]]
}

@test "-b measures counting on each device that there is" {
    printf 'line\nsample\n' >list
    run -0 "$GCZ" --count-words=list -b --json small
    [ "$(field device <<<"${lines[-1]}")" = cpu ]
    for row in "${lines[@]}"; do
        [ "$(field keywords <<<"$row")" = 2 ]
        holds "$(field count_gb_per_s <<<"$row") > 0"
    done
    run -0 "$GCZ" -b --count-words=list --fold --device=cpu small
    [[ ${lines[2]} =~ ^\ +2\ +cpu\ +[0-9.]+$ ]]
    run -1 "$GCZ" --count-words=missing -b --device=cpu small
    [[ $output == "gcz: missing: "* ]]
}

@test "-b measures one byte, and bytes that do not shrink" {
    printf x >byte
    head -c 50000 /dev/urandom >noise
    run -0 "$GCZ" -b --json --device=cpu --codec=snappy byte noise
    [ "${#lines[@]}" = 6 ]
    for ratio in $(field ratio <<<"$output"); do
        holds "$ratio > 0 && $ratio < 1"
    done
}

@test "-b reads all of a pipe" {
    run -0 "$GCZ" -b --json --device=cpu --codec=snappy < <(head -c 3000000 /dev/zero)
    [ "$(field file <<<"${lines[0]}")" = "(stdin)" ]
    [ "$(field plain_bytes <<<"${lines[0]}")" = 3000000 ]
}

@test "-b names each bad file and still measures the rest" {
    touch empty
    mkdir folder
    run -1 --separate-stderr "$GCZ" -b --json --device=cpu missing empty folder small
    [ "$(field file <<<"$output" | uniq)" = small ]
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == "gcz: missing: "*$'\ngcz: empty: is empty'*$'\ngcz: folder: is a folder; use -r' ]]
}

@test "-b without a GPU measures the CPU, unless the GPU was asked for" {
    export CUDA_VISIBLE_DEVICES=
    run -0 "$GCZ" -b --json small
    [ "$(field device <<<"$output" | uniq)" = cpu ]
    run -1 --separate-stderr "$GCZ" -b --device=gpu small
    [ -z "$output" ]
    [[ $stderr == "gcz: "* ]]
}

@test "-b fails when its report cannot be written" {
    report_to_full_disk() { "$GCZ" -b --device=cpu small >/dev/full; }
    run -1 report_to_full_disk
    [[ $output == "gcz: (stdout): "* ]]
}

@test "the driver prints each section, and prints the same from its saved records" {
    require_python
    bench --sections cpu,process,memory --tools '' --stream-gib 0.001 --save saved small >tables
    grep -E '^\| small \| gcz snappy( \| [0-9.]+){5} \|$' tables
    grep -E '^\| small \| gcz snappy, cpu( \| (≤)?[0-9.,]+){11} \|$' tables
    grep -E '^\| 0.001 GiB \| gcz snappy, cpu( \| (≤)?[0-9.,]+){2} \|$' tables
    bench --load saved | cmp - tables
}

@test "the driver sets auto's ratio beside lzss's, the best flags' and that behind a header" {
    require_python
    bench --sections ratios --codecs auto,lzss --tools '' small >tables
    grep -E '^\| small \| gcz auto -6, cpu( \| [0-9.]+){3} \|$' tables
    share=$(awk "BEGIN { printf \"%.3f\", $("$GCZ" --codec=lzss <small | wc -c) / $("$GCZ" <small | wc -c) }")
    grep -F "| gcz auto -6, cpu | gcz lzss -6, cpu | $share × |" tables
}

@test "the driver sets gcz beside flac, on the files whose suffix is a type" {
    require_python
    command -v flac >/dev/null || skip 'flac is not installed'
    head -c 20000 small >sound.i16
    bench --sections numbers small sound.i16 >tables
    grep -E '^\| sound.i16 \| gcz auto -6( \| [0-9.]+){3} \|$' tables
    grep -E '^\| gcz auto -6 \| flac -8 \| [0-9.]+ × \|' tables
    run -1 grep -F '| small |' tables
}

@test "the driver sets each awkward input beside the mix" {
    require_python
    bench --sections awkward small >tables
    grep -E '^\| mix \| gcz snappy, cpu( \| [0-9.]+){2} \| 1.00 \| 1.00 \|$' tables
    grep -E '( \| [0-9.,]+){4} \|$' tables | cut -d '|' -f 2 >rows
    printf ' %s \n' mix zeros 'a period of 7 bytes' 'long repeats' DNA 'random bytes' | cmp - rows
}

@test "the driver times the slow levels' peers on the first part of a large input" {
    require_python
    for tool in zstd xz libdeflate-gzip; do
        command -v "$tool" >/dev/null || skip "$tool is not installed"
    done
    bench --slow --sections ratios,process --codecs zstd,gzip-member --levels 19 --part-mib 0.01 \
        --chart chart small >tables
    grep -E '^\| small \| xz -6 \| †[0-9.]+ \| †[0-9.]+ \|' tables
    grep -E '^\| the first 0.01 MiB of small \| zstd -19 \| [0-9]' tables
    grep -E '^\| gcz gzip-member -19, cpu \| libdeflate-gzip -12 \| [0-9.]+ × \|$' tables
    grep -F '>xz -6<' chart
}

@test "the driver takes geometric means, and divides by the peer's" {
    require_python
    printf '{"section": "cpu", "subject": "%s", "input": "%s", "values": {"ratio": %s}, "rivals": [%s]}\n' \
        ours a 2 '"peer"' ours b 8 '"peer"' peer a 1 '' peer b 4 '' >saved
    run -0 bench --load saved
    [[ $output == *"| ours | 4.00 |"*"| peer | 2.00 |"*"| ours | peer | 2.000 × | 2.000 × |"* ]]
}

@test "the driver refuses a tool that does not restore its input" {
    require_python
    mkdir mocks
    printf '#!/bin/sh\necho other bytes\n' >mocks/pigz
    chmod +x mocks/pigz
    PATH=$PWD/mocks:$PATH run -1 bench --sections process --tools pigz small
    [[ $output == *"pigz -6 did not restore"* ]]
}

@test "the driver gives one row for each size and device" {
    require_python
    bench --sections sizes --sizes-mib 0.5,1 --devices cpu,auto --repeats 2 small >tables
    grep -E '( \| [0-9.,]+){2} \|$' tables | cut -d '|' -f 2,3 >rows
    printf ' %s MiB | gcz auto -6, %s \n' 0.5 cpu 0.5 auto 1 cpu 1 auto | cmp - rows
}
