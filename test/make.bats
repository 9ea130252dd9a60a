#!/usr/bin/env bats
# Tests the build: the choice of CUDA, rebuilds, installing packages, and the totals of test/run.

bats_require_minimum_version 1.5.0

# Each test gets the real build files around a few empty sources.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset SANITIZER_REPORTS TEST_JOBS
    mocks=$PWD/mocks
    calls=$PWD/calls
    mkdir -p "$mocks" cmd cuda lib test/helpers
    cp -r "$BATS_TEST_DIRNAME"/../{Makefile,mk,packaging} .
    touch cmd/main.c cmd/extra.c cuda/absent.c cuda/kernel.cu lib/gcz.h test/helpers/mock_gpu.c
}

# mock NAME SCRIPT
mock() {
    printf '#!/bin/sh\n%s\n' "$2" >"$mocks/$1"
    chmod +x "$mocks/$1"
}

# An empty environment keeps out the settings of the make that runs these tests.
# `true` as the compiler makes a whole build instant.
quick_make() {
    env -i PATH="$mocks:$PATH" make CC=true NM=true OBJCOPY=true AR=true NVCC=no-nvcc "$@"
}

# mock_debian USER_ID SUDO_STATUS: a system that lacks zlib's headers, and where compiling fails.
mock_debian() {
    mock id "echo $1"
    mock sudo "[ $2 = 0 ] && echo sudo >>'$calls' && shift && exec \"\$@\""
    mock dpkg-query 'case "$*" in *zlib1g-dev) exit 1 ;; *) echo installed ;; esac'
    mock apt-get "echo \"apt-get \$*\" >>'$calls'"
    mock mock-cc "echo compile >>'$calls'; exit 1"
}

# Leaves a tree that make takes for built.
pretend_to_build() {
    quick_make "$@"
    quick_make --touch "$@"
}

@test "without nvcc, make builds for the CPU and says how to get the toolkit" {
    run -0 quick_make
    [[ $output == *cuda/absent.c* ]]
    [[ $output == *CPU-only*"CUDA Toolkit"*https://* ]]
}

@test "without nvcc, CUDA=1 fails before it builds anything" {
    run -2 quick_make CUDA=1
    [[ $output == *"no-nvcc was not found"*"CUDA Toolkit"* ]]
    [[ ! -e build ]]
}

@test "CUDA=0 leaves out the GPU code without a word" {
    run -0 quick_make --silent CUDA=0
    [[ -z $output ]]
}

@test "CUDA takes only 1 and 0" {
    run -2 quick_make CUDA=yes
    [[ $output == *"must be 1 or 0"* ]]
}

@test "with nvcc, make builds for CUDA_ARCHS and links the runtime from where nvcc says" {
    mock nvcc "echo '#\$ LIBRARIES=  \"-L/toolkit/lib\"' >&2"
    run -0 quick_make --dry-run NVCC=nvcc CUDA_ARCHS=90
    [[ $output == *code=sm_90*code=compute_90* ]]
    [[ $output == *"-L/toolkit/lib -lcudart_static"* ]]
    [[ $output != *sm_75* && $output != *absent.c* ]]
}

# mock_nvcc VERSION ARCHITECTURE...
mock_nvcc() {
    mock nvcc "case \$1 in
        --version) echo 'Cuda compilation tools, release $1, V$1.89' ;;
        --list-gpu-arch) printf 'compute_%s\n' ${*:2} ;;
    esac"
}

# code_for ARGUMENT...: what that make would compile the kernels to.
code_for() {
    quick_make --dry-run NVCC=nvcc PACKAGES= "$@" | grep -m 1 'cuda/kernel.cu$' |
        grep -oP ',code=\K\w+' | xargs
}

@test "make builds for compute capabilities 10.0 and 12.0 where nvcc can" {
    mock_nvcc 12.4 70 75 80 86 89 90
    [[ $(code_for) == 'sm_75 sm_80 sm_90 compute_90' ]]
    mock_nvcc 13.0 75 80 86 89 90 100 110 103 120 121
    [[ $(code_for) == 'sm_75 sm_80 sm_100 sm_120 sm_90 compute_90' ]]
}

