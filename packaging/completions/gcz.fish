# Completes gcz, ungcz and gczcat in fish.

# As in gcz, the last mode counts.
function __gcz_files
    set -l words (commandline -opc)
    set -l reads_archives false
    set -l suffix .gcz .gz .tgz .sz .snappy .rawsnappy
    set -l previous
    string match -qr '(^|/)(ungcz|gczcat)$' -- $words[1]; and set reads_archives true
    for word in $words[2..-1]
        if test "$word" = --
            break
        else if string match -qr '^(--suffix|-[^-BoST]*S)$' -- "$previous"
            set suffix $word
        else if string match -qr '^(--suffix=|-S).' -- $word
            set suffix (string replace -r '^(--suffix=|-S)' '' -- $word)
        else if string match -qr '^(--(decompress|uncompress|test|list)$|-[^-BoST]*[dtl])' -- $word
            set reads_archives true
        else if string match -qr '^(--(compress|benchmark|analyze|count-words.*)$|-[^-BoST]*[zb])' -- $word
            set reads_archives false
        end
        set previous $word
    end

    # A command without completions gets fish's own list of files.
    set -l files (complete -C "__gcz_any_file "(commandline -ct))
    if $reads_archives
        string match -ir -- '.*(?:/|'(string escape --style=regex -- $suffix | string join '|')')$' $files
    else
        string join \n -- $files
    end
end

for name in gcz ungcz gczcat
    # Each name loads this file again.
    complete -c $name -e
    complete -c $name -f -a '(__gcz_files)'

    complete -c $name -s z -l compress -d 'Compress (the default)'
    complete -c $name -s d -l decompress -l uncompress -d Decompress
    complete -c $name -s t -l test -d 'Check archives, and write nothing'
    complete -c $name -s l -l list -d 'Show sizes, ratio and codecs'
    complete -c $name -s b -l benchmark -d 'Measure each codec and device'
    complete -c $name -l analyze -d 'Say what the data is, and which codec suits it'
    complete -c $name -l count-words -rF -d 'Count the keywords of this list'
    complete -c $name -l fold -d 'Lowercase words, and cut them to their first letters'
    complete -c $name -l list-devices -d 'Show which devices are usable'

    complete -c $name -s c -l stdout -l to-stdout -d 'Write to standard output'
    complete -c $name -s o -l output -rF -d 'Write to this file'
    complete -c $name -l format -xa 'gcz gzip sz snappy-raw snappy-hadoop snappy-java zstd' -d 'Choose the file format'
    complete -c $name -l seekable -d 'Write independent pieces'
    complete -c $name -l no-seekable -d 'Write one member'
    complete -c $name -l flush-timeout -x -d 'Write what was read once the input stalls for so many ms'
    complete -c $name -s n -l no-name -d 'Ignored: no name or time is stored'
    complete -c $name -s S -l suffix -x -d 'Use this suffix for archives'
    complete -c $name -s k -l keep -d 'Keep the source (the default)'
    complete -c $name -l rm -d 'Remove the source once its output is safe'
    complete -c $name -s f -l force -d 'Replace existing files'
    complete -c $name -s r -l recursive -d 'Go through folders'
    complete -c $name -l range -x -d 'Take only the plain bytes OFFSET:LENGTH'
    complete -c $name -l verify -d 'Decode and compare each block before writing it'
    complete -c $name -l sync -d 'Flush each output to the disk'
    complete -c $name -l recover -d 'Go on after damage, with zeros for what is lost'

    complete -c $name -s 1 -l fast -d 'Compress fastest'
    complete -c $name -s{2,3,4,5,6,7,8} -d 'Set the effort'
    complete -c $name -s 9 -l best -d 'Compress smallest of the fast levels'
    complete -c $name -o1{0,1,2,3,4,5,6,7,8,9} -d 'Compress smaller still, and slowly'
    complete -c $name -l codec -xa 'auto snappy lzss fl pafl numeric' -d 'Choose the codec'
    complete -c $name -l type -xa '{u,i}{8,16,32,64} f16 bf16 f32 f64 {u,i,f}{16,32,64}be bf16be' \
        -d 'Read the input as numbers'
    complete -c $name -l columns -x -d 'Read the input as interleaved columns'
    complete -c $name -l long -d 'Find repeats from far back'
    complete -c $name -l patch-from -rF -d 'Find repeats in this file, which restoring needs too'
    complete -c $name -l row-length -x -d 'Read the input as a grid with rows of this length'
    complete -c $name -l delta -xa 'auto on off' -d 'Code the differences between neighbours'
    complete -c $name -s B -l block-size -x -d 'Set the size of a block'

    complete -c $name -l device -xa 'auto cpu gpu gpu:' -d 'Choose the device'
    complete -c $name -s T -l threads -x -d 'Set the number of CPU threads'
    complete -c $name -l memory -x -d 'Cap host buffers and GPU memory'

    complete -c $name -s q -l quiet -d 'Say less'
    complete -c $name -s v -l verbose -d 'Say more'
    complete -c $name -l progress -d 'Show the progress meter'
    complete -c $name -l no-progress -d 'Hide the progress meter'
    complete -c $name -l stats -d 'Show sizes, devices and times'
    complete -c $name -l json -d 'Give the report as JSON'
    complete -c $name -s h -d 'Show the short help'
    complete -c $name -l help -d 'Show the complete help'
    complete -c $name -s V -l version -d 'Show the version'
end
