#!/usr/bin/env bats
# --patch-from: archives that need another file.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"
# shellcheck source=helpers/far.bash
source "$HELPERS/far.bash"

setup() {
    enter_work_folder
    { noise $((3 * BLOCK + 77)) && cat text; } >old
    { tail -c 100000 old && edited old 2000; } >new
}

@test "a patch holds little more than the changes, and restores with its reference" {
    for options in -6 '-B64K -T5' '--long -B64K' '--codec=snappy --verify' -19; do
        read -ra words <<<"$options"
        gcz --patch-from=old "${words[@]}" -c new >new.gcz
        smaller_than new.gcz 4500
        piped new gcz --patch-from=old "${words[@]}" -T1 | cmp - new.gcz
        gcz -dc --patch-from=old new.gcz | cmp - new
        piped new.gcz gcz -d --patch-from=old | cmp - new
        reference_decoder old <new.gcz | cmp - new
    done
}

@test "a patch of numbers that changed in place is as small as the changed ones are" {
    python3 -c 'import random, struct
draw = random.Random(3)
rows = lambda count: [struct.pack("<256f", *(draw.gauss(0, 1) for _ in range(256))) for _ in range(count)]
table, changed = rows(2000), rows(200)
open("old", "wb").write(b"head!" + b"".join(table))
for at, row in zip(sorted(draw.sample(range(2000), 200)), changed):
    table[at] = row
open("new", "wb").write(b"head!" + b"".join(table))
open("changed", "wb").write(b"".join(changed))'
    gcz --patch-from=old new
    smaller_than new.gcz $(($(gcz <changed | wc -c) * 102 / 100))
    gcz -dc --patch-from=old new.gcz | cmp - new
}

@test "empty and tiny files work on either side" {
    : >empty
    echo x >tiny
    for pair in 'empty new' 'old empty' 'tiny tiny' 'tiny new' 'old old'; do
        read -r base file <<<"$pair"
        gcz --patch-from="$base" -c "$file" >patch.gcz
        gcz -dc --patch-from="$base" patch.gcz | cmp - "$file"
        reference_decoder "$base" <patch.gcz | cmp - "$file"
    done
    smaller_than patch.gcz 200
}

@test "-l shows that a patch needs its reference" {
    gcz --patch-from=old new
    matches "$(gcz -l new.gcz)" "*is a patch, and needs its reference of $(wc -c <old) bytes*"
    same "$(gcz -l --json new.gcz | json 'rows[0]["reference_bytes"]')" "$(wc -c <old)"
}

@test "a missing or wrong reference is an error that says so, before any output" {
    gcz --patch-from=old -c new >patch.gcz
    refuses() {
        fails_with "patch.gcz: $1" into out gcz -dc patch.gcz "${@:2}"
        [[ ! -s out ]]
    }
    refuses "is a patch, and needs its reference of $(wc -c <old) bytes; name it with --patch-from"
    refuses 'is a patch, *' --recover
    refuses 'cannot read the reference of --patch-from: No such file*' --patch-from=gone
    refuses 'cannot read the reference of --patch-from: Is a directory' --patch-from=.
    mkfifo fifo
    refuses 'the reference of --patch-from is not a file*' --patch-from=fifo
    refuses 'wrong reference: * has 300000 bytes, not *' --patch-from=text
    { head -c 8192 old | tail -c 4096 && head -c 4096 old && tail -c +8193 old; } >swapped
    refuses 'wrong reference: * the right size, but other bytes*' --patch-from=swapped
    run -1 into out reference_decoder swapped <patch.gcz
    fails_with 'new: cannot read the reference *: No such file*' gcz --patch-from=gone new
    [[ ! -e new.gcz ]]
}

@test "a reference that changes meanwhile is an error, and gives no wrong byte" {
    # change_after BYTES FILE: the rest of the file follows only once there is output.
    change_after() {
        head -c "$1" "$2"
        eventually test -s out
        printf changed | dd of=old bs=1 seek=400000 conv=notrunc status=none
        tail -c +$(($1 + 1)) "$2"
    }
    midway() { change_after "$1" "$2" | gcz --patch-from=old -B64K "$3" >out; }
    cp old original
    gcz --patch-from=old -B64K new
    fails_with '(stdin): the reference of --patch-from changed *' midway $((2 * BLOCK)) new -z
    rm out
    cp original old
    fails_with '(stdin): the reference of --patch-from changed *' midway 400 new.gcz -d
    head -c "$(wc -c <out)" new | cmp - out
}

