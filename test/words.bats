#!/usr/bin/env bats
# Tests --count-words against a pipeline of tr and awk.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

COMMON_WORDS=$BATS_TEST_DIRNAME/../data/common-words.txt

# expected_counts LIST FILE [--fold]
expected_counts() {
    if [[ ${3-} ]]; then
        tr -s ' \t\v\f\r' '\n' <"$2" | tr '[:upper:]' '[:lower:]' | tr -c 'a-z\n' ' '
    else
        tr -s ' \t\v\f\r' '\n' <"$2"
    fi | awk 'NR == FNR { order[++n] = $0; count[$0] = 0; next }
              $1 in count { count[$1]++ }
              END { for (i = 1; i <= n; i++) print order[i] ": " count[order[i]] }' "$1" -
}

# prose WORDS: common words in every letter case, with punctuation and each kind of white space.
prose() {
    python3 -c 'import random, sys
words = open(sys.argv[1]).read().split()
forms = [f % w for word in words for w in (word, word, word.title(), word.upper())
         for f in ("%s", "%s", "%s", "(%s),", "%s-the", "4%s", "é%sé", "%ss")] + ["--", "x" * 300]
pick, count = random.Random(1), int(sys.argv[2])
gaps = pick.choices([" "] * 9 + ["\n", "\r\n", "\t", "\v", "\f", "   "], k=count)
sys.stdout.buffer.write("".join(map(str.__add__, gaps, pick.choices(forms, k=count))).encode())' \
        "$COMMON_WORDS" "$1"
}

# agrees_with_awk DEVICE FILE: plain and archived, named and piped, with and without --fold.
agrees_with_awk() {
    local fold input
    gcz -1 -f -B64K "$2" -o archive
    for fold in '' --fold; do
        expected_counts "$COMMON_WORDS" "$2" $fold >expected
        for input in "$2" archive; do
            gcz --device="$1" --count-words="$COMMON_WORDS" $fold "$input" | diff - expected
            piped "$input" gcz --device="$1" --count-words="$COMMON_WORDS" $fold | diff - expected
        done
    done
}

counts_generated_text() {
    prose 60000 >generated
    agrees_with_awk "$1" generated
    [[ $(grep -c ': 0$' expected) == 0 ]]
}

