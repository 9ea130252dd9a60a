#!/usr/bin/env bats
# Tests the hand-overs between the pipeline's threads, with a mock GPU: a lost wake-up hangs here,
# and a race shows under `make test-threads`.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

ROUNDS=${GCZ_TEST_ROUNDS:-1}
QUICK=(--codec=fl --type=u64 -B1M)

# Runs of tiny files, longer and shorter than the backlog that wakes a thread, between large ones.
setup_file() {
    export PLAIN=$BATS_FILE_TMPDIR/plain
    mkdir "$PLAIN"
    local number size
    for number in {100..249}; do
        case $number in
        102 | 180) size=9000001 ;;
        103 | 110 | 249) size=1100000 ;;
        *7) size=$((number > 180 ? 16384 : 0)) ;;
        *) size=$((number * 8)) ;;
        esac
        echo "$number" >"$PLAIN/$number"
        truncate -s "$size" "$PLAIN/$number"
    done
    gcz --device=cpu -T1 "${QUICK[@]}" -c "$PLAIN"/* >"$PLAIN.gcz"
}

setup() {
    need_beside gcz-mock-gpu
    enter_work_folder
}

mocked() {
    timeout 120 "${GCZ%/*}/gcz-mock-gpu" "${QUICK[@]}" "$@"
}

# hands_over OPTION...: to files and to one stream, and back from each.
hands_over() {
    for ((round = 0; round < ROUNDS; round++)); do
        cp -r "$PLAIN" files
        mocked "$@" --verify files/*
        cat files/*.gcz | cmp - "$PLAIN.gcz"
        rm files/???
        mocked "$@" -d files/*
        diff -r -x '*.gcz' "$PLAIN" files
        rm -r files
        mocked "$@" -c "$PLAIN"/* | tee joined | mocked "$@" -d | cmp - <(cat "$PLAIN"/*)
        cmp joined "$PLAIN.gcz"
    done
}

@test "tiny and large files pass through one worker, many, and a queue of two" {
    hands_over --device=cpu -T1
    hands_over --device=cpu -T16
    hands_over --device=cpu -T16 --memory=36M
}

@test "tiny and large files pass through the GPU's workers, and through a queue of two" {
    hands_over --device=gpu -T4
    hands_over --device=gpu -T4 --memory=36M
}

# Given any $MOCK_GPU, a core is slow until the GPU has started. So the GPU overtakes it, and the
# core hands its batch back while later files are under way.
@test "the GPU joins in midway, and may then fail" {
    for ((round = 0; round < ROUNDS; round++)); do
        for trouble in none midway; do
            for threads in 1 2; do
                export MOCK_GPU=$trouble MOCK_GPU_LOG=../log
                mocked -q -T"$threads" --verify -c "$PLAIN"/{102,180,102,180} "$PLAIN"/1?? >joined
                same "$(<../log)" 'start 0'
                gcz -dc --device=cpu joined | cmp - <(cat "$PLAIN"/{102,180,102,180} "$PLAIN"/1??)
                rm ../log
            done
        done
    done
}

@test "a damaged file among many holds up no other, on either device" {
    cp -r "$PLAIN" files
    gcz --device=cpu "${QUICK[@]}" files/*
    damage wrong-checksum files/102.gcz 5
    damage wrong-checksum files/150.gcz
    for device in cpu gpu; do
        rm files/???
        run -1 mocked --device="$device" -T8 -d files/*
        same "$(cut -d: -f2 <<<"$output")" $' files/102.gcz\n files/150.gcz'
        diff -r -x '*.gcz' -x 102 -x 150 "$PLAIN" files
    done
}