@test "the reference is never removed or replaced" {
    cp old kept
    ln -s old link
    warns_with 'old: not removed: it is the reference' gcz --rm --patch-from=link old new
    [[ ! -e new ]]
    fails_with 'old: is also the reference*' gcz -df --patch-from=link new.gcz -o old
    fails_with 'old: is also the reference*' gcz -df --patch-from=old old.gcz
    cmp old kept
    gcz -d --rm --patch-from=old new.gcz
    folder_holds kept link new old old.gcz text
}

@test "-t, --range and --count-words take the reference, and other archives ignore it" {
    gcz --patch-from=old -B64K new
    gcz -t --patch-from=old new.gcz
    echo request >list
    gcz --count-words=list --patch-from=old new.gcz | cmp - <(gcz --count-words=list new)
    gcz -c text | gcz -d --patch-from=old | cmp - text
    # Without --long, no block needs another.
    damage flip-payload new.gcz 2
    gcz -dc --patch-from=old --range=200000:99999 new.gcz | cmp - <(tail -c +200001 new | head -c 99999)
    run -1 --separate-stderr gcz -d --patch-from=old --recover new.gcz -o out
    # shellcheck disable=SC2154 # bats sets it
    same "$(differs_only_where_lost out new <<<"$stderr")" "$BLOCK"
}

@test "a reference may be larger than the memory" {
    truncate -s 100M old
    cat new >>old
    gcz --patch-from=old --memory=64M -B1M -T16 new
    smaller_than new.gcz 4000
    gcz -dc --patch-from=old --memory=24M new.gcz | cmp - new
}

@test "the memory that a patch needs does not grow with the threads" {
    truncate -s 70M old
    cat new >>old
    for way in '--patch-from=old -c new' '--patch-from=old --long=22'; do
        read -ra options <<<"$way -B1M --device=cpu"
        run -1 --separate-stderr gcz "${options[@]}" --memory=24M -T1 < <(cat new)
        refusal=$stderr
        [[ $refusal =~ ([0-9]+)\ MiB\ of\ memory ]]
        enough=--memory=${BASH_REMATCH[1]}M
        run -1 --separate-stderr gcz "${options[@]}" --memory=24M -T64 < <(cat new)
        same "$stderr" "$refusal"
        gcz "${options[@]}" "$enough" -T64 < <(cat new) >tight.gcz
        gcz "${options[@]}" -T1 < <(cat new) | cmp - tight.gcz
    done
}

@test "a copy from before the reference, or across its end, is corrupt" {
    id=$(gcz --patch-from=text <new | gcz -l --json | json '"{reference_bytes}:{reference_checksum}".format(**rows[0])')
    linked 0 "$id" 'x,1:99:300001,0:99:199' <text >good.gcz
    gcz -dc --patch-from=text good.gcz | cmp - <(printf x && head -c 99 text && tail -c 99 text)
    for copy in 1:99:300002 1:99:99 1:99:1; do
        linked 0 "$id" "x,$copy" <text >bad.gcz
        fails_with 'bad.gcz: corrupt at block 1, *' gcz -t --patch-from=text bad.gcz
        run -1 into out reference_decoder text <bad.gcz
    done
}

@test "gcz reads zstd's patches, and a wrong reference gives no output" {
    need zstd
    zstd -qq --patch-from=old new -o patch.zst
    gcz -dc --patch-from=old patch.zst | cmp - new
    cat patch.zst patch.zst | gcz -d --patch-from=old | cmp - <(cat new new)
    tr a b <old >wrong
    fails_with 'patch.zst: wrong reference, or a damaged patch*' into out gcz -dc --patch-from=wrong patch.zst
    [[ ! -s out ]]
    noise 400000 | cat - new | zstd -qq --stream-size=$((400000 + $(wc -c <new))) --patch-from=old >large.zst
    piped large.zst gcz -d --patch-from=old | tail -c +400001 | cmp - new
    fails_with '(stdin): wrong reference, *' into out piped large.zst gcz -d --patch-from=wrong
    [[ ! -s out ]]
    fails_with 'patch.zst: wrong reference, *' gcz -d --patch-from=text patch.zst
    fails_with 'patch.zst: *if it is a patch, give --patch-from*' gcz -d patch.zst
    [[ ! -e patch ]]
    fails_with '--patch-from: --format=zstd cannot honour it*' gcz --format=zstd --patch-from=old new
}
