# The Debian packages that each goal needs. A goal without a list installs nothing.

COMPILER_PACKAGES := gcc libc6-dev libdeflate-dev libxxhash-dev libzstd-dev zlib1g-dev $(if $(filter 1,$(CUDA)),g++)

packages_for_demo := $(COMPILER_PACKAGES)
# The bats tests make files of other formats, and check that gcz names their tools.
packages_for_test := $(COMPILER_PACKAGES) libsnappy-dev bats python3 bzip2 lz4 xz-utils zstd
packages_for_test += acl bash-completion dpkg-dev file fish flac git less logrotate pkgconf zsh
packages_for_test += parallel pigz python3-snappy tabix time
packages_for_test += golang-go golang-github-klauspost-compress-dev python3-zstandard
packages_for_test += python3-dev python3-numpy python3-pip python3-pytest python3-zarr
packages_for_test-pip := $(COMPILER_PACKAGES) bats git python3-dev python3-venv
packages_for_test-small-card := $(packages_for_test)
packages_for_test-clang := $(packages_for_test) clang
packages_for_test-sanitized := $(packages_for_test-clang) libclang-rt-dev llvm
packages_for_test-threads := $(packages_for_test-sanitized)
packages_for_test-aarch64 := bats python3 gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
    libstdc++6-arm64-cross qemu-user
packages_for_fuzz := $(COMPILER_PACKAGES) libsnappy-dev clang libclang-rt-dev python3
packages_for_deb := $(COMPILER_PACKAGES) dpkg-dev
packages_for_lint := $(COMPILER_PACKAGES) libsnappy-dev \
    clang-format clang-tidy mandoc mypy python3-dev python3-venv shellcheck

PACKAGES := $(sort $(foreach goal,$(MAKECMDGOALS),$(packages_for_$(goal))))

.PHONY: packages
packages:
	@packaging/scripts/install-packages $(PACKAGES)

# Every object waits for a settings file, so this holds back all compilers, also under -j.
ifneq ($(PACKAGES),)
$(SETTINGS_FILES): | packages
endif
