#!/usr/bin/env bats
# Tests -r.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

make_tree() {
    mkdir -p tree/deep/er tree/empty
    echo one >tree/.hidden
    echo two >$'tree/deep/er/odd \n name'
    cp text tree/deep/text
}

regular_files() {
    find "$@" -type f | sort | xargs
}

@test "-r --rm goes there and back at any depth" {
    make_tree
    cp -a tree original
    gcz -r --rm tree
    same "$(find tree -type f ! -name '*.gcz')" ''
    gcz -rt tree
    same "$(gcz -rl --json tree | json 'rows[-1]["files"], rows[-1]["plain_bytes"]')" '(3, 300008)'
    gcz -rd --rm tree/
    diff -r tree original
}

@test "-r skips links, special files and archives, and -v says so" {
    mkdir tree outside
    echo kept >outside/file
    ln -s ../outside tree/to-folder
    ln -s ../text tree/to-file
    ln -s . tree/loop
    mkfifo tree/fifo
    gcz text -o tree/old.GCZ
    same "$(gcz -r --rm tree 2>&1)" ''
    same "$(regular_files .)" './outside/file ./text ./tree/old.GCZ'
    run -0 gcz -rv tree
    same "${#lines[@]}" 5
    same "${lines[0]}" 'gcz: tree/fifo: skipped: not a regular file'
    same "${lines[2]}" 'gcz: tree/old.GCZ: skipped: already an archive'
}

@test "-rd takes only archives, by the suffix of -S too" {
    mkdir tree
    cp text tree/a
    gcz -r --rm -S .z tree
    gcz text -o tree/b.gcz
    echo plain >tree/c
    gcz -rd --rm -S .z tree
    same "$(regular_files tree)" 'tree/a tree/b tree/c'
    cat tree/a tree/b | cmp - <(cat text text)
}

@test "-rv says how to take an archive that it skips" {
    mkdir tree
    gcz --format=zstd text -o tree/a.zst
    gcz text -o tree/b.gcz
    matches "$(gcz -rtv tree 2>&1)" '*a.zst: skipped: -r takes it with --format=zstd*b.gcz: intact*'
    matches "$(gcz -rtv --format=zstd tree 2>&1)" '*b.gcz: skipped: *--format=gcz*a.zst: intact*'
}

@test "-r follows a link that is named, takes files too, and keeps the order of names" {
    mkdir -p tree/b
    for name in c b/x a; do echo "$name" >"tree/$name"; done
    echo last >last
    ln -s tree link
    same "$(gcz -rc link last | gcz -d | xargs)" 'a b/x c last'
}

@test "-r on an empty folder does nothing, and does not read standard input" {
    mkdir empty
    same "$(gcz -r empty <text 2>&1)" ''
    folder_holds empty text
}

@test "-r goes on after a bad file, and keeps that one" {
    mkdir tree
    gcz text -o tree/b.gcz
    echo junk >tree/a.gcz
    fails_with 'tree/a.gcz: not a gcz archive' gcz -rd --rm tree
    same "$(regular_files tree)" 'tree/a.gcz tree/b'
    fails_with 'missing: No such file*' gcz -r missing tree
    gcz -dc tree/b.gcz | cmp - text
}
