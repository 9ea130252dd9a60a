# What the tests of the command line share: the program, sample data and assertions.
# shellcheck shell=bash disable=SC2154 # bats sets output, status and stderr

bats_require_minimum_version 1.5.0

HELPERS=$BATS_TEST_DIRNAME/helpers
GCZ=$(realpath "${GCZ:-$BATS_TEST_DIRNAME/../build/gcz}")
export BLOCK=65536 # the least that -B takes

gcz() {
    "$GCZ" "$@"
}

# Each test starts in a folder that holds only `text`, five blocks that compress.
# The folder is a level down because bats keeps files of its own in BATS_TEST_TMPDIR.
enter_work_folder() {
    set -o pipefail
    unset GCZ_DEVICE
    export LC_ALL=C
    umask 022
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    log_lines 1 5000 >text
}

setup() {
    enter_work_folder
}

# log_lines FIRST LAST: 60 bytes a line.
log_lines() {
    seq -f 'request %09.0f was served from the cache with status 200' "$1" "$2"
}

# noise SIZE: bytes that do not compress, the same in every run.
noise() {
    python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(int(sys.argv[1])))' "$1"
}

# word_lines LINES: common words in lines of any length, the same in every run. A document would not do,
# since an edit could change a test's result.
word_lines() {
    python3 -c 'import random, sys
words, draw = open(sys.argv[1]).read().split(), random.Random(1).random
for _ in range(int(sys.argv[2])):
    print(*(words[int(len(words) * draw() ** 3)] for _ in range(3 + int(12 * draw()))))' \
        "$BATS_TEST_DIRNAME/../data/common-words.txt" "$1"
}

# damage HOW ARCHIVE [BLOCK]: edits the archive in place; see damage.py.
damage() {
    python3 "$HELPERS/damage.py" "$@"
}

# json EXPRESSION: evaluates Python over `rows`, the JSON lines of standard input.
json() {
    python3 -c 'import json, sys
rows = [json.loads(line.decode()) for line in sys.stdin.buffer]
print(eval(sys.argv[1]))' "$1"
}

need() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || skip "$tool is not installed"
    done
}

same() {
    [[ $1 == "$2" ]] || {
        printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2
        return 1
    }
}

# matches TEXT GLOB
matches() {
    # shellcheck disable=SC2053
    [[ $1 == $2 ]] || {
        printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2
        return 1
    }
}

says_one_line() {
    local expected_status=$1 cause=$2
    shift 2
    run --separate-stderr "$@"
    matches "$stderr" "gcz: $cause"
    same "${#stderr_lines[@]}" 1
    same "$status" "$expected_status"
}

# fails_with GLOB COMMAND...: exit status 1, and one line on standard error, "gcz: GLOB".
fails_with() {
    says_one_line 1 "$@"
}

# warns_with GLOB COMMAND...: the same, with exit status 0.
warns_with() {
    says_one_line 0 "$@"
}

# folder_holds NAME...: these, in order, and nothing else, hidden files included.
folder_holds() {
    same "$(ls -A)" "$(printf '%s\n' "$@")"
}

# into FILE COMMAND...: keeps bytes out of the variables of `run`.
into() {
    "${@:2}" >"$1"
}

# piped FILE COMMAND...: gives the command a pipe, where `<` would give a seekable file.
piped() {
    "${@:2}" < <(cat "$1")
}

# eventually COMMAND...: waits for another process. The limit only keeps a failure from hanging.
eventually() {
    for _ in {1..3000}; do
        "$@" && return
        sleep 0.01
    done
    return 1
}

# with_faults "FAULT..." COMMAND...: on a file system with those faults; see faults.c.
with_faults() {
    FAULTS=$1 LD_PRELOAD=$BATS_FILE_TMPDIR/faults.so "${@:2}"
}

# logging_calls COMMAND...: starts the file ../calls anew; see faults.c.
logging_calls() {
    : >../calls
    CALL_LOG=../calls with_faults none "$@"
}

has_gpu() {
    gcz --list-devices --json | grep -q '"device":"gpu:0","usable":true'
}

# build_preload NAME: makes NAME.so from NAME.c, once for each test file.
build_preload() {
    need cc
    [[ -e $BATS_FILE_TMPDIR/$1.so ]] ||
        cc -D_GNU_SOURCE -shared -fPIC -o "$BATS_FILE_TMPDIR/$1.so" "$HELPERS/$1.c"
}

need_faults() {
    build_preload faults
}

# not_sanitized REASON: skips the test where gcz is built with a sanitizer.
not_sanitized() {
    [[ -z ${GCZ_SANITIZER:-} ]] || skip "under a sanitizer: $1"
}

# need_beside NAME: a program that `make test` builds in gcz's folder.
need_beside() {
    [[ -x ${GCZ%/*}/$1 ]] || skip "$1 is not built; run make ${GCZ%/*}/$1"
}
