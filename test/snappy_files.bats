#!/usr/bin/env bats
# Tests the four kinds of Snappy file, both ways, against other programs and odd and bad files.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=helpers/formats.bash
source "$BATS_TEST_DIRNAME/helpers/formats.bash"

FORMATS=(sz snappy-raw snappy-hadoop snappy-java)

need_libsnappy() {
    foreign odd-snappy-raw </dev/null &>/dev/null || skip "libsnappy is not installed"
}

# writes_what_libsnappy_reads OPTION...
writes_what_libsnappy_reads() {
    need_libsnappy
    make_mixed
    touch empty
    noise $((BLOCK + 1)) >random
    local format plain
    for format in "${FORMATS[@]}"; do
        for plain in empty random mixed; do
            gcz --format="$format" --verify "$@" -c "$plain" >packed
            foreign "read-$format" <packed | cmp - "$plain"
            reads_as "$plain" packed --format="$format" "$@"
        done
        piped mixed gcz --format="$format" -T3 "$@" | cmp - packed
    done
}

# reads_odd_files OPTION...
reads_odd_files() {
    need_libsnappy
    make_mixed
    head -c 3000000 mixed >long
    local format plain
    for format in "${FORMATS[@]}"; do
        foreign "odd-$format" <text >packed
        reads_as text packed --format="$format" "$@"
        [[ $format == sz ]] && continue
        for plain in text long; do
            foreign "twice-$format" <"$plain" >packed
            cat "$plain" "$plain" >both
            reads_as both packed --format="$format" "$@"
        done
    done
}

