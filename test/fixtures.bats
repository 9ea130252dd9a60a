#!/usr/bin/env bats
# Tests that the archives in fixtures/, which a GPU wrote, decode without one.

# shellcheck source=helpers/common.bash
source "$BATS_TEST_DIRNAME/helpers/common.bash"

FIXTURES=$BATS_TEST_DIRNAME/fixtures

# decodes_fixtures COMMAND...: each archive gives the plain data whose sum was recorded.
decodes_fixtures() {
    local archive name
    for archive in "$FIXTURES"/*.gcz; do
        name=$(basename "$archive" .gcz)
        "$@" <"$archive" >"$name"
    done
    sha256sum --check --strict "$FIXTURES/plain.sha256"
}

@test "the CPU decodes every fixture" {
    decodes_fixtures gcz -d --device=cpu
}

@test "the reference decodes every fixture" {
    decodes_fixtures "${GCZ%/*}/gcz-reference"
}

@test "the fixtures hold blocks of every codec" {
    offered=$(gcz -h | sed -n 's/.*--codec=NAME *auto, //p' | tr -d , | tr ' ' '\n')
    held=$(cat "$FIXTURES"/*.gcz | gcz -lv --json |
        json '"\n".join(sorted({row["codec"] for row in rows if "codec" in row}))')
    same "$held" "$(printf '%s\nstored\n' "$offered" | sort)"
}

@test "make.sh lists the fixtures that are kept, and remakes their plain data" {
    "$FIXTURES/make.sh" "$GCZ" cpu fresh
    diff fresh/plain.sha256 "$FIXTURES/plain.sha256"
}
