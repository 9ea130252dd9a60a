#!/usr/bin/env bats
# --long: repeats from beyond a block, and everything that reads such archives.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=helpers/far.bash
source "$HELPERS/far.bash"

# `plain` is four blocks of noise, `text`, and a new version of the noise.
setup() {
    enter_work_folder
    noise $((4 * BLOCK)) >first
    { cat first text && edited first 3000; } >plain
}

@test "--long finds a far repeat with every codec, and restoring needs no option" {
    for options in --codec={auto,snappy,lzss,fl,pafl} -1 -12 '--type=u32 --columns=3'; do
        read -ra words <<<"$options"
        gcz --long -B64K --verify "${words[@]}" <plain >plain.gcz
        smaller_than plain.gcz $(($(cat first text | gcz -B64K "${words[@]}" | wc -c) + 6000))
        gcz -d <plain.gcz | cmp - plain
        reference_decoder <plain.gcz | cmp - plain
    done
}

@test "the bytes are the same from a file and a pipe, with any threads or memory, and after other files" {
    for options in '--long -B64K' '--long=600000 -B70001' '--long -1'; do
        read -ra words <<<"$options"
        gcz "${words[@]}" -c plain >plain.gcz
        smaller_than plain.gcz $((5 * BLOCK))
        dd if=plain bs=999 status=none | gcz "${words[@]}" -T7 | cmp - plain.gcz
        gcz "${words[@]}" -T1 --memory=120M -c plain | cmp - plain.gcz
        cat plain.gcz plain.gcz plain.gcz | cmp - <(piped plain gcz "${words[@]}" -c plain - plain)
    done
}

@test "a repeat is found up to the window, and no further" {
    cat first first >twice
    gcz --long=18 -B64K -c twice >near.gcz
    smaller_than near.gcz $((4 * BLOCK + 2000))
    gcz --long=$((4 * BLOCK - 1)) -B64K -c twice >far.gcz
    (($(wc -c <far.gcz) > 8 * BLOCK))
    cat near.gcz far.gcz | gcz -d | cmp - <(cat twice twice)
}

@test "a repeat within a block is found where the codec does not look that far" {
    { cat first && head -c 1500000 /dev/zero && edited first 900; } >sparse
    for level in -1 -4; do
        gcz --long -f "$level" sparse
        smaller_than sparse.gcz $((4 * BLOCK + 5000))
        gcz -dc sparse.gcz | cmp - sparse
    done
}

@test "a pipe that is many windows long gives what the file gives" {
    for _ in {1..12}; do cat plain; done >long
    gcz --long=1M -B64K -T2 -1 long
    smaller_than long.gcz $((6 * BLOCK))
    piped long gcz --long=1M -B64K -T2 -1 | cmp - long.gcz
    gcz -dc long.gcz | cmp - long
}

@test "--long takes a size or a power of two, and -l shows the window" {
    window_of() { gcz "$1" -B64K <plain | gcz -l --json | json 'rows[0]["window_bytes"]'; }
    same "$(window_of --long) $(window_of --long=27) $(window_of --long=3M)" '1073741824 134217728 3145728'
    same "$(window_of --long=36)" $((1 << 36))
    matches "$(gcz --long -B64K <plain | gcz -lv)" '*linked*stored*window of 1 GiB'
    for value in 9 41 1000 2T 1.5G ''; do
        fails_with "--long: '$value' is not a size from 1 KiB to 1 TiB, *" gcz --long="$value" plain
    done
    fails_with '--long: --format=gzip cannot honour it*' gcz --long --format=gzip plain
    fails_with '--long: -b times blocks by themselves*' gcz --long -b plain
}

@test "an input of less than a block with no far repeat gets an ordinary frame" {
    : >empty
    for file in empty text first; do
        gcz --long <"$file" | cmp - <(gcz <"$file")
    done
}

@test "data that repeats within each block does not grow" {
    python3 -c 'import random
draw = random.Random(5)
seats = [str([{"area": 205705990 + draw.randrange(9), "blocks": []} for _ in range(draw.randrange(1, 9))]) for _ in range(40)]
for i in range(9000):
    print({"id": 138586341 + i, "seats": draw.choice(seats), "venue": "PLEYEL"})' >events
    for level in -1 -6; do
        gcz --long -B1M -f "$level" events
        smaller_than events.gcz $(($(gcz -B1M "$level" <events | wc -c) * 101 / 100))
    done
}

