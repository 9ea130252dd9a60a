#!/usr/bin/env bats
# Tests pip's builds of the last commit, from scratch. They take minutes, so `make test-pip` has them.

bats_require_minimum_version 1.5.0

CHECKOUT=$(realpath "$BATS_TEST_DIRNAME/../..")

setup() {
    unset MAKEFLAGS MAKELEVEL CUDA PYTHONPATH
    cd "$BATS_TEST_TMPDIR" || return
    # This is a new repository, because pip's partial clone of a shallow one can fork without end.
    git -C "$CHECKOUT" archive --prefix=clone/ HEAD | tar -x
    git -C clone init --quiet
    git -C clone add .
    git -C clone -c user.name=test -c user.email=test commit --quiet --message=sources
    "${PYTHON:-python3}" -m venv "a venv"
}

pip() {
    "a venv/bin/python" -m pip "$1" --quiet --no-index --no-cache-dir "${@:2}"
}

need_nvcc() {
    command -v "${NVCC:-nvcc}" >/dev/null || skip "nvcc is not installed"
}

install_from_git() {
    pip install "git+file://$PWD/clone"
}

install_from_wheel() {
    pip wheel ./clone
    pip install ./gcz-*.whl
}

# works BUILD: the package and the command read each other's archives, with the sources gone.
works() {
    rm -rf clone
    seq 100000 >text
    [[ $("a venv/bin/gcz" -V) == *"$1"* ]]
    "a venv/bin/gcz" text
    "a venv/bin/python" -c 'import gcz
gcz.open("copy.gcz", "wb").write(gcz.open("text.gcz").read())'
    "a venv/bin/gcz" -dc copy.gcz | cmp - text
    run -1 grep -E 'lib(cuda|nv|gcz)|not found' < <(ldd "a venv"/lib/*/site-packages/gcz/*.so)

    "a venv/bin/python" -m pip uninstall --quiet --yes gcz
    [[ -z $(find "a venv" -name 'gcz*') ]]
}

@test "from a git URL, without nvcc" {
    NVCC=no-nvcc install_from_git
    works 'without CUDA'
}

@test "from a wheel, without nvcc" {
    NVCC=no-nvcc install_from_wheel
    works 'without CUDA'
}

@test "from a git URL, with nvcc" {
    need_nvcc
    install_from_git
    works '(CUDA '
}

@test "from a wheel, with nvcc" {
    need_nvcc
    install_from_wheel
    works '(CUDA '
}

@test "from a source distribution" {
    (cd clone && PYTHONPATH=python "../a venv/bin/python" -c 'import build_backend as b; b.build_sdist("..")')
    NVCC=no-nvcc pip install ./gcz-*.tar.gz
    works 'without CUDA'
}
