#!/usr/bin/env bats
# Holds gcz against the reference decoder, which follows man/gcz.5 alone.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

reference() {
    "${GCZ%/*}/gcz-reference"
}

@test "the reference decodes what each codec and level writes" {
    { cat text && noise $((2 * BLOCK)) && log_lines 1 100; } >plain
    for options in --codec={auto,snappy} '--codec=lzss -'{1..9}; do
        # shellcheck disable=SC2086 # two options in one word
        gcz -B64K $options <plain >plain.gcz
        reference <plain.gcz | cmp - plain
    done
}

@test "the reference decodes joined frames, with an empty one and zeros among them" {
    {
        gcz --codec=snappy <text
        gcz </dev/null
        head -c 5 /dev/zero
        gcz --codec=lzss -B64K <text
        head -c 100 /dev/zero
    } >joined.gcz
    reference <joined.gcz | cmp - <(cat text text)
}

@test "parts have the source offset and content kind of gcz.5, and the reference decodes them" {
    gcz --range=0:1000 text -o first.gcz
    gcz --range=1000: text -o last.gcz
    gcz text
    fields() { { od -An -j12 -N8 -tu8 "$1" && tail -c 25 "$1" | od -An -N1 -tu1; } | xargs; }
    same "$(fields text.gcz), $(fields first.gcz), $(fields last.gcz)" '0 0, 0 1, 1000 2'
    cat first.gcz last.gcz | reference | cmp - text
    verdict_on unknown-content 1 'corrupt: *content kind*'
    fails_with 'bad.gcz: corrupt*' gcz -t bad.gcz
}

@test "the example in gcz.5 is what gcz writes, and both decode it" {
    sed -n '/^\.SH EXAMPLES/,/^\.EE/p' "$BATS_TEST_DIRNAME/../man/gcz.5" | grep -E '^[0-9a-f ]+$' |
        tr -d ' \n' | tr a-f A-F | basenc --base16 -d >example.gcz
    same "$(reference <example.gcz)" abc
    same "$(gcz -d <example.gcz)" abc
    printf abc | gcz -B8M | cmp - example.gcz
}

# verdict_on HOW STATUS GLOB: the reference says that of an archive with that damage.
verdict_on() {
    gcz -B64K <text >bad.gcz
    damage "$1" bad.gcz 3
    run "-$2" --separate-stderr into out reference <bad.gcz
    # shellcheck disable=SC2154 # bats sets it
    matches "$stderr" "gcz-reference: $3"
}

@test "the reference calls damage corrupt, and writes only the blocks before it" {
    for how in flip-payload fill-payload wrong-checksum flip-record drop repeat swap; do
        verdict_on "$how" 1 'corrupt: *'
        head -c $((2 * BLOCK)) text | cmp - out
    done
    verdict_on flip-header 1 "corrupt: a header's CRC is wrong"
}

@test "the reference calls a reserved version or codec newer" {
    verdict_on future-version 2 'newer: a reserved version'
    verdict_on future-codec 2 'newer: a reserved codec'
}

@test "the reference refuses no bytes, a cut archive and trailing garbage" {
    gcz <text >good.gcz
    run -1 into out reference </dev/null
    run -1 into out reference < <(head -c -1 good.gcz)
    run -1 into out reference < <(cat good.gcz text)
}