@test "demo and test build only for the cards that are present" {
    touch test/helpers/{failing_cuda,crowd_gpu,gpu_client}.cu
    mock_nvcc 13.0 75 80 90 100 120
    all='sm_75 sm_80 sm_100 sm_120 sm_90 compute_90'
    mock nvidia-smi 'echo 8.6'
    [[ $(code_for demo) == 'sm_80 compute_80' && $(code_for test) == 'sm_80 compute_80' ]]
    [[ $(code_for) == "$all" && $(code_for test install) == "$all" ]]
    [[ $(code_for test CUDA_ARCHS=90) == 'sm_90 compute_90' ]]
    mock nvidia-smi 'printf "12.0\n7.5\n12.0\n"'
    [[ $(code_for demo) == 'sm_75 sm_120 compute_120' ]]
    mock nvidia-smi 'echo NVIDIA-SMI has failed; exit 9'
    [[ $(code_for demo) == "$all" ]]
}

@test "an nvcc before CUDA 12 is refused by name, before anything is compiled" {
    mock_nvcc 11.8 75 80 90
    run -2 quick_make NVCC=nvcc
    [[ $output == *"$mocks/nvcc is of CUDA 11.8, which is too old"*"12 or later"*CUDA=0* ]]
    [[ ! -e build ]]
    quick_make NVCC=nvcc clean
    quick_make NVCC=nvcc CUDA=0
}

@test "make prints a short line for each file, and V=1 the commands" {
    run -0 quick_make CUDA=0
    [[ $(sort <<<"$output" | xargs) == "cc build/cmd/extra.c.o cc build/cmd/main.c.o \
cc build/cuda/absent.c.o link build/gcz link build/libgcz.so pack build/libgcz.a" ]]
    run -0 quick_make CUDA=0 V=1
    [[ $output == *"true -std=c17 "*" -o build/cmd/main.c.o cmd/main.c"* ]]
}

@test "make uses every core, unless -j or several goals are given" {
    mock nproc 'echo 7'
    # shellcheck disable=SC2016 # make expands it
    flags() { quick_make CUDA=0 --eval='flags:; @echo " $$MAKEFLAGS "' "$@" flags; }
    [[ $(flags) == *' -j7 '* && $(flags -j3) == *' -j3 '* ]]
    [[ $(flags -j1) != *-j7* && $(flags clean) != *-j* ]]
}

@test "new compiler flags recompile, and new linker flags only relink" {
    pretend_to_build CUDA=0 CPPFLAGS="-DNAME='\"a b\"'"
    run -0 quick_make --question CUDA=0 CPPFLAGS="-DNAME='\"a b\"'" build/gcz

    run -0 quick_make --dry-run CUDA=0 CPPFLAGS="-DNAME='\"a b\"'" LDFLAGS=-s
    [[ $output == *"-s -o build/gcz"* && $output != *" -c "* ]]

    run -0 quick_make --dry-run CUDA=0
    [[ $output == *" -c -o build/cmd/main.c.o"* ]]
}

@test "turning CUDA on relinks, and keeps the C objects" {
    mock nvcc true
    pretend_to_build CUDA=0
    run -0 quick_make --dry-run CUDA=1 NVCC=nvcc
    [[ $output == *"-o build/gcz"*-lcudart_static* ]]
    [[ $output != *" -c -o build/cmd/main.c.o"* ]]
}

@test "removing a source relinks" {
    pretend_to_build CUDA=0
    rm cmd/extra.c
    run -0 quick_make --dry-run CUDA=0
    [[ $output == *"-o build/gcz"* && $output != *extra.c* ]]
}

@test "lint refuses an include that points up the layers" {
    mkdir codecs util
    echo '#include "util/bits.h"' | tee cmd/main.c >util/size.c
    quick_make lint-includes
    echo '#include "lib/io/sink.h"' >cuda/kernel.cu
    run -2 quick_make lint-includes
    [[ $output == *cuda/kernel.cu:1:*"cuda may include only from: cuda codecs util"* ]]
}

