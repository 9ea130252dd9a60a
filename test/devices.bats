#!/usr/bin/env bats
# Tests the choice of device, in a gcz built around a mock GPU that has each kind of trouble.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

MOCK=${GCZ%/*}/gcz-mock-gpu

setup() {
    need_beside gcz-mock-gpu
    enter_work_folder
}

gcz() {
    MOCK_GPU_LOG=../log timeout 120 "$MOCK" "$@"
}

# Long enough for --device=auto to start the GPU; the result must be whole.
compress_long_file() {
    truncate -s 40M long
    cat text >>long
    gcz -c -T1 --codec=snappy "$@" long 2>errors | "$GCZ" -d --device=cpu | cmp - long
    same "$(<../log)" 'start 0'
}

@test "--device=gpu says why it cannot be used, before any output exists" {
    MOCK_GPU=no-driver fails_with 'no NVIDIA driver*' gcz --device=gpu text
    MOCK_GPU=old-driver fails_with '*driver is older*' gcz --device=gpu text
    MOCK_GPU=no-device fails_with 'no such GPU*' gcz --device=gpu text
    MOCK_GPU=unsupported fails_with '*does not support the GPU*' gcz --device=gpu text
    MOCK_GPU=full fails_with '*too full*' gcz --device=gpu -c text
    same "$output" ''
    fails_with 'no such GPU*' gcz --device=gpu:2 text
    folder_holds text
}

@test "--list-devices describes each GPU, or says why not" {
    matches "$(gcz --list-devices)" '*gpu:0  Mock, 8 GiB, compute capability 9.0?gpu:1  Mock*9.1'
    matches "$(MOCK_GPU=unsupported gcz --list-devices)" '*gpu:1  Mock*; not usable: *support*'
    matches "$(MOCK_GPU=old-driver gcz --list-devices)" '*gpu    not usable: *driver is older*'
}

@test "gpu:N starts that card, once for all files, and it does all the work" {
    cp text copy
    GCZ_DEVICE=gpu:1 gcz --stats --json text copy 2>report
    same "$(<../log)" 'start 1'
    same "$(json 'rows[0]["devices"]' <report)" "['gpu:1']"
}

@test "--device=auto does not start the GPU for 2,000 tiny files, nor does -l" {
    mkdir tiny
    head -n 2000 text | split -l 1 -a 3 - tiny/
    gcz tiny/*
    gcz -t tiny/*.gcz
    gcz -l --device=gpu tiny/aaa.gcz >/dev/null
    [[ ! -e ../log ]]
}

@test "--device=auto does not start the GPU where CUDA's own memory may not fit" {
    not_sanitized "it needs more address space"
    truncate -s 9M long
    (ulimit -v 400000 && MOCK_GPU=midway gcz -T1 --codec=snappy --stats --json long 2>report)
    same "$(json 'rows[0]["gpu_unused"]' <report)" memory_limit
    gcz -dc --device=cpu long.gcz | cmp - long
    [[ ! -e ../log ]]
}

@test "--device=auto finishes silently on the CPU when the GPU cannot start" {
    for trouble in no-driver full slow-start; do
        MOCK_GPU=$trouble compress_long_file
        cmp errors /dev/null
        rm ../log
    done
}

@test "--device=auto finishes on the CPU, with a warning, when the GPU fails midway" {
    MOCK_GPU=midway compress_long_file
    same "$(<errors)" 'gcz: gpu:0: the GPU failed: a mock fault; the CPU took over'
}

@test "a GPU worker that gets no memory retires, and the others carry on" {
    head -c 32M /dev/zero >zeros
    MOCK_GPU=shared gcz --device=gpu --memory=100M --codec=snappy --stats --json zeros 2>report
    grep -q refuse ../log
    same "$(json 'rows[0]["devices"]' <report)" "['gpu:0']"
    "$GCZ" -dc --device=cpu zeros.gcz | cmp - zeros
}

@test "the GPU is lost only when no worker gets memory" {
    MOCK_GPU=taken fails_with 'text: *too full*' gcz --device=gpu text
    same "$(grep -c refuse ../log)" 4
    folder_holds text
}

@test "-v and --stats say why --device=auto left the GPU alone" {
    same "$(gcz -cv text 2>&1 >/dev/null | tail -n +2)" \
        'gcz: gpu:0: not used: the input is too small to repay starting it'
    gcz --stats -c text 2>&1 >/dev/null | grep -x 'gpu unused  the input is too small.*'
    gcz --stats --json --format=gzip text 2>report
    same "$(json 'rows[0]["gpu_unused"]' <report)" small_input
    gcz --stats --json -t text.gz 2>report
    same "$(json 'rows[0]["gpu_unused"]' <report)" cpu_only
    gcz --stats --json -t --device=cpu text.gz 2>report
    same "$(json '"gpu_unused" in rows[0]' <report)" False
    [[ ! -e ../log ]]
    for row in no-driver:no_driver unsupported:unsupported full:gpu_full; do
        MOCK_GPU=${row%:*} compress_long_file --stats --json
        same "$(json 'rows[0]["gpu_unused"]' <errors)" "${row#*:}"
        rm ../log
    done
}

@test "--device=gpu never falls back when the GPU fails midway" {
    head -c 64M /dev/zero >zeros
    MOCK_GPU=midway fails_with 'zeros: the GPU failed: a mock fault; *' \
        gcz --device=gpu --memory=64M zeros
    folder_holds text zeros
}

@test "--verify and --rm catch a GPU that writes wrong bytes" {
    for option in --verify --rm; do
        MOCK_GPU=miscodes fails_with 'text: verification failed for the block at offset 0; *' \
            gcz --device=gpu "$option" text
        folder_holds text
    done
}

@test "a signal ends gcz during the GPU's start-up" {
    MOCK_GPU=slow-start MOCK_GPU_LOG=../log "$MOCK" --device=gpu text 3>&- &
    eventually test -s ../log
    kill -TERM $!
    wait $! || code=$?
    same "$code" 143
    folder_holds text
}

@test "--device=auto has the GPU overtake a slow core, and writes the same bytes" {
    truncate -s 22M long
    cat text >>long
    for options in --codec=fl '--format=gzip --no-seekable -1'; do
        read -ra options <<<"$options"
        "$GCZ" -c "${options[@]}" --device=cpu <long >expected
        MOCK_GPU=slow-cpu gcz -c -T1 "${options[@]}" --stats --json long 2>report | cmp - expected
        same "$(json 'rows[0]["devices"], "gpu_unused" in rows[0]' <report)" "(['gpu:0'], False)"
    done
    MOCK_GPU=slow-cpu piped long gcz -T2 "${options[@]}" | cmp - expected
}

@test "a tiny input does not wait for a core that was overtaken" {
    truncate -s 20M long
    MOCK_GPU=slow-cpu timeout 60 "$MOCK" -c -T1 --codec=fl long - </dev/null >both.gcz
    "$GCZ" -dc --device=cpu both.gcz | cmp - long
}

@test "a small last batch does not wait for a core that was overtaken" {
    truncate -s $((4 * 1048576 + 600000)) long
    "$GCZ" -c --codec=fl --device=cpu <long >expected
    MOCK_GPU=slow-cpu gcz -c -T1 --codec=fl long | cmp - expected
}

@test "--device=auto starts the GPU for one block only if a core is slower" {
    truncate -s 8M block
    gcz --codec=fl --type=u64 -T16 -c block >/dev/null
    [[ ! -e ../log ]]
    MOCK_GPU=slow-cpu timeout 60 "$MOCK" -9 -T16 block
    "$GCZ" -9 -c --device=cpu block | cmp - block.gcz
}

@test "at -19 the GPU overtakes the core that has the only block, and gcz ends without it" {
    noise 3145728 >block
    "$GCZ" -19 --device=cpu <block >expected
    MOCK_GPU=slow-cpu gcz -19 -T16 -c block | cmp - expected
    MOCK_GPU=slow-cpu piped block gcz -19 -T16 | cmp - expected
}

@test "a core that was overtaken at -19 gives up, and is free to verify" {
    noise 3145728 >block
    MOCK_GPU=stalled-cpu gcz -19 -T1 --verify --stats --json block 2>report
    same "$(json 'rows[0]["devices"]' <report)" "['gpu:0']"
    "$GCZ" -dc --device=cpu block.gcz | cmp - block
}

@test "the meter moves while a core is in the middle of a block" {
    MOCK_GPU=stalled-cpu "$MOCK" -19 --device=cpu --progress text 2>../screen 3>&- &
    eventually grep -qsF '(50%)' ../screen || code=$?
    kill $!
    same "${code:-0}" 0
}
