#!/usr/bin/env bats
# Tests make install, uninstall, dist and deb. The tests that compile use the last commit.

load helpers/common

CHECKOUT=$(realpath "$BATS_TEST_DIRNAME/..")
# Without forced inlining, the build takes half as long.
QUICK=(--jobs=2 CUDA=0 'CFLAGS=-O0 -Dalways_inline= -Dflatten=' PACKAGES=)

# An empty environment keeps out the settings of the make that runs these tests.
bare_make() {
    env -i PATH="$PATH" make --no-print-directory "$@"
}

# The real build files around a tiny program, and an nvcc that makes C objects.
enter_small_project() {
    mkdir -p project/{cmd,cuda,lib} toolkit
    cp "$CHECKOUT/lib/gcz.h" project/lib
    cp -r "$CHECKOUT"/{Makefile,mk,man,packaging} project
    cat >toolkit/mock-nvcc <<'END'
#!/bin/bash
[[ $1 == --* ]] || cc -x c "${@: -4}"
END
    chmod +x toolkit/mock-nvcc
    TOOLKIT=$PWD/toolkit
    cd project || return
    echo 'int puts(const char *); extern char kind[]; int main(void) { puts(kind); }' >cmd/main.c
    echo 'char kind[] = "without CUDA";' >cuda/absent.c
    echo 'char kind[] = "with CUDA";' >cuda/kernel.cu
}

small_make() {
    bare_make NVCC=mock-nvcc LIBS= "$@"
}

files_under() {
    find "$1" -type f -printf '%P %m\n' -o -type l -printf '%P -> %l\n' | sort
}

need_checkout() {
    need git
    [[ -e $CHECKOUT/.git ]] || skip "this is no git checkout"
}

# Enters the unpacked tarball. The tests share it, so that it is compiled once.
enter_tarball() {
    need_checkout
    if [[ ! -e $BATS_FILE_TMPDIR/dist ]]; then
        bare_make -C "$CHECKOUT" BUILD="$BATS_FILE_TMPDIR/dist" dist
        tar -C "$BATS_FILE_TMPDIR" -xf "$BATS_FILE_TMPDIR"/dist/*.tar.gz
    fi
    cd "$BATS_FILE_TMPDIR"/gcz-* || return
}

needs_no_cuda_library() {
    run -0 ldd "$1"
    matches "$output" '*libc.so*'
    run -1 grep -E '^\s*lib(cuda|nv)|not found' <<<"$output"
}

# works_from FOLDER: the commands in it, with no other gcz on PATH.
works_from() {
    cd "$BATS_TEST_TMPDIR/work" || return
    env -i PATH="$1" gcz -o copy.gcz text
    env -i PATH="$1" gczcat copy.gcz | cmp - text
    env -i PATH="$1" ungcz copy.gcz
    cmp copy text
    same "$("$1/gczgrep" -c cache copy.gcz)" 5000
    needs_no_cuda_library "$1/gcz"
}

@test "install builds, and puts each file under DESTDIR and PREFIX, whatever the umask" {
    enter_small_project
    umask 077
    small_make install DESTDIR="$PWD/a stage" PREFIX="/it's,  here"
    same "$(files_under "a stage/it's,  here")" "\
bin/gcz 755
bin/gczcat -> gcz
bin/gczgrep 755
bin/gczless 755
bin/ungcz -> gcz
include/gcz.h 644
lib/libgcz.a 644
lib/libgcz.so -> libgcz.so.1
lib/libgcz.so.1 755
lib/pkgconfig/gcz.pc 644
lib/pkgconfig/libgcz.pc -> gcz.pc
share/bash-completion/completions/gcz 644
share/bash-completion/completions/gczcat -> gcz
share/bash-completion/completions/ungcz -> gcz
share/fish/vendor_completions.d/gcz.fish 644
share/fish/vendor_completions.d/gczcat.fish -> gcz.fish
share/fish/vendor_completions.d/ungcz.fish -> gcz.fish
share/gcz/magic 644
share/man/man1/gcz.1 644
share/man/man1/gczcat.1 -> gcz.1
share/man/man1/gczgrep.1 -> gcz.1
share/man/man1/gczless.1 -> gcz.1
share/man/man1/ungcz.1 -> gcz.1
share/man/man3/gcz.3 644
share/man/man5/gcz.5 644
share/zsh/site-functions/_gcz 644"
    same "$(find "a stage" -type d ! -perm -755)" ""
}

@test "install can be repeated, and uninstall removes its files and no others" {
    enter_small_project
    mkdir -p "a stage/usr/local/bin"
    touch "a stage/usr/local/bin/other"
    small_make install DESTDIR="$PWD/a stage"
    small_make install DESTDIR="$PWD/a stage"
    small_make uninstall DESTDIR="$PWD/a stage"
    same "$(files_under "a stage")" "usr/local/bin/other 644"
}

@test "install without nvcc on PATH keeps the build with CUDA, and writes nothing into it" {
    enter_small_project
    PATH=$TOOLKIT:$PATH small_make CFLAGS=-O1 CUDA_ARCHS=90
    before=$(find build -printf '%p %T@\n')
    small_make install PREFIX="$PWD/prefix"
    same "$(prefix/bin/gcz)" "with CUDA"
    same "$(find build -printf '%p %T@\n')" "$before"
}

@test "install refuses a build that is older than its sources, and all install renews it" {
    enter_small_project
    PATH=$TOOLKIT:$PATH small_make
    find . -type f -exec touch -d '1 minute ago' {} +
    echo 'char kind[] = "newer";' >cuda/kernel.cu
    run -2 small_make install PREFIX="$PWD/prefix"
    matches "$output" '*older than its sources. Run make*'
    [[ ! -e prefix ]]

    PATH=$TOOLKIT:$PATH small_make -j2 all install PREFIX="$PWD/prefix"
    same "$(prefix/bin/gcz)" newer
}

@test "install builds with CC, CFLAGS, LDFLAGS and NVCC" {
    enter_small_project
    run -0 bare_make --dry-run install CC=my-cc CFLAGS=-Omine LDFLAGS=-Lmine NVCC="$TOOLKIT/mock-nvcc"
    grep -E ' my-cc .*-Omine .*cmd/main.c$' <<<"$output"
    grep -E '/mock-nvcc .*cuda/kernel.cu$' <<<"$output"
    grep -E ' my-cc .*-Omine -Lmine -o build/gcz ' <<<"$output"
}

@test "install refuses a ~ that the shell did not expand" {
    enter_small_project
    run -2 small_make install 'PREFIX=~/.local'
    matches "$output" '*Write ?HOME for the ~*'
    [[ ! -e '~' ]]
}

@test "outside a git checkout, dist says that it needs one" {
    enter_small_project
    run -2 small_make dist
    matches "$output" '*needs a git checkout*'
}

@test "the gcz under test, with or without CUDA, needs no CUDA library" {
    needs_no_cuda_library "$GCZ"
}

@test "the tarball is named for its version, and installs without git" {
    enter_tarball
    [[ ! -e .git ]]
    prefix="$BATS_TEST_TMPDIR/a prefix"
    bare_make "${QUICK[@]}" install PREFIX="$prefix"
    read -r _ version _ < <("$prefix/bin/gcz" -V)
    same "${PWD##*/}" "gcz-$version"
    same "$(ls ../dist)" "gcz-$version.tar.gz"
    works_from "$prefix/bin"
}

