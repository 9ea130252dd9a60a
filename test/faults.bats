#!/usr/bin/env bats
# Tests that no failed call and no SIGKILL loses data, or leaves part of a file under its name.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

setup_file() {
    need_faults
    build_preload nth_call
}

# survives "KIND:HOW..." OPTION...: see trials.py. $FILE_SYSTEM names faults of faults.c.
survives() {
    with_faults "${FILE_SYSTEM:-none}" python3 "$HELPERS/trials.py" \
        "$BATS_FILE_TMPDIR/nth_call.so" "$1" "$GCZ" --device=cpu -1 -T2 "${@:2}"
}

# round_trip_survives "KIND:HOW..." FORMAT OPTION...: from `text` and back to it, with --rm.
round_trip_survives() {
    cp text ../original
    survives "$1" --rm --format="$2" "${@:3}" text -o packed
    survives "$1" --rm --format="$2" "${@:3}" -d packed -o text
    cmp text ../original
    folder_holds text
}

# Two batches, so that a fault in one meets work on the other. The zeros become a hole.
make_text_long() {
    truncate -s 4352K text
}

@test "short and interrupted reads and writes change nothing, in files and in pipes" {
    for format in gcz gzip sz snappy-{raw,hadoop,java}; do
        round_trip_survives 'read:stutter write:stutter' "$format"
        gcz --format="$format" <text >../piped
        survives 'read:stutter write:stutter' --format="$format" - <text
        survives 'read:stutter write:stutter' --format="$format" -d - <../piped
    done
}

@test "EIO in each read and ENOSPC in each write lose nothing" {
    round_trip_survives 'read:once write:once' gzip
    round_trip_survives 'read:once write:once' snappy-raw
    make_text_long
    round_trip_survives 'read:once write:once' gcz -B1M
}

@test "a pipe that fails midway is never taken for one that has ended" {
    for format in gcz gzip snappy-raw; do
        gcz --format="$format" <text >../piped
        survives read:once --format="$format" - -o packed <text
        survives read:once --format="$format" -d - -o back <../piped
        cmp back text
        rm packed back
    done
}

@test "each failed open, fsync, close, link, rename and unlink loses nothing" {
    truncate -s 384K text
    for FILE_SYSTEM in none no-tmpfile 'no-tmpfile no-rename-flags'; do
        round_trip_survives 'file:once unlink:once' gcz
    done
    FILE_SYSTEM=none round_trip_survives 'file:once unlink:once' gzip
}

@test "a file that is being replaced is the old or the new after any failure" {
    for FILE_SYSTEM in none no-tmpfile; do
        log_lines 1 5000 >text
        echo precious >text.gcz
        survives 'file:once file:kill write:once write:kill unlink:kill' -f --rm text
        gcz -dc text.gcz | cmp - <(log_lines 1 5000)
    done
}

@test "each failed allocation and thread start loses nothing, nor do all from then on" {
    round_trip_survives 'memory:once memory:always thread:once' gzip
    round_trip_survives memory:once snappy-raw
    make_text_long
    round_trip_survives 'memory:once memory:always thread:once thread:always' gcz -B1M
}

@test "with far repeats, each failed read, allocation and thread start loses nothing" {
    noise 20000 >../old
    cat ../old <(head -c 70000 text) ../old <(head -c 30000 text) >versions
    mv versions text
    round_trip_survives 'read:once read:stutter memory:once thread:once' gcz -B64K --long=1M --patch-from=../old
    round_trip_survives 'memory:once' zstd -B64K --long=1M
}

# Not with -r: glibc's fts_open() crashes when one of its own allocations fails.
@test "each failed allocation is an error or harmless in the other modes too" {
    not_sanitized "its own malloc() comes before a preloaded one"
    mkdir ../folder
    gcz text -o ../folder/own.gcz
    gzip <text >../folder/ordinary.gz
    echo cache >../list
    survives memory:once -t ../folder/*
    survives memory:once -lv ../folder/*
    survives memory:once --count-words=../list ../folder/*
    survives memory:once --format=snappy-raw - <text
}

@test "SIGKILL at each step of --rm loses nothing" {
    for FILE_SYSTEM in none no-tmpfile; do
        round_trip_survives 'write:kill file:kill unlink:kill' gcz
    done
}

@test "SIGKILL at a hundred random moments of --rm loses nothing, in gcz's format and in gzip's" {
    make_text_long
    for FILE_SYSTEM in none no-tmpfile; do
        round_trip_survives 25:sigkill gcz -B1M
        round_trip_survives 25:sigkill gzip
    done
}
