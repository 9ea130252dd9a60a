#!/usr/bin/env bats
# Tests a real GPU through the command line, and the error where there is none.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

# $MIXED is some 65 MB of text, noise, zeros and machine code. It is set only if there is a GPU.
setup_file() {
    has_gpu || return 0
    export MIXED=$BATS_FILE_TMPDIR/mixed
    {
        log_lines 1 500000
        noise 9000001
        head -c 20000003 /dev/zero
        cat "$GCZ" "$BASH"
        seq 500000
    } >"$MIXED"
}

need_gpu() {
    [[ $MIXED ]] || skip "no usable GPU"
}

# round_trips FILE OPTION...: in all four pairings of devices, through files.
round_trips() {
    local writer reader
    for writer in cpu gpu; do
        gcz --device="$writer" "${@:2}" "$1" -o packed
        for reader in cpu gpu; do
            gcz -d --device="$reader" "${@:2}" packed -o back
            cmp "$1" back
            rm back
        done
        rm packed
    done
}

@test "--device=gpu without a usable GPU says why, and writes nothing" {
    export CUDA_VISIBLE_DEVICES=
    reason=$(gcz --list-devices --json | json 'rows[1]["reason"]')
    fails_with "$reason; *--device=cpu" gcz --device=gpu text
    folder_holds text
    gcz --device=auto -c text | gcz -d --device=auto | cmp - text
}

@test "a GPU number that does not exist is an error" {
    need_gpu
    fails_with 'no such GPU*' gcz --device=gpu:999 text
    folder_holds text
}

@test "files make the round trip in all four pairings" {
    need_gpu
    round_trips "$MIXED" --codec=snappy
}

@test "pipes make the round trip in all four pairings, with the bytes of a file" {
    need_gpu
    for writer in cpu gpu; do
        piped "$MIXED" gcz --device="$writer" | cat >packed
        gcz -c --device="$writer" "$MIXED" | cmp - packed
        for reader in cpu gpu; do
            piped packed gcz -d --device="$reader" | cmp - "$MIXED"
        done
    done
}

@test "odd block sizes make the round trip" {
    need_gpu
    for size in 64K 65537 1000003 16M; do
        round_trips "$MIXED" -B "$size"
    done
}

@test "frames with different block sizes follow one another" {
    need_gpu
    for size in 64K 16M 100001; do
        gcz -c --device=cpu -B "$size" "$MIXED"
    done >joined.gcz
    gcz -dc --device=gpu joined.gcz | cmp - <(cat "$MIXED" "$MIXED" "$MIXED")
}

