#!/usr/bin/env bats
# Tests that a real GPU that is full, failing or shared loses no data.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

# From -4 up both devices write the same bytes, so every whole result equals the CPU's.
OPTIONS=(-4 -B1M -T2)

# $PLAIN is twelve batches, and $PLAIN.gcz their archive. It is set only if there is a GPU.
setup_file() {
    has_gpu || return 0
    export PLAIN=$BATS_FILE_TMPDIR/plain TROUBLE_MARK=../trouble
    seq 6000000 >"$PLAIN"
    gcz --device=cpu "${OPTIONS[@]}" -T0 "$PLAIN"
}

need_gpu() {
    [[ $PLAIN ]] || skip "no usable GPU"
    need_beside gcz-failing-cuda
    need_beside crowd-gpu
    rm text
    cp "$PLAIN" data
}

FAILING=("${GCZ%/*}/gcz-failing-cuda" "${OPTIONS[@]}" --rm)
CROWD=${GCZ%/*}/crowd-gpu

# holds_only NAME: data or data.gcz, and it is whole.
holds_only() {
    folder_holds "$1"
    cmp "$1" "$PLAIN${1#data}"
}

@test "--device=gpu on a full card says so, and keeps the source" {
    need_gpu
    fails_with '*too full*' "$CROWD" 64 "$GCZ" --device=gpu --rm data
    holds_only data
}

@test "--device=auto on a full card finishes silently on the CPU" {
    need_gpu
    STALL_CPU=1 run -0 "$CROWD" 64 "${FAILING[@]}" --device=auto data
    same "$output" ''
    [[ -e $TROUBLE_MARK ]]
    holds_only data.gcz
}

@test "a card with little memory left writes the same bytes" {
    need_gpu
    "$CROWD" 1536 "$GCZ" "${OPTIONS[@]}" --device=gpu --rm data
    holds_only data.gcz
}

@test "--device=gpu fails and keeps the source when a CUDA call fails midway" {
    need_gpu
    FAILING_CUDA='cudaMemcpyAsync 14' fails_with 'data: the GPU failed: *' \
        "${FAILING[@]}" --device=gpu data
    FAILING_CUDA='cudaMalloc 1' fails_with 'data: *too full*' "${FAILING[@]}" --device=gpu data
    holds_only data
    rm data
    cp "$PLAIN.gcz" data.gcz
    FAILING_CUDA='cudaMemcpyAsync 14' fails_with 'data.gcz: the GPU failed: *' \
        "${FAILING[@]}" --device=gpu -d data.gcz
    holds_only data.gcz
}

# Among the copies, while kernels run, and after the results have reached the batches.
@test "--device=auto finishes on the CPU, with a warning, when a CUDA call fails midway" {
    need_gpu
    export STALL_CPU=1 FAILING_CUDA
    for FAILING_CUDA in 'cudaMemcpyAsync 14' 'cudaEventSynchronize 1' 'cudaEventElapsedTime 1'; do
        warns_with 'gpu:0: the GPU failed: *; the CPU took over' "${FAILING[@]}" --device=auto data
        holds_only data.gcz
        warns_with 'gpu:0: the GPU failed: *; the CPU took over' \
            "${FAILING[@]}" --device=auto -d data.gcz
        holds_only data
    done
}

@test "memory that cannot be pinned changes nothing" {
    need_gpu
    FAILING_CUDA='cudaHostRegister 1' "${FAILING[@]}" --device=gpu data
    [[ -e $TROUBLE_MARK ]]
    holds_only data.gcz
}

@test "eight gcz processes share the card" {
    need_gpu
    rm data
    for number in 1 2 3 4; do
        cp "$PLAIN" "plain$number"
        cp "$PLAIN.gcz" "packed$number.gcz"
    done
    processes=()
    for number in 1 2 3 4; do
        gcz "${OPTIONS[@]}" --device=gpu --memory=1G --rm "plain$number" 3>&- &
        processes+=($!)
        gcz "${OPTIONS[@]}" --device=gpu --memory=1G --rm -d "packed$number.gcz" 3>&- &
        processes+=($!)
    done
    for process in "${processes[@]}"; do
        wait "$process"
    done
    folder_holds packed{1..4} plain{1..4}.gcz
    for number in 1 2 3 4; do
        cmp "packed$number" "$PLAIN"
        cmp "plain$number.gcz" "$PLAIN.gcz"
    done
}