@test "copies leave the records of a table whole" {
    python3 -c 'import random, struct, sys
draw = random.Random(4).randrange
rows = [struct.pack("<3I", 7 * i + draw(7), 10**6 + draw(999), draw(4)) for i in range(40000)]
sys.stdout.buffer.write(b"".join(rows[:20000] + rows[20000:30001] + rows[3:9000] + rows[30001:]))' >table
    gcz --long -B200000 --type=u32 --columns=3 table
    # The repeat is 18% of the table.
    smaller_than table.gcz $(($(gcz -B200000 --type=u32 --columns=3 <table | wc -c) * 85 / 100))
    gcz -dc table.gcz | cmp - table
}

@test "--range gives any part, among other frames too, and compresses any part" {
    gcz --long -B64K plain
    cat plain.gcz <(gcz <text) plain.gcz >joined.gcz
    cat plain text plain >joined
    for range in 0:10 70000:1 600000:100000 800000:400000 1800000:1M 5M:1; do
        gcz --range="$range" <joined | gcz -d >expected 2>/dev/null
        gcz -dc --range="$range" joined.gcz | cmp - expected
        piped joined.gcz gcz -d --range="$range" | cmp - expected
    done
    gcz --long -B64K --range=1001: -c plain >part.gcz
    smaller_than part.gcz $((5 * BLOCK))
    gcz -qd <part.gcz | cmp - <(tail -c +1002 plain)
}

@test "-t, --rm, --count-words and --analyze see the whole content" {
    cat text first text text >words
    printf 'request\ncache\n000000007\n' >list
    gcz --count-words=list words >counts
    gcz --analyze --json <words >analysis
    gcz --long -B64K --rm words
    [[ ! -e words ]]
    gcz -t words.gcz
    gcz --count-words=list words.gcz | cmp - counts
    gcz --analyze --json <words.gcz | cmp - analysis
}