@test "many files of awkward sizes make the round trip in all four pairings" {
    need_gpu
    mkdir plain
    noise $((3 * BLOCK)) >random
    for from in text /dev/zero random; do
        for size in {0..70} 4095 4096 4097 $((BLOCK - 1)) $BLOCK $((BLOCK + 1)) $((2 * BLOCK + 3)); do
            head -c "$size" "$from" >"plain/${from##*/}-$size"
        done
    done
    for writer in cpu gpu; do
        gcz --device="$writer" -B64K plain/*
        for reader in cpu gpu; do
            mkdir back
            cp plain/*.gcz back
            gcz -d --device="$reader" back/*
            diff -r -x '*.gcz' plain back
            rm -r back
        done
        rm plain/*.gcz
    done
}

@test "--device=gpu codes every block on the GPU, to about the CPU's size" {
    need_gpu
    gcz --device=gpu --stats --json "$MIXED" -o by-gpu 2>report
    gcz --device=gpu --stats --json -t by-gpu 2>>report
    same "$(json '[row["devices"] for row in rows]' <report)" "[['gpu:0'], ['gpu:0']]"
    gcz --device=cpu "$MIXED" -o by-cpu
    ratio=$((100 * $(stat -c %s by-gpu) / $(stat -c %s by-cpu)))
    ((ratio >= 97 && ratio < 103))
}

@test "a small --memory gives the same bytes, and too small a one is an error" {
    need_gpu
    gcz --device=gpu "$MIXED" -o packed
    gcz -c --device=gpu --memory=160M -T1 "$MIXED" | cmp - packed
    gcz -dc --device=gpu --memory=160M packed | cmp - "$MIXED"
    fails_with '*needs at least * MiB*' gcz --device=gpu --memory=1M text
    folder_holds packed text
}

@test "truncated, altered and foreign input gets the CPU's errors, and leaves no file" {
    need_gpu
    gcz -B64K text -o good.gcz
    for how in flip-payload fill-payload wrong-checksum flip-record drop swap future-codec; do
        cp good.gcz "$how.gcz"
        damage "$how" "$how.gcz" 3
    done
    head -c -1000 good.gcz >truncated.gcz
    cp text plain.gcz
    printf 'BZh, as bzip2 begins' >foreign.gcz
    touch empty.gcz
    run -1 gcz -t --device=cpu ./*.gcz
    expected=$(cut -d: -f1-3 <<<"$output")
    run -1 gcz -d --device=gpu ./*.gcz
    same "${#lines[@]}" 11
    same "$(cut -d: -f1-3 <<<"$output")" "$expected"
    cmp good text
    rm ./*.gcz
    folder_holds good text
}

@test "no byte of a damaged block is written" {
    need_gpu
    gcz -B1M "$MIXED" -o bad.gcz
    damage fill-payload bad.gcz 20
    fails_with 'bad.gcz: corrupt at block 20, *' into out gcz -dc --device=gpu bad.gcz
    head -c 19M "$MIXED" | cmp - out
}

@test "random damage gets the CPU's verdict, without a crash or a hang" {
    need_gpu
    head -c 200000 "$BASH" >part
    cat text part | gcz >good
    python3 - <<'PYTHON'
import random
good, dice = open("good", "rb").read(), random.Random(1)
for number in range(300):
    bad, size = bytearray(good), dice.choice((1, 1, 4, 512))
    at = dice.randrange(52, 80 if number < 50 else len(good) - 28 - size)
    bad[at : at + size] = dice.randbytes(size)
    open(f"{number}.gcz", "wb").write(bad)
PYTHON
    run -1 gcz -tv --device=cpu ./*.gcz
    expected=$(cut -d: -f1-3 <<<"$output")
    run -1 timeout 120 "$GCZ" -tv --device=gpu ./*.gcz
    same "${#lines[@]}" 300
    same "$(cut -d: -f1-3 <<<"$output")" "$expected"
}

@test "a signal ends gcz at any point of the GPU's start-up" {
    need_gpu
    for delay in 0.02 0.1 0.3 1; do
        run -143 timeout --preserve-status -k 30 "$delay" "$GCZ" --device=gpu /dev/urandom -o out
        folder_holds text
    done
}

@test "the library takes bytes through the GPU's memory, in order with the caller's stream" {
    need_gpu
    client=${GCZ%/*}/gpu-client
    "$client" memory "$MIXED" | cmp - <(gcz -c --device=cpu "$MIXED")
    "$client" memory "$MIXED" block-size 100001 verify yes | gcz -d | cmp - "$MIXED"
    "$client" memory "$MIXED" format gzip seekable no | gzip -d | cmp - "$MIXED"
    "$client" memory "$MIXED" format zstd | gcz -d | cmp - "$MIXED"
    "$client" memory "$MIXED" format sz | gcz -d | cmp - "$MIXED"
    "$client" memory text device cpu | gcz -d | cmp - text
}

@test "a program that uses the library can end while CUDA starts, and can fork afterwards" {
    need_gpu
    for microseconds in 0 3000 30000 100000 200000 400000; do
        timeout 60 "${GCZ%/*}/gpu-client" exit "$microseconds"
    done
    timeout 60 "${GCZ%/*}/gpu-client" fork "$MIXED"
}
