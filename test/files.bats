#!/usr/bin/env bats
# Tests a file's life: names, existing files, attributes and failed writes.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

@test "an unknown suffix suggests -c or -o, and a suffix matches in any letter case" {
    gcz text -o packed
    fails_with 'packed: unknown suffix*-c or -o' gcz -d packed
    cp packed .gcz
    fails_with './.gcz: unknown suffix*' gcz -d ./.gcz
    mv packed Loud.GcZ
    gcz -d Loud.GcZ
    cmp Loud text
}

@test "-S names archives both ways, and .gcz still counts" {
    gcz -S .old text
    mv text.old a.OLD
    gcz text -o b.gcz
    fails_with 'a.OLD: unknown suffix*' gcz -d a.OLD
    gcz -d --suffix=.old a.OLD b.gcz
    cmp a text
    cmp b text
    fails_with "-S: '' is not a suffix*" gcz -f -S '' text
    fails_with "-S: '/x' is not a suffix*" gcz -S /x text
    folder_holds a a.OLD b b.gcz text
}

@test "an existing output is an error without -f, and replaced with it" {
    echo old >text.gcz
    ln text.gcz other-name
    fails_with 'text.gcz: already exists; use -f*' gcz text <<<y
    same "$(<text.gcz)" old
    gcz -f text
    gcz -dc text.gcz | cmp - text
    same "$(<other-name)" old
    folder_holds other-name text text.gcz
}

@test "an output that is the input is refused, by any name or link" {
    cp text copy
    ln text hard
    ln -s text soft
    for name in text ./text hard soft; do
        fails_with "$name: is also the input*" gcz -f text -o "$name"
        fails_with "$name: is also the input*" gcz -f -o "$name" <text
    done
    fails_with 'text: is also the input*' gcz -f copy text -o text
    fails_with '(stdout): is also the input*' bash -c '"$@" >>text' - "$GCZ" -c text
    cmp text copy
    [[ -L soft && hard -ef text ]]
}

@test "a symbolic link as output is replaced with -f, and its target is untouched" {
    echo precious >target
    ln -s target text.gcz
    ln -s nowhere dangling
    fails_with 'text.gcz: already exists*' gcz text
    fails_with 'dangling: already exists*' gcz text -o dangling
    gcz -f text
    gcz -f text -o dangling
    same "$(<target)" precious
    [[ ! -L text.gcz && ! -L dangling ]]
    folder_holds dangling target text text.gcz
}

@test "a FIFO as output is written in place, and outlives a failure" {
    mkfifo -m 640 fifo
    cat fifo >received 3>&- &
    gcz text -o fifo
    wait $!
    gcz -dc received | cmp - text
    cat fifo >/dev/null 3>&- &
    fails_with 'text: not a gcz archive' gcz -df text -o fifo
    same "$(stat -c '%F %a' fifo)" 'fifo 640'
}

@test "a device as output is written in place" {
    # Whoever could replace /dev/null by mistake gets a copy to work on.
    device=/dev/null
    if [[ -w /dev ]]; then
        device=$PWD/null
        { cp -a /dev/null null && : >null; } || skip "cannot make a device here"
    fi
    before=$(stat -c '%F %i %a' "$device")
    gcz text -o "$device"
    gcz -f text -o "$device"
    fails_with 'text: not a gcz archive' gcz -df text -o "$device"
    same "$(stat -c '%F %i %a' "$device")" "$before"
}

@test "a link like /dev/stdout leads to the descriptor, and stays" {
    ln -s /proc/self/fd/1 stdout
    gcz -f text -o stdout >out.gcz
    gcz -df out.gcz -o stdout | cmp - text
    [[ -L stdout ]]
}

@test "-o joins several inputs only with -f, and only if all succeed" {
    fails_with 'both.gcz: would join several inputs*' gcz text text -o both.gcz
    fails_with 'missing: *' gcz -f text missing -o both.gcz
    folder_holds text
    gcz -f text text -o both.gcz
    gcz -df both.gcz both.gcz -o four
    cat text text text text | cmp - four
}

