# What the tests of other tools' formats share. Source common.bash first.
# shellcheck shell=bash

# foreign COMMAND ARGUMENT...: makes or reads files independently of gcz; see foreign.py.
foreign() {
    python3 "$HELPERS/foreign.py" "$@"
}

need_gpu() {
    gcz --list-devices --json | grep -q '"device":"gpu:0","usable":true' || skip "no usable GPU"
}

# Writes `mixed`: 10 MB of text, noise and zeros, which is several batches.
make_mixed() {
    { log_lines 1 90000 && noise 1500001 && head -c 3000003 /dev/zero && cat text; } >mixed
}

# reads_as PLAIN FILE OPTION...: from the file and from a pipe, and -l agrees on the size.
reads_as() {
    gcz -dc "${@:3}" "$2" | cmp - "$1"
    piped "$2" gcz -d "${@:3}" | cmp - "$1"
    matches "$(piped "$2" gcz -l --json "${@:3}")" "*\"plain_bytes\":$(stat -c %s "$1"),*"
}

# refused FILE GLOB OPTION...: every way of decoding gives that error, and leaves no file.
refused() {
    fails_with "$1: $2" gcz -d "${@:3}" "$1" -o out
    fails_with "$1: $2" gcz -t "${@:3}" "$1"
    fails_with "(stdin): $2" piped "$1" gcz -do out "${@:3}"
    [[ ! -e out ]]
}

# flip FILE OFFSET: changes one bit. A negative offset counts from the end.
flip() {
    local at=$(($2 < 0 ? $(stat -c %s "$1") + $2 : $2))
    printf '%b' "\\x$(printf %x $(($(od -An -tu1 -j"$at" -N1 "$1") ^ 1)))" |
        dd of="$1" bs=1 seek="$at" conv=notrunc status=none
}

# block_offset FILE NUMBER
block_offset() {
    gcz -lv "$1" | awk -v number="$2" '$2 == number { print $3; exit }'
}
