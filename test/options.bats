#!/usr/bin/env bats
# Tests options, help and the form of messages.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

@test "-h fits one screen, and --help is no wider" {
    gcz -h >short
    (($(wc -l <short) <= 24 && $(wc -L <short) <= 80))
    (($(gcz --help | wc -L) <= 80))
}

@test "every long option of --help is accepted and is in the manual" {
    local option options
    options=$(gcz --help | grep -oE '^ {2,6}-[^ ]*( [^ ]+)*' | grep -oE -- '--[a-z-]+=?' | sort -u)
    matches "$options" '*--block-size=*--verbose*'
    for option in $options; do
        grep -qw -- "Fl $(tr -d = <<<"${option#-}")" "$BATS_TEST_DIRNAME/../man/gcz.1"
        if [[ $option == *= ]]; then
            fails_with "*needs a value*" gcz "${option%=}"
        else
            gcz "$option" -V >/dev/null
        fi
    done
}

@test "-V gives the version, and says whether the build has CUDA" {
    matches "$(gcz -V)" 'gcz 1.1.0 (*CUDA*)'
    same "$(GCZ_DEVICE=wrong gcz --version text)" "$(gcz -V)"
    folder_holds text
}

@test "flags bundle, options may follow files, and -- ends them" {
    cp text ./-name
    gcz text -kf9 -B64K -- -name
    gcz -dcq -- -name.gcz | cmp - text
    gcz text.gcz -dc | cmp - text
}

@test "long names are those of xz" {
    gcz --compress --keep --force --threads=1 --block-size=64KiB --best text
    gcz --test --quiet text.gcz
    gcz --decompress --stdout text.gcz | cmp - text
    gcz --uncompress --to-stdout text.gcz | cmp - text
}

# 1.0.0 took every prefix that only one of its options had. -V stands for the value, if one is due.
@test "every abbreviation that 1.0.0 accepted still works" {
    local name prefix other names=(analyze benchmark best block-size codec columns compress
        count-words decompress delta device fast fold force format help json keep list list-devices
        memory no-progress output progress quiet range recover recursive rm stats stdout suffix sync
        test threads to-stdout type uncompress verbose verify version)
    # The shortest will do: a new option that shares a longer prefix shares that one too.
    for name in "${names[@]}"; do
        other=" ${names[*]} "
        other=${other/ $name / }
        prefix=${name::1}
        while [[ $other == *" $prefix"* && $prefix != "$name" ]]; do prefix=${name::${#prefix}+1}; done
        same "--$prefix: $(gcz "--$prefix" -V -V 2>&1)" "--$prefix: $(gcz "--$name" -V -V 2>&1)"
    done
    for prefix in n no no- no-p; do
        same "$(gcz --progress "--$prefix" -f text 2>&1)" ''
    done
}

@test "-n and --no-name change nothing" {
    gcz --format=gzip text
    gcz -9n6c --no-name --format=gzip text | cmp - text.gz
    gcz -ndc text.gz | cmp - text
}

@test "--flush-timeout takes milliseconds, and snappy-raw refuses it" {
    for time in -1 1s 0.5 2147483648 ''; do
        fails_with "--flush-timeout: '$time' is not a number of milliseconds*" \
            gcz --flush-timeout="$time" text
    done
    fails_with '--flush-timeout: snappy-raw states its length first*' \
        gcz --flush-timeout=1 --format=snappy-raw text
    folder_holds text
    gcz --flush-timeout=1 --flush-timeout=0 --format=snappy-raw text
    gcz -dc --flush-timeout=1 --seekable --format=snappy-raw text.rawsnappy | cmp - text
}

@test "from -10 up, the codecs that have levels get the largest blocks" {
    for row in '16777216 -10' '16777216 -18' '33554432 -19 --codec=lzss' '8388608 -9' '8388608 -19 --codec=snappy' \
        '65536 -19 -B64K'; do
        # shellcheck disable=SC2086 # several options in one word
        gcz ${row#* } <<<line | cmp - <(gcz ${row#* } -B"${row%% *}" <<<line)
    done
    run -1 cmp <(gcz -9 <<<line) <(gcz -9 -B16M <<<line) # the header has the size
}

@test "every level is taken, and -19 is not -1 -9" {
    for level in -{1..19} --fast --best; do
        gcz -c "$level" text | gcz -d | cmp - text
    done
    for pair in '19 -19c' '19 -c19' '10 -k10' '9 -1 -9' '9 -1c9' '9 --best' '1 -19 --fast'; do
        # shellcheck disable=SC2086 # a spelling may be two arguments
        gcz ${pair#* } --analyze text | grep -qE -- "gcz -${pair%% *}( |$)"
    done
    for level in -20 -0 -01 -k100 -22c -c119; do
        fails_with "$level: no such level; use -1 to -19" gcz text "$level"
    done
    folder_holds text
}

@test "ungcz is gcz -d, and gczcat is gcz -dc" {
    ln -s "$GCZ" ../ungcz
    ln -s "$GCZ" ../gczcat
    gcz text -o copy.gcz
    ../gczcat copy.gcz | cmp - text
    folder_holds copy.gcz text
    ../ungcz copy.gcz
    cmp copy text
    ../ungcz -z <copy | ../ungcz | cmp - text
}

@test "encoder options are ignored with -d" {
    gcz -c text | gcz -9 --codec=snappy --type=u32 --delta=on --columns=3 -B1M -d | cmp - text
}

@test "a wrong value lists the right ones" {
    fails_with "--codec: 'zip' is not one of auto, snappy*" gcz --codec=zip text
    fails_with "--codec: 'stored' is not one of *" gcz --codec=stored text
    fails_with "--type: 'u24' is not one of u8, i8, *, bf16, f32, f64, u16be, *, f64be" gcz --type=u24 text
    fails_with "--type: 'u8be' is not one of *" gcz --type=u8be text
    fails_with "--delta: 'yes' is not one of auto, on, off" gcz --delta=yes text
    for device in tpu gpu: gpu:-1 gpu:1x gpu:4294967296 ''; do
        fails_with "--device: '$device' is not one of auto, cpu, gpu, gpu:N" gcz --device="$device" text
    done
    for count in -1 1025 2K ' 2' ''; do
        fails_with "-T: '$count' is not a number from 0 to 1024" gcz -T "$count" text
    done
    for size in 65535 33M 1X 1Mi 65536iB 1MBB 17592186044417M 99999999999999999999; do
        fails_with "-B: '$size' is not a size from 64 KiB to 32 MiB" gcz -B "$size" text
    done
    for options in -9 '-19 --codec=snappy' --analyze; do
        # shellcheck disable=SC2086 # several options in one word
        fails_with '-B: more than 16 MiB needs *' gcz -B17M $options text
    done
    for count in 0 1025 two; do
        fails_with "--columns: '$count' is not a number from 1 to 1024" gcz --columns="$count" text
    done
    for count in 0 1048577 wide; do
        fails_with "--row-length: '$count' is not a number from 1 to 1048576" gcz --row-length="$count" text
    done
    fails_with '--columns: a record has at most 1024 bytes*' gcz --columns=257 --type=f32 text
    fails_with "-B: '1.5M' is not a whole number*" gcz -B 1.5M text
    fails_with "--memory: '0' is not a size*" gcz --memory=0 text
    folder_holds text
}

@test "bad usage is one line and exit status 1" {
    fails_with '-x: unknown option*' gcz -kx text
    fails_with '--nonsense: unknown*' gcz --nonsense text
    fails_with '--fast=3: takes no value*' gcz --fast=3 text
    fails_with '-o: needs a value*' gcz text -o
    fails_with '-o: the name is empty' gcz text -o ''
    fails_with '--json: needs a report*' gcz --json text
    folder_holds text
}

@test "sizes take a unit in any spelling" {
    gcz -B 1048576 -o expected text
    for size in 1M 1m 1MB 1mb 1MiB 1mib 1024K 1048576B; do
        gcz -cB "$size" text | cmp - expected
    done
    gcz -cB1M --memory=1t text | cmp - expected
}

@test "options that a report would have to ignore are refused" {
    echo the >list
    gcz text -o archive.gcz
    for mode in -l --analyze --count-words=list -b --list-devices; do
        fails_with '-o: a report goes to standard output*' gcz "$mode" -o report text
    done
    fails_with '--count-words: reads archives by itself*' gcz --count-words=list -d archive.gcz
    [[ ! -e archive && ! -e report ]]
    gcz -d --count-words=list archive.gcz
    gcz -dc --type=f64 --columns=1024 archive.gcz | cmp - text
}

@test "the last of -c and -o counts, and -o - is -c" {
    gcz -c -o named text
    gcz -o unused -c text | cmp - named
    gcz -o - text | cmp - named
    folder_holds named text
}

@test "GCZ_DEVICE is the default that --device overrides" {
    GCZ_DEVICE=wrong fails_with "GCZ_DEVICE: 'wrong' is not one of*" gcz text
    GCZ_DEVICE=gpu:999 fails_with '*--device=cpu' gcz text
    GCZ_DEVICE=gpu:999 gcz --device=cpu text
    GCZ_DEVICE='' gcz -t text.gcz
}

@test "too small a --memory names a cap that is enough" {
    fails_with 'needs at least * MiB of memory; raise --memory' gcz --memory=1K text
    folder_holds text
    gcz --memory="${stderr//[^0-9]/}M" text
    gcz -dc text.gcz | cmp - text
}

@test "success is silent, -v reports, and -qq hides errors" {
    same "$(gcz text 2>&1)" ''
    matches "$(gcz -fv text 2>&1)" $'gcz: text: *KiB -> *, ratio *, in text.gcz\ngcz: gpu:0: not used: *'
    same "$(gcz -tv --device=cpu text.gcz 2>&1)" 'gcz: text.gcz: intact'
    fails_with 'missing: *' gcz -q missing
    run -1 gcz -qq missing
    same "$output" ''
}

@test "messages escape control characters and stray bytes, and keep UTF-8" {
    run -1 gcz $'a\nb\e[0m\xc2\x9b\xff é'
    same "$output" 'gcz: a\nb\x1b[0m\xc2\x9b\xff é: No such file or directory'
    fails_with '--codec: *' gcz --codec=$'a\nb'
}