@test "mode and times are copied, both ways, but not set-user-ID" {
    chmod 4751 text
    touch -d '2001-02-03 04:05:06.789' text
    gcz text
    gcz -d text.gcz -o back
    same "$(stat -c '%a %y' text.gcz)" "751 $(stat -c %y text)"
    same "$(stat -c '%a %y' back)" "751 $(stat -c %y text)"
}

@test "the owner is copied where that is allowed" {
    chown 1234:5678 text 2>/dev/null || skip "cannot give files away"
    gcz text
    same "$(stat -c %u:%g text.gcz)" 1234:5678
}

need_acls() {
    need setfacl
    touch ../probe
    setfacl -m u:1234:r ../probe 2>/dev/null || skip "this file system has no ACLs"
}

acl_of() {
    getfacl --omit-header --numeric --no-effective "$1" | xargs
}

@test "an ACL is copied both ways, so its mask and its refusals give nobody access" {
    need_acls
    for acl in 'user::rw- user:1234:r-- group::--- mask::r-- other::---' \
        'user::rw- user:1234:--- group::r-- group:99:--- mask::r-- other::r--'; do
        setfacl --set "${acl// /,}" text
        gcz -f text
        gcz -df text.gcz -o back
        same "$(acl_of text.gcz)" "$acl"
        same "$(acl_of back)" "$acl"
    done
}

@test "where an ACL cannot be copied, the mode gives nobody more than the ACL did" {
    need_acls
    need_faults
    while read -r acl mode; do
        setfacl --set "u::rw,$acl" text
        with_faults no-acls gcz -f text
        same "$acl: $(stat -c %a text.gcz)" "$acl: $mode"
    done <<END
u:1234:r,g::-,o::- 600
u:1234:rw,g::r,o::r 644
u:1234:-,g::r,o::r 600
g:99:-,g::r,o::r 640
u:1234:rw,g::rw,m::r,o::rw 644
END
}

@test "where the group cannot be kept, it and the others get only what both had" {
    need_acls
    need_faults
    chmod 640 text
    with_faults no-chown gcz text
    same "$(stat -c %a text.gcz)" 600
    setfacl --set u::rw,u:1234:rw,g::rw,g:99:r,o::rw text
    with_faults no-chown gcz -f text
    same "$(acl_of text.gcz)" 'user::rw- user:1234:rw- group::r-- group:99:r-- mask::rw- other::r--'
}

@test "the default ACL of the output's folder never widens access" {
    need_acls
    mkdir team
    setfacl -d --set u::rwx,u:1234:rwx,g::-,o::- team
    chmod 640 text
    gcz text
    gcz text -o team/text.gcz
    gcz -d text.gcz -o team/text
    for file in team/text{,.gcz}; do same "$(acl_of "$file")" 'user::rw- group::r-- other::---'; done
    gcz -o team/piped.gcz <text
    same "$(acl_of team/piped.gcz)" 'user::rw- user:1234:rwx group::--- mask::r-- other::---'
}

@test "the output of standard input gets the umask's mode" {
    umask 027
    gcz -o out.gcz <text
    same "$(stat -c %a out.gcz)" 640
}

@test "folders, FIFOs and bad paths are errors, and the other files are still done" {
    mkdir folder
    mkfifo fifo
    fails_with 'folder: is a folder; use -r, or tar -I gcz' gcz folder text
    gcz -t text.gcz
    fails_with 'fifo: not a regular file*-c or -o' gcz fifo
    fails_with 'folder: is a folder*' gcz -f text -o folder
    fails_with 'missing/out: No such file or directory' gcz text -o missing/out
    folder_holds fifo folder text text.gcz
}

@test "the longest name can be replaced, and a longer one is an error" {
    name=$(printf 'n%.0s' {1..251})
    mv text "$name"
    gcz "$name"
    gcz -f "$name"
    fails_with '*File name too long' gcz "$name.gcz"
    folder_holds "$name" "$name.gcz"
}

@test "an input may be the output of an earlier one" {
    gcz text text.gcz
    mv text original
    rm text.gcz
    gcz -d text.gcz.gcz text.gcz
    cmp text original
}

