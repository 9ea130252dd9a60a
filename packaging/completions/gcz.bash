# Completes gcz, ungcz and gczcat in bash, with the helpers of bash-completion.
# shellcheck shell=bash

_gcz_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
    [[ ${COMPREPLY[0]-} != *[=:] ]] || compopt -o nospace
}

_gcz_options() {
    _gcz_offer -{1..19} -b -B -c -d -f -h -k -l -n -o -q -r -S -t -T -v -V -z \
        --analyze --benchmark --best --block-size= --codec= --columns= --compress --count-words= \
        --decompress --delta= --device= --fast --flush-timeout= --fold --force --format= --help \
        --json --keep --list --list-devices --long --memory= --no-name --no-progress \
        --no-seekable --output= --patch-from= \
        --progress --quiet --range= --recover --recursive --rm --row-length= --seekable \
        --stats --stdout --suffix= --sync --test --threads= --to-stdout --type= --uncompress \
        --verbose --verify --version
}

# As in gcz, the last mode counts.
_gcz_files() {
    local reads_archives=false suffix='@(gcz|gz|tgz|sz|snappy|rawsnappy)' i
    [[ ${words[0]##*/} != @(ungcz|gczcat) ]] || reads_archives=true
    for ((i = 1; i < ${#words[@]}; i++)); do
        case ${words[i]} in
        --) break ;;
        --decompress | --uncompress | --test | --list) reads_archives=true ;;
        --compress | --benchmark | --analyze | --count-words*) reads_archives=false ;;
        --suffix=* | -S?*) suffix=${words[i]#@(--suffix=|-S)} ;;
        --suffix | -*([^-BoST])S) suffix=${words[i + 1]-} ;;&
        -*([^-BoST])[dtl]*) reads_archives=true ;;
        -*([^-BoST])[zb]*) reads_archives=false ;;
        esac
    done
    if $reads_archives; then
        _filedir "${suffix##*.}"
    else
        _filedir
    fi
}

_gcz() {
    local cur prev words cword split
    _init_completion -s -n : || return

    [[ " ${words[*]:1:cword-1} " != *" -- "* ]] || prev=--
    case $prev in
    --) _gcz_files ;;
    --codec) _gcz_offer auto snappy lzss fl pafl numeric ;;
    --delta) _gcz_offer auto on off ;;
    --device) [[ $cur == *:* ]] || _gcz_offer auto cpu gpu gpu: ;;
    --format) _gcz_offer gcz gzip sz snappy-raw snappy-hadoop snappy-java zstd ;;
    --type) _gcz_offer {u,i}{8,16,32,64} f16 bf16 f32 f64 {{u,i,f}{16,32,64},bf16}be ;;
    --count-words | --output | --patch-from | -*([^-BoST])o) _filedir ;;
    --block-size | --columns | --flush-timeout | --memory | --range | --row-length) ;;
    --suffix | --threads) ;;
    -*([^-BoST])[BST]) ;;
    *)
        if [[ $cur == -* ]]; then
            _gcz_options
        elif [[ $split != true ]]; then
            _gcz_files
        fi
        ;;
    esac
    # Readline replaces only what follows the last colon.
    __ltrim_colon_completions "$cur"
}

complete -F _gcz gcz ungcz gczcat
