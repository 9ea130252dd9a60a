#!/usr/bin/env bats
# Tests that huge claims and huge inputs take little memory, and that gcz fits into tight limits.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=../data/arrays.bash
source "$BATS_TEST_DIRNAME/../data/arrays.bash"

# 1024 makes it a terabyte.
ZEROS_GIB=${GCZ_TEST_ZEROS_GIB:-8}
TOO_TIGHT="needs at least * MiB of memory; raise ulimit -v, ulimit -d or the cgroup's limit, or lower -B"

setup_file() {
    need_faults
}

need_real_memory() {
    not_sanitized "its own memory would be counted"
    need /usr/bin/time
}

# limited FLAG MIB OPTION...: gcz under that ulimit. A hang ends at ten seconds of CPU time.
limited() (
    ulimit "$1" $(($2 * 1024)) -t 10 && timeout 120 "$GCZ" --device=cpu "${@:3}"
)

# beside_program MIB: that much address space beyond the program's own, which grows with each
# GPU architecture that it is built for.
beside_program() {
    echo $(($1 + $(size "$GCZ" | awk 'NR == 2 { print int($4 / 2 ^ 20) }')))
}

# in_cgroup MIB COMMAND...: the limit is a mock, since a real one takes root; nothing enforces it.
in_cgroup() {
    mkdir -p ../group
    echo 0::/ >../group/cgroup
    echo $(($1 << 20)) >../group/memory.max
    MOCK_CGROUP=../group with_faults none "${@:2}"
}

MEASURED=(/usr/bin/time --format=%M --output=../peak "$GCZ" --device=cpu)

peak_mib() {
    echo $(($(<../peak) / 1024))
}

below() {
    (($1 < $2)) || same "$1" "less than $2"
}

# Writes `long` and long.gcz, of twelve blocks, which 64 threads would all take at once.
make_long() {
    seq 12000000 >long
    gcz --device=cpu --codec=lzss -1 long
}

# refused_at_once FILE GLOB OPTION...: from the file and from a pipe, and nothing is left behind.
refused_at_once() {
    fails_with "$1: $2" limited -v 128 -d "${@:3}" "$1" -o out
    fails_with "(stdin): $2" piped "$1" limited -v 128 -t "${@:3}"
    [[ ! -e out ]]
}

@test "a sound header that claims a huge size or length is refused at once" {
    need_real_memory
    gcz -B64K text
    for how in block-size offset plain-size packed-size length skippable; do
        cp text.gcz bad.gcz
        damage "huge-$how" bad.gcz 2
        cause='corrupt*'
        [[ $how != skippable ]] || cause='truncated*'
        refused_at_once bad.gcz "$cause"
        fails_with "bad.gcz: $cause" limited -v 128 -l bad.gcz
    done
}

@test "--recover fills no huge gap on the word of one header" {
    need_real_memory
    gcz -B64K text
    for how in block-size offset plain-size packed-size length skippable; do
        cp text.gcz bad.gcz
        damage "huge-$how" bad.gcz 2
        run -1 limited -v 128 -df --recover bad.gcz
        cmp -n "$BLOCK" bad text
        below "$(stat -c %s bad)" $((6 * BLOCK))
    done
}

@test "a payload that claims huge counts is refused at once, with every codec" {
    need_real_memory
    python3 -c 'import array, sys; array.array("I", range(100000)).tofile(sys.stdout.buffer)' >column
    for way in '--codec=snappy text' '--codec=lzss text' --codec={fl,pafl,auto}' column'; do
        read -ra options <<<"$way"
        gcz -f "${options[@]}" -o bad.gcz
        damage huge-counts bad.gcz
        refused_at_once bad.gcz 'corrupt at block 1, *'
    done
}

@test "gzip and Snappy files that claim huge lengths are refused at once" {
    need_real_memory
    for writer in gzip 'gcz --format=gzip'; do
        $writer <text | head -c -4 >bad
        printf '\xff\xff\xff\xff' >>bad
        refused_at_once bad 'corrupt*'
    done
    { printf '\xff\xff\xff\xff\x0f\xf4\xff\xff' && cat text; } >bad
    refused_at_once bad '@(corrupt|needs at least)*' --format=snappy-raw # a pipe may be that long
    { printf '\xff\x06\0\0sNaPpY\0\xff\xff\xff' && cat text; } >bad
    refused_at_once bad '@(corrupt|truncated)*'
    { printf '\x82SNAPPY\0\0\0\0\1\0\0\0\1\x7f\xff\xff\xff' && cat text; } >bad
    refused_at_once bad '@(corrupt|truncated)*'
    { printf '\x7f\xff\xff\xff\x7f\xff\xff\xff' && cat text; } >bad
    refused_at_once bad '@(corrupt|truncated)*' --format=snappy-hadoop
}

@test "a long frame of zeros passes through -t in flat memory" {
    need_real_memory
    python3 -B "$HELPERS/zeros.py" "$GCZ" "$ZEROS_GIB" |
        "${MEASURED[@]}" -t -T2 --stats --json 2>report
    same "$(json 'rows[0]["bytes_out"]' <report)" $((ZEROS_GIB << 30))
    echo "# $ZEROS_GIB GiB in $(peak_mib) MiB" >&3
    below "$(peak_mib)" 96 # six batches and two coders, whatever the length
}

@test "under ulimit -v or -d, many threads share fewer batches and write the same bytes" {
    need_real_memory
    make_long
    for limit in '-v 100' '-v 300' '-d 100'; do
        read -r flag mib <<<"$limit"
        limited "$flag" "$mib" -T64 -c --codec=lzss -1 long | cmp - long.gcz
        limited "$flag" "$mib" -T64 -dc long.gcz long.gcz | cmp - <(cat long long)
    done
}

