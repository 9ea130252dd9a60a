#!/usr/bin/env bats
# Tests the completions in their shells, and holds them, the parser, --help and gcz.1 together.
# shellcheck disable=SC2016 # the other shells expand their own variables

load helpers/common

CHECKOUT=$(realpath "$BATS_TEST_DIRNAME/..")
BASH_COMPLETION=/usr/share/bash-completion/bash_completion

# Installed, the completions are found as a user's shell finds them.
setup_file() {
    export SHARE=$BATS_FILE_TMPDIR/share
    cp "$GCZ" "$BATS_FILE_TMPDIR/gcz"
    touch "$BATS_FILE_TMPDIR"/{libgcz.so,libgcz.a,gcz.pc.in} # installed too, but not used here
    env -i PATH="$PATH" make -C "$CHECKOUT" --assume-old=built-from-these-sources \
        BUILD="$BATS_FILE_TMPDIR" PREFIX="$BATS_FILE_TMPDIR" install
}

in_clean_home() {
    env -i PATH="$BATS_FILE_TMPDIR/bin:$PATH" HOME="$BATS_FILE_TMPDIR" TERM=dumb \
        XDG_DATA_DIRS="$SHARE" timeout 60 "$@"
}

# type_into SHELL PREPARATION LINE KEYS: prints the last words that KEYS make of LINE.
# The line is run with a printf before it, so a name that is quoted wrongly falls apart.
type_into() {
    local typed=$BATS_TEST_TMPDIR/typed words
    read -ra words <<<"$3."
    rm -f "$typed"
    printf '%s\n%s%b\001printf "%%s\\n" >%q \nexit\n' "$2" "$3" "$4" "$typed" |
        in_clean_home script -qec "$1" /dev/null >/dev/null
    tail -n "+${#words[@]}" "$typed"
}

# M-* inserts every match.
bash_offers() {
    type_into 'bash --norc' ". $BASH_COMPLETION" "$1" '\e*'
}

zsh_offers() {
    type_into 'zsh -f' 'fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath); autoload compinit; compinit -u
        every() { _main_complete; compstate[insert]=all }; zle -C every complete-word every
        bindkey -e; bindkey "^I" every' "$1" '\t'
}

fish_offers() {
    in_clean_home fish -c 'complete -C $argv[1]' -- "$1" | cut -f 1
}

# offers LINE: what $shell offers for its last word, less the marks in which the shells differ.
offers() {
    "${shell}_offers" "$1" | grep -vxF -e "${1##* }" -e "" |
        sed -E 's/^--[a-z-]+=(.)/\1/; s/[=/]$//' | as_set
}

as_set() {
    sort -u | paste -sd ' '
}

use_shell() {
    shell=$1
    need "$shell" script
    [[ $shell != bash || -e $BASH_COMPLETION ]] || skip "bash-completion is not installed"
}

completes_files() {
    mkdir folder
    touch a.gcz B.GCZ c.old folder/{inner,inner.gcz}
    local line every='B.GCZ a.gcz c.old folder text'
    for line in 'gcz ' 'gcz -9k ' 'gcz -d -z ' 'gcz -d -o ' 'gcz -otdl ' 'gcz --delta=on ' 'gcz -- -d ' \
        'gcz -d --analyze ' 'gcz -d --count-words=list '; do
        same "$line: $(offers "$line")" "$line: $every"
    done
    for line in 'gcz -d ' 'gcz -t ' 'gcz -vl ' 'gcz -dc ' 'gcz --decompress ' 'ungcz ' 'gczcat '; do
        same "$line: $(offers "$line")" "$line: B.GCZ a.gcz folder"
    done
    same "$(offers 'gcz -d folder/')" folder/inner.gcz
    same "$(offers 'gcz -d -S .old ')" 'c.old folder'
    same "$(offers 'gcz -d --suffix=.old ')" 'c.old folder'
    same "$(offers 'gcz -d --output=te')" text
    same "$(offers 'gcz --count-words=te')" text

    touch z.{gz,TGZ,sz,snappy,rawsnappy,zip}
    same "$(offers 'gcz -d z')" 'z.TGZ z.gz z.rawsnappy z.snappy z.sz'
    touch 'two words.gcz'
    same "$(offers 'gcz -d tw')" 'two words.gcz'
}

