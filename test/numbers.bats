#!/usr/bin/env bats
# Tests fl and pafl through the command line, on the CPU and on a GPU where there is one.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

setup_file() {
    if gcz --list-devices --json | grep -q '"device":"gpu:0","usable":true'; then
        export HAS_GPU=1
    fi
}

need_gpu() {
    [[ $HAS_GPU ]] || skip "no usable GPU"
}

# numbers FORMAT COUNT EXPRESSION: Python's struct format, and the value at `i`, from `below(n)`.
numbers() {
    python3 -c 'import random, struct, sys
form, count, expression = sys.argv[1:]
below = random.Random(1).randrange
values = map(eval("lambda i: " + expression), range(int(count)))
sys.stdout.buffer.write(struct.pack("<" + count + form, *values))' "$@"
}

# pack FILE OPTION...: leaves `packed`, which gcz and the reference restore.
pack() {
    gcz --device=cpu "${@:2}" <"$1" >packed
    gcz --device=cpu -d <packed | cmp - "$1"
    "${GCZ%/*}/gcz-reference" <packed | cmp - "$1"
}

# same_on_gpu FILE OPTION...: the GPU writes what the CPU does, and restores it.
same_on_gpu() {
    gcz --device=cpu "${@:2}" <"$1" >packed
    gcz --device=gpu "${@:2}" <"$1" | cmp - packed
    gcz --device=gpu -d <packed | cmp - "$1"
}

size_is_within() {
    local size
    size=$(wc -c <packed)
    ((size >= $1 && size <= $2)) || same "$size bytes" "$1 to $2 bytes"
}

# Each type, its struct format, and values that differ in their low three bits.
TYPES=(
    'u8 B 248+below(8)' 'i8 b below(8)-4'
    'u16 H 2**16-8+below(8)' 'i16 h below(8)-4'
    'u32 I 2**31-4+below(8)' 'i32 i below(8)-4'
    'u64 Q 2**64-8+below(8)' 'i64 q below(8)-2**63'
    'f16 e 2**10+below(8)' 'bf16 H 0x3F80+below(8)'
    'f32 f 2**23+below(8)' 'f64 d 2**52+below(8)'
)

@test "each --type packs three-bit differences in about three bits, given or detected" {
    for row in "${TYPES[@]}"; do
        read -r type format expression <<<"$row"
        echo "$type"
        numbers "$format" 8192 "$expression" >column
        for codec in fl pafl; do
            pack column --codec="$codec" --type="$type"
            size_is_within 3072 3350
            gcz --device=cpu --codec="$codec" <column | cmp - packed
        done
    done
}

@test "--delta=auto takes differences of sorted numbers, and of no others" {
    numbers I 10240 '100 * i + below(8)' >sorted
    numbers I 10240 'below(256)' >unsorted
    for codec in fl pafl; do
        pack sorted --codec="$codec" --delta=off
        size_is_within 21000 22100
        pack sorted --codec="$codec" --delta=on
        size_is_within 5120 5400
        gcz --codec="$codec" --delta=auto <sorted | cmp - packed

        pack unsorted --codec="$codec" --delta=on
        size_is_within 11000 11800
        pack unsorted --codec="$codec" --delta=off
        size_is_within 10240 10500
        gcz --codec="$codec" <unsorted | cmp - packed
    done
}

@test "evenly spaced timestamps shrink more than 300 times" {
    numbers q 102400 '1735689600 * 10**9 + i * 10**9' >column
    for codec in fl pafl; do
        pack column --codec="$codec"
        size_is_within 1 $((8 * 102400 / 300))
    done
}

@test "outliers widen fl, and cost pafl little" {
    numbers I 10240 'below(2**30) if i % 100 == 7 else below(16)' >column
    pack column --codec=fl
    size_is_within 35000 39000
    pack column --codec=pafl
    size_is_within 5120 5900
}

@test "the wrong type, text and noise come back, and grow by no more than the headers" {
    { numbers I 20000 '3 * i + below(3)' && printf odd; } >column
    noise $((BLOCK + 5)) >random
    head -c $((BLOCK + 7)) text >words
    for file in column random words; do
        for options in --codec={fl,pafl}' --type='{u8,i16,u64}; do
            # shellcheck disable=SC2086 # two options in one word
            pack "$file" -B64K $options
            size_is_within 1 $(($(wc -c <"$file") + 24 + 3 * 28))
        done
    done
}

@test "without --type, each block gets its own" {
    { numbers H $((BLOCK / 2)) '30000 + below(16)' && numbers Q $((BLOCK / 8)) '2**50 + below(16)'; } >columns
    pack columns --codec=fl -B64K
    size_is_within $((BLOCK / 4 + BLOCK / 16)) $((BLOCK / 4 + BLOCK / 16 + 600))
}

@test "the GPU writes what the CPU does for each size of type and each --delta" {
    need_gpu
    { numbers I 300000 '40 * i + (below(2**20) if i % 97 == 0 else below(9))' && cat text; } >column
    for options in --type={u8,i16,u32,f64} --delta={on,off}; do
        same_on_gpu column --codec=fl -B64K "$options"
        same_on_gpu column --codec=pafl -B64K "$options"
    done
}

@test "the GPU writes what the CPU does for the largest blocks" {
    need_gpu
    numbers H 1000003 'below(2**14) if i % 61 == 0 else i % 4096 + below(5)' >part
    { for _ in {1..18}; do cat part; done && printf odd; } >column
    same_on_gpu column --codec=fl -B16M
    same_on_gpu column --codec=pafl -B16M
    same_on_gpu column --codec=pafl -B16M --type=u8
}