@test "long runs of zeros become holes, also at the end" {
    truncate -s 16M holes
    (($(stat -c %b holes) == 0)) || skip "this file system has no holes"
    cat holes text holes >plain
    truncate -s 32M plain
    gcz plain
    gcz -d plain.gcz -o back
    cmp plain back
    (($(stat -c '%b * %B' back) < 2 ** 20))
}

@test "large outputs on tmpfs, which are mapped, are exact and keep their holes" {
    [[ $(stat -fc %T /dev/shm) == tmpfs && -w /dev/shm ]] || skip "/dev/shm is no writable tmpfs"
    { noise 9000001 && head -c 6M /dev/zero && noise 3000003; } >plain
    folder=$(mktemp -d -p /dev/shm)
    gcz -1 -B1001K plain -o "$folder/packed"
    gcz -d "$folder/packed" -o "$folder/back"
    gcz -1 -B1001K -c plain | cmp - "$folder/packed"
    cmp plain "$folder/back"
    used=$(($(stat -c '%b * %B' "$folder/back")))
    rm -r "$folder"
    ((used < 16 * 2 ** 20))
}

@test "a tmpfs that fills up is an error, not a signal" {
    unshare -rm true 2>/dev/null || skip "no private mounts here"
    noise 9000001 >plain
    mkdir small
    fails_with 'small/out: cannot write: No space left*' unshare -rm \
        sh -c 'mount -t tmpfs -o size=3m none small && exec "$@"' - "$GCZ" plain -o small/out
}

@test "2,000 tiny files take one call and few descriptors" {
    mkdir tiny
    head -n 2000 text >expected
    split -l 1 -a 3 expected tiny/
    ulimit -n 128
    gcz -T4 tiny/*
    rm tiny/???
    gcz -d -T4 tiny/*
    cat tiny/??? | cmp - expected
}

@test "a size limit is an error that leaves no file" {
    noise 100000 >text
    gcz text -o big.gcz
    limited() (ulimit -f 8 && gcz "$@")
    fails_with 'text.gcz: cannot write: File too large; *' limited text
    fails_with 'big: cannot write: File too large; *' limited -d big.gcz
    folder_holds big.gcz text
}

@test "a full disk is an error that names the output and leaves no file" {
    fails_with '(stdout): cannot write: No space left*' into /dev/full gcz -c text
    fails_with '(stdout): cannot write: No space left*' into /dev/full gcz -c text text text
    gcz text -o ../text.gcz
    fails_with '(stdout): cannot write: No space left*' into /dev/full gcz -dc ../text.gcz{,,}
    fails_with '(stdout): cannot write: No space left*' into /dev/full gcz --help
    need_faults
    for faults in disk-full 'disk-full no-tmpfile'; do
        fails_with 'text.gcz: cannot write: No space left*' with_faults "$faults" gcz text
        folder_holds text
    done
}

@test "a failed close is an error that leaves no file" {
    need_faults
    for faults in close-fails 'close-fails no-tmpfile'; do
        fails_with 'text.gcz: cannot write: Input/output error' with_faults "$faults" gcz text
        folder_holds text
    done
    fails_with '(stdout): cannot write*' into out with_faults close-fails gcz -c text
}

@test "a file is replaced only by one that has reached the disk" {
    need_faults
    echo precious >text.gcz
    fails_with 'text.gcz: cannot write*' with_faults sync-fails gcz -f text
    same "$(<text.gcz)" precious
    folder_holds text text.gcz
}

@test "file systems without O_TMPFILE, RENAME_NOREPLACE or hard links work too" {
    need_faults
    for faults in no-tmpfile 'no-tmpfile no-rename-flags'{,' no-links'}; do
        with_faults "$faults" gcz text
        with_faults "$faults" gcz -f text
        gcz -dc text.gcz | cmp - text
        fails_with 'text: not a gcz archive' with_faults "$faults" gcz -d text -o out
        folder_holds text text.gcz
        rm text.gcz
    done
}