# reads_others_files OPTION...
reads_others_files() {
    [[ ${SNAPPY_SAMPLES-} ]] ||
        skip "SNAPPY_SAMPLES does not name a folder of other programs' Snappy files"
    local packed
    for packed in "$SNAPPY_SAMPLES"/*.{sz,snappy,rawsnappy}; do
        gcz -dc "$@" "$packed" |
            cmp - "$(sed -E 's/(\.(32k|64k|hadoop|xerial))?\.[a-z]+$//' <<<"$packed")"
    done
}

@test "libsnappy reads what the CPU writes" { writes_what_libsnappy_reads --device=cpu; }
@test "the CPU reads odd chunks, and copies that reach far back" { reads_odd_files --device=cpu; }
@test "the CPU reads other programs' files" { reads_others_files --device=cpu; }

@test "libsnappy reads what the GPU writes" {
    need_gpu
    writes_what_libsnappy_reads --device=gpu
}

@test "the GPU reads odd chunks, and leaves copies that reach far back to the CPU" {
    need_gpu
    reads_odd_files --device=gpu
}

@test "the GPU reads other programs' files" {
    need_gpu
    reads_others_files --device=gpu
}

@test "each device reads what the other writes, and the GPU finds a bad CRC" {
    need_gpu
    make_mixed
    for format in "${FORMATS[@]}"; do
        for devices in cpu:gpu gpu:cpu; do
            gcz --format="$format" --device="${devices%:*}" -c mixed |
                gcz -d --format="$format" --device="${devices#*:}" | cmp - mixed
        done
    done
    gcz --format=sz <mixed >bad.sz
    same "$(gcz -t --device=gpu --stats --json bad.sz 2>&1 | json 'rows[0]["devices"]')" "['gpu:0']"
    flip bad.sz $(($(block_offset bad.sz 100) + 4))
    refused bad.sz 'corrupt at block 100, *checksum mismatch*' --device=gpu
}

python_snappy() {
    /usr/bin/python3 -c "import snappy, sys; snappy.$1(sys.stdin.buffer, sys.stdout.buffer)"
}

# agrees_with_python_snappy FORMAT FUNCTION_PREFIX
agrees_with_python_snappy() {
    /usr/bin/python3 -c 'import snappy' 2>/dev/null || skip "python-snappy is not installed"
    noise 100000 >>text
    # Version 0.5 cannot compute a CRC under Python 3.10 and later.
    python_snappy "$2_compress" <text >theirs 2>/dev/null ||
        skip "this python-snappy cannot write $1"
    gcz -d --format="$1" <theirs | cmp - text
    gcz --format="$1" -c text | python_snappy "$2_decompress" | cmp - text
}

@test "python-snappy and gcz read each other's .sz" { agrees_with_python_snappy sz stream; }

@test "python-snappy and gcz read each other's Hadoop and raw files" {
    agrees_with_python_snappy snappy-hadoop hadoop_stream
    gcz --format=snappy-raw -c text | /usr/bin/python3 -c \
        'import snappy, sys; sys.stdout.buffer.write(snappy.uncompress(sys.stdin.buffer.read()))' |
        cmp - text
}

@test "suffixes name the formats, which one call may mix" {
    for format in "${FORMATS[@]}" gzip gcz; do
        cp text "$format"
        gcz --format="$format" --rm "$format"
    done
    archives=(gcz.gcz gzip.gz snappy-hadoop.snappy snappy-java.snappy snappy-raw.rawsnappy sz.sz)
    folder_holds "${archives[@]}" text
    same "$(gcz -l --json "${archives[@]}" | json '" ".join(row["format"] for row in rows[:-1])')" \
        "${archives[*]%.*}"
    echo cache >list
    same "$(gcz --count-words=list "${archives[@]}")" 'cache: 30000'
    gcz -d "${archives[@]}"
    for archive in "${archives[@]}"; do cmp "${archive%.*}" text; done
}

@test "where the format is not certain, the message names the flag" {
    for format in snappy-raw snappy-hadoop; do
        gcz --format="$format" <text >unnamed
        refused unnamed "has no magic number, but looks like $format; *--format=$format"
        gcz -dcf unnamed | cmp - unnamed
    done
    gcz --format=snappy-raw <text >raw.snappy
    fails_with 'raw.snappy: *--format=snappy-raw' gcz -d raw.snappy
    echo cache >list
    fails_with 'raw.snappy: *--format=snappy-raw' gcz --count-words=list raw.snappy
    cp text text.snappy
    fails_with 'text.snappy: cannot tell the format*--format=snappy-raw or *' gcz -t text.snappy
    gcz --format=sz <text >framed.snappy
    gcz -dc framed.snappy | cmp - text
    gcz -d --format=snappy-raw raw.snappy
    cmp raw text
}

@test "slow pipes and ranges give the same bytes, and streams join and take padding" {
    for format in "${FORMATS[@]}"; do
        gcz --format="$format" <text >packed
        dd if=text bs=61 status=none | gcz --format="$format" | cmp - packed
        dd if=packed bs=3 status=none | gcz -d --format="$format" | cmp - text
        head -c 140000 text | tail -c 70000 >piece
        gcz -d --format="$format" --range=70000:70000 <packed | cmp - piece
        gcz --format="$format" --range=70000:70000 <text | gcz -d --format="$format" | cmp - piece
        [[ $format == snappy-raw ]] && continue
        { gcz --format="$format" -c text text && head -c 1001 /dev/zero; } >packed
        gcz -d --format="$format" <packed | cmp - <(cat text text)
    done
    fails_with '--format: snappy-raw holds only one input*' gcz --format=snappy-raw -c text text
}

@test "no byte of a chunk with a bad CRC is written" {
    gcz --format=sz <text >bad.sz
    third=$(block_offset bad.sz 3)
    flip bad.sz $((third + 4))
    refused bad.sz "corrupt at block 3, offset $third: checksum mismatch; use another copy*"
    fails_with '*corrupt*' into start gcz -dc bad.sz
    head -c $((2 * BLOCK)) text | cmp - start
}

@test "a reserved chunk, a bad identifier and chunks of impossible sizes are corrupt" {
    gcz --format=sz text
    for fault in '\x02\0\0\0:a chunk of a reserved' '\x7f\1\0\0x:a chunk of a reserved' \
        '\xff\6\0\0sNaPpy:bad header' '\1\3\0\0abc:a length' '\1\4\0\0\0\0\0\0:checksum' \
        '\0\7\0\0abcd\xff\xff\1:a length'; do
        { cat text.sz && printf '%b' "${fault%:*}"; } >bad.sz
        refused bad.sz "corrupt at block 6, offset $(stat -c %s text.sz): ${fault##*:}*"
    done
    need_libsnappy
    foreign oversized-sz <text >bad.sz
    refused bad.sz 'corrupt at block 1, offset 10: a length*'
}

@test "no bytes are an empty stream where the suffix or --format says sz or Hadoop" {
    touch a.sz b.snappy c
    gcz -d a.sz b.snappy
    cat a b | cmp - /dev/null
    reads_as /dev/null c --format=sz
    reads_as /dev/null c --format=snappy-hadoop
    refused c 'is empty*'
    refused c 'is empty*' --format=snappy-raw
    refused c 'is empty*' --format=snappy-java
}

@test "a valid file in another framing is not called corrupt" {
    local raw='\5\20hello'
    for framed in "SNZ\1\20\7$raw\0" "snappy\0\1\0\7abcd$raw" "\xff\6\0sNaPpY\0\13\0abcd$raw" \
        "\xff\6\0snappy\0\13\0abcd$raw" "\0\7\0\0$raw"; do
        # shellcheck disable=SC2059 # it holds octal escapes
        printf "$framed" | tee other.snappy >other
        fails_with 'other.snappy: *written by *snzip; use that tool' gcz -t other.snappy
        for format in snappy-raw snappy-hadoop; do
            refused other "not in $format format: written by *snzip;*" --format="$format"
        done
    done
    gcz --format=snappy-raw <text >raw
    refused raw '*looks like snappy-raw;*' --format=snappy-hadoop
    gcz --format=snappy-hadoop <text >hadoop
    refused hadoop '*looks like snappy-hadoop;*' --format=snappy-raw
}

@test "a cut file is an error" {
    for format in sz snappy-hadoop snappy-java; do
        gcz --format="$format" <text >"whole.$format"
        second=$(gcz -lv --format="$format" "whole.$format" | awk '$2 == 2 { print $3 }')
        for length in 3 $((second + 1)) $((second + 6)) $((second + 99)) -1; do
            head -c "$length" "whole.$format" >bad
            refused bad 'truncated*; copy the file again, or use -d --recover' --format="$format"
        done
    done
    printf '\0\0\0\2\0\0\0\3\1\0a' >bad
    refused bad 'truncated*' --format=snappy-hadoop
    gcz --format=snappy-raw <text | head -c -1 >bad
    refused bad 'corrupt at block 1, offset 0: *' --format=snappy-raw
}

@test "a literal of 2^32 bytes is not taken for an empty one" {
    for stream in '\0\xfc\xff\xff\xff\xff' '\4\xfc\xff\xff\xff\xff\x0cwxyz'; do
        printf '%b' "$stream" >bad
        refused bad 'corrupt at block 1, offset 0: *' --format=snappy-raw
    done
}

@test "a stated length is checked against the input and --memory before it is allocated" {
    not_sanitized "it cannot start under ulimit -v"
    limited() { (ulimit -v 400000 && "$GCZ" -T1 --memory=1T --device=cpu "$@"); }
    { printf '\xff\xff\xff\xff\x0f\xf4\xff\xff' && cat text; } >bad
    fails_with 'bad: corrupt*a length does not fit*' limited -t --format=snappy-raw bad
    fails_with '*corrupt*a length does not fit*' piped bad limited -t --format=snappy-raw
    printf '\x7f\0\0\0\x7f\0\0\0\x80\x80\x80\xf8\x07abcd' >bad
    fails_with 'bad: truncated*' limited -t --format=snappy-hadoop bad
    fails_with '*truncated*' piped bad limited -t --format=snappy-hadoop
    printf '\0\0\0\1\0\0\0\4\2\4ab' >bad
    refused bad 'corrupt*a length does not fit*' --format=snappy-hadoop
    head -c 60M /dev/zero | gcz --format=snappy-raw >zeros
    raw=(gcz -t --format=snappy-raw)
    fails_with 'zeros: needs at least ?? MiB of memory; raise --memory' "${raw[@]}" --memory=40M zeros
    # The rest of a pipe is unknown, so its need allows for the longest payload.
    fails_with '*: needs at least 1?? MiB of memory; raise --memory' piped zeros "${raw[@]}" --memory=40M
    "${raw[@]}" --memory=100M zeros
}

@test "raw Snappy refuses what it cannot state the length of" {
    truncate -s 4G huge
    fails_with 'huge: too large for snappy-raw, which holds less than 4 GiB;*' \
        into out gcz --format=snappy-raw -c huge
    cmp out /dev/null
    truncate -s 30M huge
    fails_with '(stdin): *too long to hold in memory; give a file, raise --memory*' \
        piped huge gcz --format=snappy-raw --memory=20M -o refused
    gcz --format=snappy-raw --memory=20M huge
    folder_holds huge huge.rawsnappy out text
    gcz --format=snappy-raw -c /proc/version | gcz -d --format=snappy-raw | cmp - /proc/version
}

@test "raw Snappy holds the stated length of a source that grows, and fails if it shrinks" {
    resize_midway() {
        gcz --format=snappy-raw -c -T1 --memory=20M changing |
            { head -c 1 && truncate -s "$1" changing && cat; } >out.rawsnappy
    }
    noise 15000000 | tee original >changing
    fails_with 'changing: grew while it was read*' resize_midway +1M
    gcz -dc out.rawsnappy | cmp - original
    fails_with 'changing: shrank while it was read, and snappy-raw states*' resize_midway 1000
}

@test "Snappy's formats take --codec=snappy and no other" {
    gcz --format=sz --codec=snappy -9 text
    fails_with '--codec: --format=sz cannot honour it;*' gcz --format=sz --codec=lzss -c text
}

@test "Hadoop's empty group, at which it stops reading, is written only for an empty output" {
    touch empty
    gcz --format=snappy-hadoop -c text >one
    gcz --format=snappy-hadoop -c empty text empty text empty | cmp - <(cat one one)
    gcz --format=snappy-hadoop -fo joined text empty text
    cat one one | cmp - joined
    printf '\0\0\0\0' >group
    gcz --format=snappy-hadoop -c empty | cmp - group
    gcz --format=snappy-hadoop -c empty empty | cmp - group
    fails_with 'missing: No such file*' into out gcz --format=snappy-hadoop -c empty missing
    cmp out group
}