counts_the_corpus() {
    [[ ${CORPUS-} ]] || skip "CORPUS does not name a folder of real files"
    local file texts=0
    for file in "$CORPUS"/*; do
        # grep -I passes over binary files, which awk cannot count.
        if [[ -f $file ]] && grep -qI . "$file"; then
            agrees_with_awk "$1" "$file"
            texts=$((texts + 1))
        fi
    done
    ((texts > 0))
}

# A period of 7 bytes puts a word across nearly every edge of a block or a batch.
counts_across_edges() {
    printf '%s\n' needle need le >list
    head -c $((7 * 2500000)) < <(yes needle) >long
    gcz -B64K --codec=snappy long
    for input in long long.gcz; do
        same "$(gcz --device="$1" --count-words=list "$input" | xargs)" \
            'needle: 2500000 need: 0 le: 0'
    done
    for piece in 'a ne' e '' d 'le nee' dle ' need' 'le' 's (need' 'le) le'; do
        printf %s "$piece" | gcz
    done >frames.gcz
    same "$(gcz --device="$1" --count-words=list frames.gcz | xargs)" 'needle: 2 need: 0 le: 1'
    same "$(gcz --device="$1" --count-words=list --fold frames.gcz | xargs)" \
        'needle: 3 need: 0 le: 1'
}

counts_the_longest_list() {
    seq 100000 >list
    { seq 50001 150000 && seq 99991 100000; } >numbers
    gcz --device="$1" --count-words=list numbers | diff - <(expected_counts list numbers)
}

need_gpu() {
    has_gpu || skip "no usable GPU"
}

@test "generated text counts as in awk" { counts_generated_text cpu; }
@test "the corpus counts as in awk" { counts_the_corpus cpu; }
@test "a word across blocks, batches or frames counts once" { counts_across_edges cpu; }
@test "a list may hold 100,000 keywords" { counts_the_longest_list cpu; }

@test "GPU: generated text counts as in awk" { need_gpu && counts_generated_text gpu; }
@test "GPU: the corpus counts as in awk" { need_gpu && counts_the_corpus gpu; }
@test "GPU: a word across blocks, batches or frames counts once" { need_gpu && counts_across_edges gpu; }
@test "GPU: a list may hold 100,000 keywords" { need_gpu && counts_the_longest_list gpu; }

@test "files are summed, no word crosses them, and -r takes plain files and archives" {
    printf '%s\n' cache ca >list
    mkdir tree
    printf 'cache ca' >tree/a
    printf 'che cache' | gcz >tree/b.gcz
    touch tree/empty
    same "$(gcz --count-words=list -r tree text | xargs)" 'cache: 5002 ca: 1'
    same "$(gcz --count-words=list tree/empty | xargs)" 'cache: 0 ca: 0'
}

@test "CRLF, a byte order mark, blank lines, stray spaces and repeats change nothing" {
    for list in 'the\r\ncache\r\n' '\xef\xbb\xbfthe\ncache' '\n\n the\t\n\ncache  \n \n' \
        'the\ncache\nthe\ncache\n' 'the\rcache\r'; do
        same "$(gcz --count-words=<(printf %b "$list") text)" $'the: 5000\ncache: 5000'
    done
}

@test "letter case counts, except with --fold" {
    printf '%s\n' The the >list
    echo "The the THE (the) the's other 4the" >words
    same "$(gcz --count-words=list words | xargs)" 'The: 1 the: 1'
    same "$(gcz --count-words=list --fold words)" 'the: 6'
}

@test "any keyword stays one line of text, and valid JSON" {
    printf '%s\n' '"a\b"' $'\e[2J' 123 %s%n é $'\xff' >list
    cat list list >words
    same "$(gcz --count-words=list words)" "$(printf '%s: 2\n' '"a\b"' '\x1b[2J' 123 %s%n é '\xff')"
    check='rows == [{"keyword": word, "count": 2} for word in
                    ("\"a\\b\"", "\x1b[2J", "123", "%s%n", "\xe9", "\ufffd")]'
    same "$(gcz --count-words=list --json words | json "$check")" True
}

@test "a keyword has up to 255 bytes" {
    printf 'k%.0s' {1..255} >list
    same "$(echo "$(<list) $(<list)k" | gcz --count-words=list)" "$(<list): 1"
    echo k >>list
    fails_with 'list: line 1: a keyword has at most 255 bytes' gcz --count-words=list text
}

# refused BYTES GLOB [OPTION]
refused() {
    printf %b "$1" >list
    fails_with "list: $2" into out gcz --count-words=list "${@:3}" text
    cmp out /dev/null
}

@test "a list that is missing, empty, too long or not UTF-8 is an error" {
    fails_with 'missing: No such file or directory' gcz --count-words=missing text
    fails_with '.: *Is a directory' gcz --count-words=. text
    fails_with '--count-words: *' gcz --count-words= text
    refused '' 'has no keywords*'
    refused '\xef\xbb\xbf \r\n\n' 'has no keywords*'
    refused '\xff\xfea\x00\n\x00' 'is UTF-16; save it as UTF-8'
    refused '\x00a\x00\n' 'is UTF-16*'
    refused '\xff\xfe\x00\x00a\x00\x00\x00' 'is UTF-32*'
    refused 'word\na\x00b' 'line 2 has a zero byte*'
    seq 100001 >list
    fails_with 'list: has more than 100000 keywords*' gcz --count-words=list text
    truncate -s 33M list
    fails_with 'list: *at most 32 MiB*' gcz --count-words=list text
}

@test "a keyword that could never match is an error that gives its line" {
    refused 'a\r\n\r\nnew york\r\n' "line 3: 'new york' has a space*"
    refused "a\ndon't" "line 2: 'don't' cannot match, as --fold*" --fold
    fails_with '--fold: works only with --count-words' gcz --fold text
}

@test "a file that fails adds nothing, and the rest are still counted" {
    echo cache >list
    gcz -B64K text -o bad.gcz
    damage flip-payload bad.gcz 3
    fails_with 'bad.gcz: corrupt at block 3*' gcz --count-words=list bad.gcz text
    same "$output" 'cache: 5000'
    fails_with 'missing: No such file*' gcz --count-words=list missing
    same "$output" ''
}

@test "another compressor's file is an error, not a count of nothing" {
    need xz
    echo cache >list
    xz -k text
    fails_with 'text.xz: *written by xz*' gcz --count-words=list text.xz
    same "$(gcz -f --count-words=list text.xz)" 'cache: 0'
}
