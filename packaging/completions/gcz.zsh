#compdef gcz ungcz gczcat
# Completes gcz, ungcz and gczcat in zsh.

local curcontext=$curcontext state state_descr line expl word suffix reads_archives=false
local -A opt_args

_arguments -C -s -S \
    {-z,--compress}'[compress (the default)]' \
    {-d,--decompress,--uncompress}'[decompress]' \
    {-t,--test}'[check archives, and write nothing]' \
    {-l,--list}'[show sizes, ratio and codecs]' \
    {-b,--benchmark}'[measure each codec and device]' \
    '--analyze[say what the data is, and which codec suits it]' \
    '--count-words=[count the keywords of this list]:list of keywords:_files' \
    '--fold[lowercase words, and cut them to their first letters]' \
    '--list-devices[show which devices are usable]' \
    {-c,--stdout,--to-stdout}'[write to standard output]' \
    {-o+,--output=}'[write to this file]:output file:_files' \
    '--format=[choose the file format]:format:(gcz gzip sz snappy-raw snappy-hadoop snappy-java zstd)' \
    '--seekable[write independent pieces]' \
    '--no-seekable[write one member]' \
    '--flush-timeout=[write what was read once the input stalls this long]:milliseconds' \
    {-n,--no-name}'[ignored: no name or time is stored]' \
    {-S+,--suffix=}'[use this suffix for archives]:suffix' \
    {-k,--keep}'[keep the source (the default)]' \
    '--rm[remove the source once its output is safe]' \
    {-f,--force}'[replace existing files]' \
    {-r,--recursive}'[go through folders]' \
    '--range=[take only these plain bytes]:OFFSET\:LENGTH' \
    '--verify[decode and compare each block before writing it]' \
    '--sync[flush each output to the disk]' \
    '--recover[go on after damage, with zeros for what is lost]' \
    {-1,--fast}'[compress fastest]' \
    -{2..8}'[set the effort]' \
    {-9,--best}'[compress smallest of the fast levels]' \
    -{10..19}'[compress smaller still, and slowly]' \
    '--codec=[choose the codec]:codec:(auto snappy lzss fl pafl numeric)' \
    '--type=[read the input as numbers]:type:(u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64 u16be i16be u32be i32be u64be i64be f16be bf16be f32be f64be)' \
    '--columns=[read the input as interleaved columns]:columns (1 to 1024)' \
    '--long=-[find repeats from far back]::window' \
    '--patch-from=[find repeats in this file, which restoring needs too]:reference:_files' \
    '--row-length=[read the input as a grid]:values in a row' \
    '--delta=[code the differences between neighbours]:delta:(auto on off)' \
    {-B+,--block-size=}'[set the size of a block]:size' \
    '--device=[choose the device]:device:{compadd auto cpu gpu; compadd -S "" gpu\:}' \
    {-T+,--threads=}'[set the number of CPU threads]:threads (0 for every core)' \
    '--memory=[cap host buffers and GPU memory]:size' \
    '*'{-q,--quiet}'[say less]' \
    '*'{-v,--verbose}'[say more]' \
    '--progress[show the progress meter]' \
    '--no-progress[hide the progress meter]' \
    '--stats[show sizes, devices and times]' \
    '--json[give the report as JSON]' \
    '(- *)-h[show the short help]' \
    '(- *)--help[show the complete help]' \
    '(- *)'{-V,--version}'[show the version]' \
    '*:file:->file' && return
[[ $state == file ]] || return

# As in gcz, the last mode counts, and opt_args does not keep the order.
[[ $service == gcz ]] || reads_archives=true
for word in $words[2,-1]; do
    case $word in
    --) break ;;
    --decompress | --uncompress | --test | --list | -[^-BoST]#[dtl]*) reads_archives=true ;;
    --compress | --benchmark | --analyze | --count-words* | -[^-BoST]#[zb]*) reads_archives=false ;;
    esac
done

if $reads_archives; then
    suffix=${(Q)${opt_args[-S]:-${opt_args[--suffix]}}}
    suffix=${${(b)suffix}:-'.(gcz|gz|tgz|sz|snappy|rawsnappy)'}
    _wanted files expl archive _files -g "(#i)*$suffix(-.)"
else
    _files
fi
