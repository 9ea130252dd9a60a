#!/usr/bin/env bats
# Tests --rm, and the --verify and --sync that it implies.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

calls_on_disk() {
    grep -v ^read ../calls | cut -d ' ' -f 1 | xargs
}

@test "--rm replaces the source with its output, both ways, and a later -k undoes it" {
    cp text ../original
    gcz --rm text
    folder_holds text.gcz
    gcz -d --rm text.gcz
    folder_holds text
    cmp text ../original
    gcz --rm -k text
    folder_holds text text.gcz
}

@test "--verify leaves the bytes as they are, with every codec" {
    { cat text && noise $((2 * BLOCK)); } >plain
    for options in --codec={auto,snappy,lzss,fl,pafl} --columns=60; do
        gcz -c --device=cpu -B64K --verify "$options" plain >verified
        gcz -c --device=cpu -B64K "$options" plain | cmp - verified
    done
}

@test "--sync and --rm sync the file before it has a name, and the name before the source goes" {
    need_faults
    logging_calls gcz text -o plain.gcz
    [[ $(calls_on_disk) ]] || skip "this file system has no O_TMPFILE"
    same "$(calls_on_disk)" link
    logging_calls gcz --sync text -o synced.gcz
    same "$(calls_on_disk)" 'sync-file link sync-file sync-folder'
    logging_calls gcz --rm text
    same "$(calls_on_disk)" 'sync-file link sync-file sync-folder unlink'
    logging_calls gcz -dc --sync text.gcz >out
    same "$(calls_on_disk)" sync-file
}

@test "--rm keeps the source when the output does not reach the disk" {
    need_faults
    for fault in disk-full close-fails sync-fails; do
        fails_with 'text.gcz: cannot write*' with_faults "$fault" gcz --rm text
        folder_holds text
    done
    fails_with 'text.gcz: cannot write*' with_faults folder-fails gcz --rm text
    log_lines 1 5000 | cmp - text
}

@test "--rm keeps a source whose output exists, and a damaged archive" {
    gcz text
    fails_with 'text.gcz: already exists*' gcz --rm text
    mv text.gcz bad.gcz
    damage flip-payload bad.gcz
    fails_with 'bad.gcz: corrupt*' gcz -d --rm bad.gcz
    fails_with 'bad.gcz: lost *' gcz -d --rm --recover bad.gcz
    folder_holds bad bad.gcz text
}

@test "--rm keeps an archive whose parts are amiss, since only it knows their places" {
    { gcz -c --range=1000: text && gcz -c --range=0:1000 text; } >swapped.gcz
    run -0 gcz -d --rm swapped.gcz
    matches "$output" '*out of order*swapped.gcz: not removed: *'
    folder_holds swapped swapped.gcz text
}

@test "--rm keeps a source that was changed or replaced at the last moment" {
    need_faults
    overwrite='echo x | dd of=text conv=notrunc status=none'
    for change in "$overwrite" "cp -p text ../old && $overwrite && touch -r ../old text" \
        'cp -p text new && mv new text'; do
        touch -d 2001-02-03 text
        # The clock of file times may tick only every 10 ms.
        AT_SYNC="sleep 0.02 && $change" fails_with 'text: not removed: it changed*' \
            with_faults none gcz -f --rm text
        folder_holds text text.gcz
    done
    AT_SYNC='echo more >>text' fails_with 'text: grew*' with_faults none gcz -f --rm text
    folder_holds text text.gcz
}

@test "--rm keeps a source whose output was taken away" {
    need_faults
    AT_SYNC='rm text.gcz' fails_with 'text: not removed: its output has vanished*' \
        with_faults none gcz --rm text
    folder_holds text
}

@test "--rm never acts with -c, -t, --range or joined inputs" {
    warns_with '--rm: ignored*' into out.gcz gcz --rm -c text
    warns_with '--rm: ignored*' gcz --rm -t out.gcz
    warns_with '--rm: ignored*' gcz --rm --range=0: text
    warns_with '--rm: ignored*' gcz --rm -d --range=0:10 out.gcz
    warns_with '--rm: ignored*' gcz --rm -f text out -o both.gcz
    gcz --rm -l out.gcz >/dev/null
    folder_holds both.gcz out out.gcz text text.gcz
}