@test "gcz stays below --memory, and below its cgroup's limit" {
    need_real_memory
    make_long
    "${MEASURED[@]}" -T64 --memory=64M -c --codec=lzss -1 long | cmp - long.gcz
    below "$(peak_mib)" 72
    in_cgroup 80 "${MEASURED[@]}" -T64 -c --codec=lzss -1 long | cmp - long.gcz
    below "$(peak_mib)" 80
    in_cgroup 80 "${MEASURED[@]}" -T64 -dc long.gcz | cmp - long
    below "$(peak_mib)" 80
}

# Each row has the least --memory, in MiB, that gcz 1.0.0 accepts with its options.
@test "a cap that was enough for 1.0.0 is enough, and gives the same bytes" {
    make_arrays .
    # Later tries lose to earlier ones here, and in the second file the cuts do not pay.
    tar -cf mixed ./*.bin text
    for _ in 1 2 3; do cat sorted.bin text; done >repeated
    while read -r cap options; do
        read -ra words <<<"--device=cpu $options"
        for file in mixed repeated; do
            echo "$file: $cap $options"
            gcz -c "${words[@]}" "$file" >expected
            gcz -c "${words[@]}" --memory="${cap}M" "$file" | cmp - expected
        done
    done <<'ROWS'
33 -1
33 -6
57 -9
42 --verify
10 -1 -B64K
12 -B1M
13 -B3M
65 -B16M
9 --codec=snappy -B1M
11 --codec=lzss -B64K
17 --codec=lzss -3
33 --codec=lzss -3 -B16M
10 --codec=fl -B1M
33 --codec=pafl --type=i16 --columns=3
9 --format=gzip
9 --format=gzip -9
9 --format=sz
9 --format=snappy-raw
ROWS
}

@test "a cap that was enough for 1.0.0 to read its largest blocks is enough" {
    make_arrays .
    for _ in {1..56}; do cat stereo.bin; done >numbers
    gcz -B16M --codec=pafl --type=i16 --columns=2 numbers
    gcz -dc --device=cpu --memory=50M numbers.gcz | cmp - numbers
}

@test "gcz stays below the least --memory that it accepts" {
    need_real_memory
    make_arrays .
    { noise 4000000 && cat ./*.bin ./*.bin; } >mixed
    fails_with 'needs at least 33 MiB*' gcz --device=cpu --memory=32M mixed
    "${MEASURED[@]}" -T4 --memory=33M mixed
    below "$(peak_mib)" 37
}

@test "too tight a limit is an error that names one that is enough" {
    need_real_memory
    fails_with "$TOO_TIGHT" in_cgroup 40 gcz -9 text
    fails_with "$TOO_TIGHT" limited -v 40 -9 text
    folder_holds text
    # shellcheck disable=SC2154 # bats sets it
    enough=${stderr//[^0-9]/}
    limited -v "$enough" -9 text
    gcz -dc text.gcz | cmp - text
}

@test "the memory that a failure to decode names is enough, whatever the archive's blocks" {
    need_real_memory
    { gcz -B64K <text && head -c 16M /dev/zero | gcz -B16M --codec=snappy; } >two.gcz
    for limit in 40 64; do # too little to start, and too little for the second frame
        fails_with '*needs at least * MiB of memory; raise ulimit -v*' limited -v "$limit" -t two.gcz
        limited -v "${stderr//[^0-9]/}" -t two.gcz
    done
}

@test "the memory that is named for raw Snappy from a pipe is enough" {
    noise 20000000 | gcz --format=snappy-raw >packed
    for cap in 30M 50M; do # too little for the plain bytes, and too little for both sides
        fails_with '*needs at least*' piped packed gcz -t --format=snappy-raw --memory="$cap"
        piped packed gcz -t --format=snappy-raw --memory="${stderr//[^0-9]/}M"
    done
}

@test "--memory overrides the share that gcz would take of a limit" {
    in_cgroup 40 gcz --memory=1G -c text | gcz -d | cmp - text
}

@test "every mode and format works with 64 KiB of stack" {
    not_sanitized "its frames are larger"
    small() (ulimit -s 64 && "$GCZ" --device=cpu "$@")
    echo cache >list
    for format in gcz gzip zstd sz snappy-raw snappy-hadoop snappy-java; do
        small --format="$format" --verify <text >packed
        piped text small --format="$format" --range=5: >/dev/null
        small -d --format="$format" <packed | cmp - text
        piped packed small -d --recover --format="$format" | cmp - text
        piped packed small -l --format="$format" >/dev/null
        same "$(small --count-words=list --format="$format" packed)" 'cache: 5000'
    done
    gzip <text | small -l >/dev/null
    head -c 9000 text | tee short | small -9 >short.gcz
    small -df short.gcz
    small --analyze short >/dev/null
    gcz -B64K text
    damage flip-record text.gcz 2
    fails_with 'text.gcz: lost*' small -t --recover text.gcz
}

@test "advice on memory names only options that can be lowered" {
    fails_with 'needs at least * MiB of memory; raise --memory, or lower -B' \
        gcz --memory=16M text
    gcz --memory=16M -B64K text
    fails_with '*; raise --memory' gcz --memory=1M -c text
    fails_with '*; raise --memory' gcz --memory=4M -9 --format=gzip -c text
    fails_with '*; raise --memory' gcz --memory=8M -t text.gcz
}

@test "with one thread, the advice is not to lower -T" {
    need_real_memory
    limit=$(beside_program 50)
    fails_with '*out of memory or threads; lower -T*' limited -v "$limit" -T2 --memory=1T -9 -B16M text
    fails_with '*out of memory or threads; free some*' limited -v "$limit" -T1 --memory=1T -9 -B16M text
}
