#!/usr/bin/env bats
# Tests gczgrep, gczless and the magic file.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

PACKAGING=$BATS_TEST_DIRNAME/../packaging
# shellcheck disable=SC2016 # these must stay text
AWKWARD_NAMES=('two words' '$(touch made)' '`touch made`;|&' "it's \"so\"" 'a\1&*' -e '%s')

# The wrappers use the gcz beside them, whatever is on PATH.
setup() {
    enter_work_folder
    mkdir "../b in"
    cp "$PACKAGING"/wrappers/* "../b in"
    ln -s "$GCZ" "../b in/gcz"
    printf 'apple\nbanana\n' | gcz >a.gcz
    printf 'Apple\ncherry\n' | gcz --format=gzip >b.gz
    printf 'pineapple\n' >plain
}

gczgrep() {
    "../b in/gczgrep" "$@"
}

gczless() {
    "../b in/gczless" "$@"
}

@test "gczgrep names the files as grep does, and reads standard input" {
    same "$(gczgrep apple a.gcz)" apple
    same "$(gczgrep -in apple a.gcz b.gz plain)" $'a.gcz:1:apple\nb.gz:1:Apple\nplain:1:pineapple'
    same "$(gczgrep -h apple a.gcz plain)" $'apple\npineapple'
    same "$(gczgrep -H apple a.gcz)" a.gcz:apple
    same "$(gczgrep -c apple a.gcz b.gz)" $'a.gcz:1\nb.gz:0'
    same "$(gczgrep -l apple a.gcz b.gz)" a.gcz
    same "$(gczgrep -L apple a.gcz b.gz)" b.gz
    same "$(gczgrep ban <a.gcz)" banana
    same "$(piped a.gcz gczgrep apple - plain)" $'(standard input):apple\nplain:pineapple'
}

@test "gczgrep takes grep's options in every spelling, also after the files" {
    local options words
    gcz -c text >text.gcz
    printf '000000007\n000000019' >patterns
    while read -r options; do
        read -ra words <<<"$options"
        same "$options: $(gczgrep text.gcz "${words[@]}")" "$options: $(grep "${words[@]}" text)"
    done <<END
-ie 000000007 -e000000019
-nA 1 -B2 --regexp 000000007
-n12 --regexp=000000017
-12n -e 000000017 --max-count 1
-cf patterns
--after-context 1 --group-separator -e --file=patterns
--context=1 --color=never --file patterns
END
    same "$(gczgrep -- -x <<<a-x)" a-x
    same "$(gczgrep -c '' a.gcz)" 2
}

@test "gczgrep applies patterns from a pipe to every file" {
    same "$(gczgrep -hf - -f <(echo cherry) a.gcz b.gz < <(printf ban))" $'banana\ncherry'
    run -1 gczgrep -f /dev/null a.gcz
}

@test "gczgrep exits with 0 for a match, 1 for none, and 2 for bad usage" {
    run -0 gczgrep -q cherry a.gcz b.gz plain
    run -1 gczgrep durian a.gcz b.gz
    run -2 gczgrep apple missing a.gcz
    matches "$output" 'gcz: missing: *a.gcz:apple'
    run -2 gczgrep
    run -2 gczgrep -e
    run -2 gczgrep '\(' a.gcz
    run -2 gczgrep -f missing a.gcz
    run -2 gczgrep -ir apple .
}

@test "for gczgrep, damage is an error, and never a search without a match" {
    gcz -B64K text
    head -c -30 text.gcz >cut.gcz
    { printf X && tail -c +2 text.gcz; } >headless.gcz
    damage flip-payload text.gcz 3
    printf '\3757zXZ\0 and more' >other.xz
    for file in cut.gcz headless.gcz text.gcz other.xz; do
        run -2 gczgrep durian "$file"
        matches "$output" "gcz: $file: *"
    done
    run -2 gczgrep -c request text.gcz
}

@test "gczgrep may stop reading early, whether or not SIGPIPE is ignored" {
    log_lines 1 50000 | gcz -1 >long.gcz
    for how in default ignore; do
        run -0 env --$how-signal=PIPE "../b in/gczgrep" -l request long.gcz
        same "$output" long.gcz
    done
}

@test "gczgrep and gczless take names as text" {
    need less
    for name in "${AWKWARD_NAMES[@]}" $'new\nline'; do
        cp -- a.gcz "$name"
        same "$(gczgrep -H apple -- "$name")" "$name:apple"
    done
    for name in "${AWKWARD_NAMES[@]}"; do
        same "$(gczless -- "$name")" $'apple\nbanana'
    done
    run -1 gczless $'new\nline'
    [[ ! -e made ]]
}

@test "gczless shows archives, plain files, standard input and errors" {
    need less
    gcz </dev/null >empty.gcz
    same "$(gczless a.gcz b.gz empty.gcz plain | xargs)" 'apple banana Apple cherry pineapple'
    same "$(piped a.gcz gczless)" $'apple\nbanana'
    head -c -1 a.gcz >cut.gcz
    matches "$(gczless cut.gcz)" '*gcz: cut.gcz: *'
}

@test "file recognises an archive by the magic file" {
    need file
    same "$(file -bm "$PACKAGING/magic" a.gcz 2>&1)" 'gcz compressed data, version 1'
    same "$(file -bm "$PACKAGING/magic" --mime-type a.gcz plain | xargs)" 'application/x-gcz text/plain'
}