@test "a file is read back, so a window that does not fit is refused only for a pipe" {
    { cat first && head -c 40M /dev/zero && cat first; } >wide
    gcz --long=64M -B1M -1 --memory=30M wide
    smaller_than wide.gcz $((6 * BLOCK))
    gcz -d --memory=30M wide.gcz -o named
    cmp named wide
    { echo first line && gcz -dc --memory=30M wide.gcz; } >inherited
    tail -n +2 inherited | cmp - wide
    refusal='a window of 64 MiB needs at least * MiB of memory here; '
    # shellcheck disable=SC2154 # bats sets it
    stated_need() { [[ $stderr =~ at\ least\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}M"; }
    through_pipe() { "$@" | cat >out; }
    fails_with "wide.gcz: ${refusal}restore all of it to a file*; raise --memory" \
        through_pipe gcz -dc --memory=30M wide.gcz
    [[ ! -s out ]]
    needed=$(stated_need)
    gcz -dc --memory="$needed" wide.gcz | cmp - wide
    fails_with "(stdin): ${refusal}lower --long*" into out piped wide gcz --long=64M -B1M --memory=30M
    [[ ! -s out ]]
    needed=$(stated_need)
    piped wide gcz --long=64M -B1M -1 --memory="$needed" | cmp - wide.gcz
}

@test "bytes that are rewritten after they were read are not copied from" {
    edited first 3000 >second
    { cat first && noise 9000000 | tr 0-9 1-90 && cat second; } | tee original >changing
    # The full pipe holds gcz up long before it reaches the second version.
    gcz -c --long -B64K -T1 -1 changing |
        { head -c 1 && dd if=second of=changing conv=notrunc status=none && cat; } >out.gcz
    gcz -dc out.gcz | cmp - original
}

@test "a small archive with a huge window takes only what it produces" {
    linked $((1 << 40)) - 'abc,3:500:3' 'x,1:100:400' >huge.gcz
    same "$(gcz -dc --memory=30M huge.gcz | wc -c)" 604
    piped huge.gcz gcz -d --memory=30M -o restored
    reference_decoder <huge.gcz | cmp - restored
    fails_with '(stdin): a window of 1 TiB needs*' piped huge.gcz gcz -t
}

@test "a copy from before the start, the future or beyond the window is corrupt" {
    linked 100 - 'abcd,4:200:4' 'x,1:99:100' >good.gcz
    gcz -dc good.gcz | cmp - <(reference_decoder <good.gcz)
    for copy in 1:99:206 1:99:0 1:99:-1 1:99:101 1:99:$((1 << 61)) 2:99:100; do
        linked 100 - 'abcd,4:200:4' "x,$copy" >bad.gcz
        fails_with 'bad.gcz: corrupt at block 2, *' into out gcz -dc bad.gcz
        same "$(wc -c <out)" 204
        run -1 into out reference_decoder <bad.gcz
    done
    linked $(((1 << 40) + 1)) - 'abcd,4:200:4' >bad.gcz
    fails_with 'bad.gcz: corrupt at block 1, *' gcz -t bad.gcz
    fails_with 'bad.gcz: corrupt at block 1, *' gcz -l bad.gcz
}

@test "a copy does not reach into the frame before" {
    { linked 1000 - 'abcd,4:200:4' && linked 1000 - 'x,1:99:100'; } >bad.gcz
    fails_with 'bad.gcz: corrupt at block 2, *' gcz -t bad.gcz
}

@test "--range decodes each block of a chain of copies once" {
    linked 4096 - 'abcd,4:1020:4' ',0:512:1024,0:512:512*2000' >chain.gcz
    gcz -d --range=2048000:8 --stats --json <chain.gcz 2>stats >out
    same "$(<out)" abcdabcd
    (($(json 'rows[0]["bytes_in"]' <stats) <= $(wc -c <chain.gcz)))
}

@test "damage stops the output before its block" {
    gcz --long -B64K plain
    for how in flip-payload fill-payload wrong-checksum flip-record drop repeat swap huge-counts; do
        cp plain.gcz bad.gcz
        damage "$how" bad.gcz 11
        fails_with 'bad.gcz: corrupt at block 11, *' into out gcz -dc bad.gcz
        head -c $((10 * BLOCK)) plain | cmp - out
        run -1 into out reference_decoder <bad.gcz
    done
    damage future-codec plain.gcz 11
    fails_with 'plain.gcz: needs a newer gcz*' gcz -t plain.gcz
    run -2 into out reference_decoder <plain.gcz
}

# edit_parts ARCHIVE STATEMENTS: they may change the `parts` that damage.py splits it into.
edit_parts() {
    PYTHONPATH=$HELPERS python3 -B -c "from damage import *
parts = split(Path('$1').read_bytes())
$2
sys.stdout.buffer.write(b''.join(parts))"
}

@test "an inner block with a reserved codec needs a newer gcz, unless its header is damaged" {
    linked 100 - 'abcd,4:200:4' 'x,1:99:100' >good.gcz
    change='parts[2][RECORD_SIZE + 42] = 200'
    edit_parts good.gcz "$change" >bad.gcz
    fails_with 'bad.gcz: corrupt at block 2, *' gcz -t bad.gcz
    run -1 into out reference_decoder <bad.gcz
    edit_parts good.gcz "$change
payload = parts[2][RECORD_SIZE:]
reseal(payload, 46 + 13)
parts[2][RECORD_SIZE:] = payload" >newer.gcz
    fails_with 'newer.gcz: needs a newer gcz*' gcz -t newer.gcz
    fails_with 'newer.gcz: needs a newer gcz*' into out gcz -dc --recover newer.gcz
    run -2 into out reference_decoder <newer.gcz
}

@test "copies reach across a skippable record" {
    linked 100 - 'abcd,4:200:4' 'x,1:99:100' >good.gcz
    edit_parts good.gcz 'record = parts[2].copy()
record[KIND_AT] = SKIPPABLE
record[PLAIN_SIZE_AT:PACKED_SIZE_AT] = bytes(4)
reseal(record, RECORD_SIZE)
parts.insert(2, record)' >longer.gcz
    gcz -dc good.gcz >expected
    gcz -dc longer.gcz | cmp - expected
    piped longer.gcz gcz -d | cmp - expected
    reference_decoder <longer.gcz | cmp - expected
}

@test "--recover lists all that was copied from lost bytes, and nothing else" {
    { cat plain && edited plain 5000; } >chained
    gcz --long -B64K chained
    for how in flip-payload fill-payload wrong-checksum flip-record drop; do
        for number in 1 2; do
            cp chained.gcz bad.gcz
            damage "$how" bad.gcz "$number"
            run -1 --separate-stderr gcz -df --recover bad.gcz
            lost=$(differs_only_where_lost bad chained <<<"$stderr")
            ((lost > 4 * BLOCK - 3000 && lost <= 4 * BLOCK + 100))
        done
    done
    run -1 --separate-stderr gcz -d --recover --range=600000:50000 bad.gcz -o part
    cmp part <(tail -c +600001 bad | head -c 50000)
    matches "${stderr_lines[0]}" '*lost * bytes at offset 6?????;*'
    gcz -d --recover --range=300000:50000 bad.gcz -o intact
}

@test "--recover follows losses through a file that is read back, and after a lost start" {
    { cat first && head -c 20M /dev/zero && cat first; } >wide
    gcz --long -B64K -1 wide
    dd if=/dev/zero of=wide.gcz bs=100 count=1 conv=notrunc status=none
    run -1 --separate-stderr gcz -d --recover --memory=80M wide.gcz -o out
    same "$(differs_only_where_lost out wide <<<"$stderr")" $((2 * BLOCK))
}

@test "--recover never fills a copy from another frame" {
    tac plain >other
    gcz --long -B64K plain other
    # The damage joins the first two blocks of the one to the last ones of the other.
    third() { gcz -lv --json "$1" | json 'rows[2]["offset"]'; }
    { head -c "$(third plain.gcz)" plain.gcz && tail -c +$(($(third other.gcz) + 2)) other.gcz; } >bad.gcz
    run -1 --separate-stderr gcz -d --recover bad.gcz
    { head -c $((2 * BLOCK)) plain && tail -c +$((2 * BLOCK + 1)) other; } >expected
    (($(differs_only_where_lost bad expected <<<"$stderr") > 2 * BLOCK))
}

@test "with --format=zstd, far repeats are matches that zstd reads" {
    need zstd
    for level in 1 6 10 16; do
        gcz --format=zstd --long -B64K "-$level" --verify -c plain >plain.zst
        smaller_than plain.zst $((4 * BLOCK + 16000))
        zstd -dc plain.zst | cmp - plain
        gcz -dc plain.zst | cmp - plain
    done
    piped plain gcz --format=zstd --long -B64K >piped.zst
    matches "$(zstd -lv piped.zst)" '*Window Size: 128*'
    zstd -dc piped.zst | cmp - plain
    gcz --format=zstd --long -1 -c plain first plain | zstd -d | cmp - <(cat plain first plain)
    fails_with '--long: --seekable frames are independent*' gcz --format=zstd --seekable --long plain
    fails_with '--long: --format=zstd takes a window of at most 2 GiB' gcz --format=zstd --long=32 plain
}

@test "the mock GPU gives the same archive, and its blocks are restored, tested and counted" {
    need_beside gcz-mock-gpu
    mock() { "${GCZ%/*}/gcz-mock-gpu" --device=gpu "$@"; }
    cat text >>plain
    mock --long -B128K plain
    gcz --long -B128K <plain | cmp - plain.gcz
    mock -dc plain.gcz | cmp - plain
    mock -t plain.gcz
    echo cache >list
    same "$(mock --count-words=list plain.gcz)" 'cache: 10000'
}

@test "both devices write the same bytes, and read what the other wrote" {
    has_gpu || skip 'there is no usable GPU'
    noise 3000000 >big
    { log_lines 1 90000 && cat big && edited big 900 && log_lines 40000 150000; } >plain
    for options in -1 -6 '-12 -B2M' '--codec=pafl' '--format=zstd -'{1,6,'16 -B2M'}; do
        read -ra words <<<"$options"
        gcz --long --device=gpu --verify "${words[@]}" <plain >packed
        gcz --long --device=cpu "${words[@]}" <plain | cmp - packed
        gcz -d --device=gpu <packed | cmp - plain
    done
    gcz --long plain
    gcz -t --device=gpu plain.gcz
    echo cache >list
    gcz --count-words=list --device=gpu plain.gcz | cmp - <(gcz --count-words=list plain)
}
