#!/usr/bin/env bats
# Tests the progress meter.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

shows() {
    grep -qsF "$1" ../screen
}

# Feeds gcz a pipe that stays open until the meter shows.
until_meter_shows() {
    cat text
    eventually shows MB/s
}

# on_terminal OPTIONS: runs gcz on ../feed, and keeps what the terminal shows in ../screen.
on_terminal() {
    script -qefc "${GCZ@Q} $1 <../feed" /dev/null </dev/null >../screen
}

@test "--progress shows the share done, the rate and the time left, and leaves a last reading" {
    truncate -s 20M zeros
    noise 20000000 >random
    # The reader takes the small first archive, and then holds gcz back.
    gcz -c --codec=snappy --progress zeros random 2>../screen |
        { head -c 2M && eventually shows left && cat; } >out.gcz
    tr '\r' '\n' <../screen >lines
    grep -qE '^[0-9.]+ MiB of 39.1 MiB \([0-9]+%\), [0-9.]+ MB/s, [0-9]+:[0-5][0-9] left' lines
    matches "$(tail -n 1 lines)" '39.1 MiB in * s, * MB/s'
    gcz -dc out.gcz | cmp - <(cat zeros random)
}

@test "a message wipes the meter, and has its line to itself" {
    run -1 into out bash -c '"$@" 2>../screen' - "$GCZ" -c --progress - missing < <(until_meter_shows)
    matches "$(<../screen)" $'\r*MB/s\r* \rgcz: missing: No such file or directory\n*'
}

@test "there is no meter off a terminal, or after --no-progress" {
    same "$(gcz text 2>&1)" ''
    same "$(gcz -f --progress --no-progress text 2>&1)" ''
}

@test "on a terminal the meter comes by itself and is wiped, but not with -q or --no-progress" {
    need script
    mkfifo ../feed
    # These start first and end last, so they have had as long as the one with the meter.
    for option in -q --no-progress; do
        mkfifo "feed$option"
        script -qefc "${GCZ@Q} $option -o out$option <feed$option" /dev/null \
            </dev/null >"screen$option" 3>&- &
        others+=($!)
    done
    exec {quiet}>feed-q {off}>feed--no-progress
    until_meter_shows >../feed 3>&- &
    on_terminal '-o out.gcz'
    exec {quiet}>&- {off}>&-
    wait "${others[@]}"
    matches "$(<../screen)" $'\r*MB/s\r* \r'
    same "$(cat screen-q screen--no-progress)" ''
    gcz -dc out.gcz | cmp - text
}
