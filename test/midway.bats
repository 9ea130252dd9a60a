#!/usr/bin/env bats
# Tests what happens to a gcz that is midway: signals, and files that change under it.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

# start_writing FAULTS OPTION...: leaves gcz, as $pid, with part of out.gcz written and waiting
# for more input on $feed.
start_writing() {
    need_faults
    mkfifo ../feed
    FAULTS=$1 LD_PRELOAD=$BATS_FILE_TMPDIR/faults.so env --default-signal "${launcher[@]}" \
        "$GCZ" "${@:2}" -o out.gcz <../feed >/dev/null 2>../errors 3>&- &
    pid=$!
    exec {feed}>../feed
    rm ../feed
    head -c 40M /dev/zero >&"$feed"
    eventually has_written
}

unfinished_output() {
    find "/proc/$pid/fd" -lname "$(pwd -P)/*"
}

has_written() {
    [[ -s $(unfinished_output) ]]
}

# ends_with STATUS: once its input ends.
ends_with() {
    local code=0
    exec {feed}>&-
    wait "$pid" || code=$?
    same "$code" "$1"
}

@test "the output is private and has no name until it is complete" {
    for faults in none no-tmpfile; do
        start_writing "$faults"
        same "$(stat -Lc %a "$(unfinished_output)")" 600
        [[ ! -e out.gcz ]]
        ends_with 0
        folder_holds out.gcz text
        rm out.gcz
    done
}

@test "SIGKILL leaves nothing under the final name" {
    for faults in none no-tmpfile; do
        start_writing "$faults"
        kill -KILL "$pid"
        ends_with 137
        [[ ! -e out.gcz ]]
    done
}

@test "SIGKILL leaves the file that was to be replaced" {
    echo precious >out.gcz
    start_writing none -f
    kill -KILL "$pid"
    ends_with 137
    same "$(<out.gcz)" precious
}

@test "SIGINT, SIGTERM and SIGHUP clean up, then end gcz" {
    for faults in none no-tmpfile; do
        for signal in INT TERM HUP; do
            start_writing "$faults"
            kill -s "$signal" "$pid"
            ends_with $((128 + $(kill -l "$signal")))
            folder_holds text
            cmp ../errors /dev/null
        done
    done
}

@test "gcz dies by the signal, which a shell cannot tell from an exit status" {
    python3 - "$GCZ" <<'PYTHON'
import signal, subprocess, sys
gcz = subprocess.Popen([sys.argv[1], "-o", "out.gcz"], stdin=subprocess.PIPE)
gcz.stdin.write(bytes(4 << 20))
gcz.terminate()
assert gcz.wait() == -signal.SIGTERM
PYTHON
}

@test "a signal that was ignored stays ignored" {
    launcher=(nohup)
    start_writing none
    kill -HUP "$pid"
    ends_with 0
    gcz -t out.gcz
}

@test "an output that appears meanwhile is not replaced" {
    for faults in none no-tmpfile 'no-tmpfile no-rename-flags'{,' no-links'}; do
        start_writing "$faults"
        echo precious >out.gcz
        ends_with 1
        matches "$(<../errors)" 'gcz: out.gcz: already exists*'
        same "$(<out.gcz)" precious
        folder_holds out.gcz text
        rm out.gcz
    done
}

# resize_midway SIZE: the pipe holds gcz back while its source changes.
resize_midway() {
    gcz -c -T1 -B1M changing | { head -c 1 && truncate -s "$1" changing && cat; } >out.gcz
}

@test "a source that grows gives a valid archive, a warning and exit status 1" {
    noise 40000000 >changing
    fails_with 'changing: grew while it was read*' resize_midway +1M
    gcz -d out.gcz
    (($(stat -c %s out) >= 40000000))
    cmp -n "$(stat -c %s out)" out changing
}

@test "a source that shrinks gives a valid archive, a warning and exit status 1" {
    noise 40000000 | tee original >changing
    fails_with 'changing: shrank while it was read*' resize_midway 1000
    gcz -d out.gcz
    [[ -s out && -s changing ]]
    cmp -n "$(stat -c %s out)" out original
}

@test "a source that shrinks and regains its size does not pass for whole" {
    need_faults
    noise 5000000 >long
    sleep 0.02 # for the clock of file times to move on
    for options in text long '--range=1M:1M long'; do
        # shellcheck disable=SC2086 # several words
        fails_with '*: shrank while it was read*' with_faults overwritten gcz -fo out.gcz $options
        gcz -tq out.gcz
    done
}

# The pipe holds gcz back, so that the batches that it reads later have another history. Only the
# CPU is held back so soon: for a GPU, gcz reads hundreds of megabytes ahead.
rewrite_midway() {
    gcz -c -T1 -1 --device=cpu --format=gzip --no-seekable changing |
        { head -c 1 && dd if=/dev/zero of=changing bs=1M count=28 conv=notrunc status=none && cat; } >out.gz
}

@test "a source that is rewritten gives a valid stream of its first bytes, and exit status 1" {
    noise 28000000 | tee original >changing
    truncate -s 28M original changing
    fails_with 'changing: changed while it was read; *' rewrite_midway
    gzip -d out.gz
    [[ -s out ]]
    cmp -n 4000000 out original
    (($(stat -c %s out) < 28 << 20))
}

# keeps_start_of_zeroed PROGRAM: in whichever order the batches are read, all but the first find
# zeros. So the second has a history that the first did not end with.
keeps_start_of_zeroed() {
    need_faults
    log_lines 1 150000 >changing
    GCZ=$1 fails_with 'changing: changed while it was read; the archive holds only its first 4 MiB' \
        with_faults zeroed gcz -1 --device=gpu --format=gzip --no-seekable --rm changing
    gzip -dc changing.gz | cmp - <(head -c 4M changing)
    folder_holds changing changing.gz text
}

@test "a GPU that reads ahead also keeps only what precedes a rewrite" {
    has_gpu || skip "no usable GPU"
    keeps_start_of_zeroed "$GCZ"
}

@test "the mock GPU also keeps only what precedes a rewrite" {
    need_beside gcz-mock-gpu
    keeps_start_of_zeroed "${GCZ%/*}/gcz-mock-gpu"
}