@test "--rm keeps links, FIFOs, and the source of an output that is no file" {
    ln -s text soft
    warns_with 'soft: not removed: it is a symbolic link' gcz --rm soft
    mkfifo fifo
    cat text >fifo 3>&- &
    warns_with 'fifo: not removed: it is not a regular file' gcz --rm fifo -o fifo.gcz
    cat fifo >/dev/null 3>&- &
    warns_with 'text: not removed: the output is not a regular file' gcz --rm text -o fifo
    ln text hard
    warns_with 'hard: not removed: it has other hard links' gcz --rm hard
    folder_holds fifo fifo.gcz hard hard.gcz soft soft.gcz text
}

@test "--rm leaves a file named - alone when it reads standard input" {
    cp text ./-
    gcz --rm - -o out.gcz <./-
    folder_holds - out.gcz text
}

@test "with -f --rm, no output replaces another input" {
    echo precious >text.gcz
    fails_with 'text.gcz: is another input*' gcz -f --rm text text.gcz
    folder_holds text text.gcz.gcz
    same "$(gcz -dc text.gcz.gcz)" precious
}

@test "with -f --rm, no output replaces one whose source is gone" {
    echo first | gcz >same.gcz
    echo second | gcz >same.GCZ
    fails_with 'same: is another input or output*' gcz -df --rm same.gcz same.GCZ
    folder_holds same same.GCZ text
    same "$(<same)" first
}

# Twenty small files in `many`, with copies in ../many: enough to be synced as a group.
make_group() {
    need_faults
    [[ $(stat -f -c %T .) =~ ^(ext2/ext3|xfs|btrfs)$ ]] || skip "needs ext4, XFS or Btrfs"
    mkdir many
    for number in {10..29}; do log_lines 1 "$number" >"many/$number"; done
    cp -r many ..
}

# Each run of equal calls counts once.
steps_on_disk() {
    calls_on_disk | tr ' ' '\n' | uniq | xargs
}

@test "many small files are synced together, before their names and again before any removal" {
    make_group
    logging_calls gcz -r many
    same "$(steps_on_disk)" link
    logging_calls gcz -rf many
    same "$(steps_on_disk)" 'sync-all sync-folder link sync-all sync-folder'
    rm many/*.gcz
    logging_calls gcz -r --rm many
    same "$(steps_on_disk)" 'sync-all sync-folder link sync-all sync-folder unlink'
    same "$(echo many/*)" "$(echo many/{10..29}.gcz)"
    (ulimit -n 40 && gcz -dr --rm many)
    diff -r many ../many
}

@test "a group that does not reach the disk keeps its sources" {
    make_group
    run -1 with_faults sync-fails gcz -r --rm many
    diff -r many ../many
    run -1 with_faults folder-fails gcz -r --rm many
    diff -r -x '*.gcz' many ../many
    CALL_LOG=../calls with_faults syncfs-fails gcz -rf --rm many
    same "$(grep -c sync-file ../calls)" 40
    printf x | gcz >many/15a.gcz
    fails_with 'many/15a: cannot write*' with_faults one-write-lost gcz -dr --rm many
    rm many/15a.gcz
    diff -r many ../many
}

@test "a group keeps a source that changed, and no output in it replaces another" {
    make_group
    AT_SYNC='echo more >>many/12' fails_with 'many/12: not removed: it changed*' \
        with_faults none gcz -r --rm many
    rm many/12.gcz
    echo first | gcz >many/same.GCZ
    echo second | gcz >many/same.gcz
    fails_with 'many/same: is another input or output*' gcz -drf --rm many
    same "$(<many/same) $(gcz -dc many/same.gcz)" 'first second'
}

@test "a file that is the output of an earlier one waits for that one's group" {
    make_group
    gcz --rm many/{10..29} many/29.gcz
    gcz -d --rm many/{10..28}.gcz many/29.gcz.gcz many/29.gcz
    diff -r many ../many
}