# Writes the whole programs among the examples of gcz(3) to example1.c and so on.
extract_examples() {
    awk '/^\.Bd -literal/ { text = ""; next }
         /^\.Ed/ && text ~ /int main/ { gsub(/\\e/, "\\", text); printf "%s", text >("example" ++n ".c") }
         { text = text $0 "\n" }' "$1"
}

@test "the examples of gcz(3) and the README build with pkg-config, against either installed library" {
    need pkg-config nm
    enter_tarball
    prefix="$BATS_TEST_TMPDIR/a prefix"
    bare_make "${QUICK[@]}" install PREFIX="$prefix"
    cd "$BATS_TEST_TMPDIR/work"
    extract_examples "$prefix/share/man/man3/gcz.3"
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    same "gcz $(pkg-config --modversion gcz)" "$("$prefix/bin/gcz" -V | cut -d ' ' -f 1,2)"
    build() { eval "cc -std=c99 -Wall -Wextra -Wpedantic -Werror $1.c -o $1 $(pkg-config "${@:2}" gcz)"; }

    awk '/^```/ { is_c = /c$/; next } is_c' "$CHECKOUT/README.md" >readme.c
    for example in example{1,2,3} readme; do build "$example" --cflags --libs; done
    LD_LIBRARY_PATH=$prefix/lib ./readme | gcz -d | cmp - <(head -c 100000 /dev/zero)
    matches "$(LD_LIBRARY_PATH=$prefix/lib ./example1)" '*: to be or not to be'
    LD_LIBRARY_PATH=$prefix/lib ./example2 <text >text.zst
    same "$(LD_LIBRARY_PATH=$prefix/lib ./example3 <text.zst)" "$(tail -c +1001 text | head -c 80)"

    functions=$(grep -oP '^\w.*[ *]\Kgcz_\w+(?=\()' "$prefix/include/gcz.h" | grep -vx gcz_watcher | sort)
    same "$(nm -D --defined-only "$prefix/lib/libgcz.so" | grep -oP ' [^A] \K\w+' | sort)" "$functions"
    same "$(nm -g --defined-only "$prefix/lib/libgcz.a" | grep -oP ' \w \K.+' | sort)" "$functions"
    for name in $functions; do grep -qw "$name" "$prefix/share/man/man3/gcz.3"; done

    rm "$prefix"/lib/libgcz.so*
    build example2 --static --cflags --libs
    ./example2 <text | cmp - text.zst
}

@test "the Debian package has its dependencies, documents and checksums, and a gcz that works" {
    need dpkg dpkg-shlibdeps
    enter_tarball
    bare_make "${QUICK[@]}" deb
    package=$PWD/build/gcz_${PWD##*/gcz-}_$(dpkg --print-architecture).deb
    matches "$(dpkg --field "$package" Depends)" '*libc6 (>= *'
    same "$(dpkg --contents "$package" | awk '{ print $2 }' | sort -u)" root/root

    dpkg -x "$package" "$BATS_TEST_TMPDIR/root"
    cd "$BATS_TEST_TMPDIR/root"
    dpkg --info "$package" md5sums | md5sum --check --quiet
    grep -q 'Copyright .* The gcz authors' usr/share/doc/gcz/copyright
    gzip -t usr/share/man/{man1/{gcz,ungcz,gczcat,gczgrep,gczless}.1,man3/gcz.3,man5/gcz.5}.gz usr/share/doc/gcz/changelog.gz
    compgen -G "usr/lib/*-linux-*/libgcz.so.1"
    [[ -f usr/share/zsh/vendor-completions/_gcz ]]
    works_from "$PWD/usr/bin"
}

@test "installed from a clone, gcz works after the clone is gone" {
    need_checkout
    git clone --quiet --depth=1 "file://$CHECKOUT" clone
    bare_make -C clone "${QUICK[@]}" install PREFIX="$PWD/prefix"
    rm -rf clone
    works_from "$PWD/prefix/bin"
}