@test "lint keeps the command to gcz.h, and its reports to one private header" {
    mkdir codecs util cmd/reports
    echo '#include "lib/gcz.h"' >cmd/main.c
    echo '#include "lib/private.h"' >cmd/reports/list.c
    quick_make lint-includes
    for header in lib/private.h codecs/codec.h util/status.h cmd/reports/internal.h; do
        echo "#include \"$header\"" >cmd/extra.c
        run -2 quick_make lint-includes
        [[ $output == *cmd/extra.c:1:*"sees only lib/gcz.h of the library"* ]]
    done
    mv cmd/extra.c cmd/reports
    echo '#include "lib/io/sink.h"' >cmd/reports/list.c
    run -2 quick_make lint-includes
    [[ $output == *cmd/reports/list.c:1:*"only lib/gcz.h and lib/private.h"* ]]
}

@test "plain make installs nothing" {
    mock_debian 0 0
    run -0 quick_make
    [[ ! -e $calls ]]
}

@test "when they may not install, demo and test print the line that does, and stop" {
    mock_debian 1000 1
    for goal in demo test; do
        run -2 quick_make -j4 CC=mock-cc "$goal"
        grep -Fx 'sudo apt-get update && sudo apt-get install -y zlib1g-dev' <<<"$output"
        [[ ! -e $calls ]]
    done
}

@test "as root, test installs what is missing before it compiles, also under -j" {
    mock_debian 0 1
    run -2 quick_make -j4 CC=mock-cc test
    [[ $(<"$calls") == $'apt-get update\napt-get install -y --no-install-recommends zlib1g-dev\ncompile'* ]]
}

@test "demo installs through a sudo that needs no password" {
    mock_debian 1000 0
    run -2 quick_make CC=mock-cc demo
    [[ $(<"$calls") == *$'sudo\napt-get update\nsudo\napt-get install'*zlib1g-dev* ]]
}

@test "an empty PACKAGES skips the installing" {
    mock_debian 0 0
    run -2 quick_make -j1 CC=mock-cc PACKAGES= test
    [[ $(<"$calls") == compile ]]
}

@test "test/run sums its suites, and names skips with their reasons" {
    mock first 'printf "1..2\nok 1 - a\nok 2 - b # SKIP no GPU\n"'
    mock second 'printf "ok 1 c\n1..1\n"'
    run -0 "$BATS_TEST_DIRNAME/run" "$mocks/first" "$mocks/second"
    [[ $output == *"skipped: first: b (no GPU)"* ]]
    [[ ${lines[-1]} == "2 passed, 0 failed, 1 skipped" ]]
}

@test "test/run counts a failed test, a crash and an early end as one failure each" {
    mock fails 'printf "1..1\nnot ok 1 a\n"; exit 1'
    mock crashes 'printf "1..1\nok 1 b\n"; exit 139'
    mock ends-early 'printf "1..2\nok 1 c\n"'
    run -1 "$BATS_TEST_DIRNAME/run" "$mocks/fails" "$mocks/crashes" "$mocks/ends-early"
    [[ ${lines[-1]} == "2 passed, 3 failed" ]]
}

@test "test/run runs suites side by side, and those after -- alone" {
    mkfifo meeting
    mock first 'timeout 60 sh -c "echo >meeting" && sleep 0.2 && touch ended && printf "1..1\nok 1\n"'
    mock second 'timeout 60 cat meeting && printf "1..1\nnot ok 1 b\n"'
    mock last 'test -e ended && printf "1..1\nok 1 c\n"'
    TEST_JOBS=2 run -1 "$BATS_TEST_DIRNAME/run" "$mocks"/{first,second} -- "$mocks/last"
    [[ ${lines[-2]} == "FAILED: second: b" && ${lines[-1]} == "2 passed, 1 failed" ]]
}

@test "test/run counts a sanitizer's report as a failure, though every test passed" {
    mkdir reports
    mock suite 'echo overflow >reports/found.1; printf "1..1\nok 1 a\n"'
    SANITIZER_REPORTS=reports run -1 "$BATS_TEST_DIRNAME/run" "$mocks/suite"
    [[ $output == *overflow* && ${lines[-1]} == "1 passed, 1 failed" ]]
}