completes_values() {
    same "$(offers 'gcz --codec=sn')" snappy
    same "$(offers 'gcz --codec sn')" snappy
    same "$(offers 'ungcz --device=c')" cpu
    same "$(offers 'gcz -T ')" ''
    same "$(offers 'gcz --memory=')" ''
}

parser_options() {
    {
        sed -n "s/^ *{[^,]*, [^']*'\\([A-Za-z]\\)'.*/-\\1/p" "$CHECKOUT/cmd/options/table.c"
        printf -- '-%s\n' {1..19}
        sed -n 's/^ *{"\([a-z-]*\)", .*/--\1/p' "$CHECKOUT/cmd/options/table.c"
    } | as_set
}

# The options that standard input names.
options_in() {
    sed "s/-1 \.\.\. -19/$(echo -{1..19})/" | grep -oE '(^| )--?([0-9]+|[[:alpha:]][a-z-]*)' |
        tr -d ' ' | as_set
}

# A wrong value makes the parser list the right ones.
parser_values() {
    { gcz "$1=?" 2>&1 || true; } | sed 's/.* is not one of //' | grep -oE '[^, ]+' | as_set
}

options_with_listed_values() {
    local option
    for option in $(parser_options); do
        [[ $option != --* || $(gcz "$option=?" -V 2>&1) != *'is not one of'* ]] || echo "$option"
    done
    # This one is checked late, since it may come from the environment.
    echo --device
}

# names_values OPTION: standard input has each value of the option as a word.
names_values() {
    local values
    values=$(parser_values "$1")
    same "$1: $(grep -oE '[[:alnum:]][[:alnum:]:-]*' | grep -xE "${values// /|}" | as_set)" "$1: $values"
}

agrees_with_parser() {
    local option
    for option in $(options_with_listed_values); do
        same "$option: $(offers "gcz $option=")" "$option: $(parser_values "$option" | tr -d N)"
    done
    same "$({ offers 'gcz -' && offers 'gcz --'; } | options_in)" "$(parser_options)"
}

@test "the parser lists the values of --codec, --delta, --device and --type" {
    matches "$(options_with_listed_values | as_set)" '*--codec*--delta*--device*--type*'
    same "$(parser_values --delta)" 'auto off on'
}

@test "--help has the parser's options and values" {
    gcz --help >help
    # An entry starts with its options, and may name another spelling after "also".
    same "$(grep -oE '^ {2,6}-[^ ]*( [^ ]+)*|also --[a-z-]+' help | options_in)" "$(parser_options)"
    for option in $(options_with_listed_values); do
        awk -v option="$option=" '/^ ? ? ? ? ? ?[^ ]/ { inside = index($0, option) } inside' help |
            names_values "$option"
    done
}

@test "gcz.1 has the parser's options and values" {
    sed -E 's/ (Ns|No|Cm|Ar) / /g; s/ (Ns|No|Cm|Ar) / /g; s/ Fl / -/g; s/ : /:/' \
        "$CHECKOUT/man/gcz.1" >manual
    same "$(grep '^\.It -' manual | options_in)" "$(parser_options)"
    for option in $(options_with_listed_values); do
        awk -v option="$option =" '/^\.(It|El)/ { inside = index($0, option) } inside' manual |
            names_values "$option"
    done
}

@test "bash offers the parser's options and values" {
    use_shell bash
    agrees_with_parser
}

@test "bash completes values, files, and only archives where gcz reads them" {
    use_shell bash
    completes_values
    completes_files
}

@test "bash completes past a colon, where readline splits words" {
    use_shell bash
    touch 12:30.gcz
    same "$(offers 'gcz -d 12:')" 12:30.gcz
}

@test "zsh offers the parser's options and values" {
    use_shell zsh
    agrees_with_parser
}

@test "zsh completes values, files, and only archives where gcz reads them" {
    use_shell zsh
    completes_values
    completes_files
}

@test "fish offers the parser's options and values" {
    use_shell fish
    agrees_with_parser
}

@test "fish completes values, files, and only archives where gcz reads them" {
    use_shell fish
    completes_values
    completes_files
}
