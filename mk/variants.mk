# Tests other builds, each in a folder of its own: sanitized, by clang, for aarch64, and for a small
# GPU. The others leave out CUDA: sanitizers see only host code, and the driver clashes with their
# memory.

.PHONY: test-sanitized test-threads test-clang test-aarch64 test-small-card
test-sanitized test-threads test-clang test-aarch64 test-small-card: packages

VARIANT = BUILD=$(BUILD)/$(@:test-%=%) CUDA=0 PACKAGES= --no-print-directory
REPORTS = $(abspath $(BUILD))/$(@:test-%=%)/reports
# gcz ends without joining its threads. By default, TSan would then sleep a second at each exit.
SANITIZER_OPTIONS = log_path=$(REPORTS)/report:report_thread_leaks=0:atexit_sleep_ms=10

# $(call suites_or,DEFAULTS)
suites_or = $(if $(filter file,$(origin SUITES)),$1,$(SUITES))

# These test the build files and shell scripts, where a sanitizer has nothing to find.
SUITES_WITHOUT_GCZ := test/completions.bats test/install.bats test/make.bats test/wrappers.bats
# These have the most hand-overs between threads. SUITES names others.
PIPELINE_SUITES := test/devices.bats test/threads.bats test/progress.bats test/removal.bats \
    test/stalls.bats

# The parsers inline many copies of their inner loops. With a sanitizer's checks in each copy, one
# file would take minutes to compile.
LESS_INLINING := -Dalways_inline= -Dflatten= -Wno-pass-failed

# The sanitizer is part of CC, so that it reaches the linker too.
# $(call run_sanitized,FLAGS,PROGRAMS,SUITES)
define run_sanitized
+$(MAKE) $(VARIANT) CC='clang $1 $(LESS_INLINING)' CFLAGS='-O1 -g' \
    $(addprefix $(BUILD)/$(@:test-%=%)/,$2)
@rm -rf $(REPORTS) && mkdir $(REPORTS)
@CC='clang $1 $(LESS_INLINING)' GCZ=$(dir $(REPORTS))gcz \
    GCZ_SANITIZER=1 SANITIZER_REPORTS=$(REPORTS) \
    $(foreach tool,ASAN UBSAN TSAN,$(tool)_OPTIONS=$(SANITIZER_OPTIONS)) \
    test/run $(call suites_or,$3)
endef

test-sanitized:
	$(call run_sanitized,$(SANITIZERS),gcz gcz-reference gcz-mock-gpu unit-tests library-tests, \
	    $(addprefix $(BUILD)/sanitized/,unit-tests library-tests) \
	    $(filter-out $(SUITES_WITHOUT_GCZ),$(BATS_SUITES)))

test-threads:
	$(call run_sanitized,-fsanitize=thread,gcz gcz-mock-gpu library-tests, \
	    $(BUILD)/threads/library-tests $(PIPELINE_SUITES))

test-clang:
	$(MAKE) $(VARIANT) CC=clang WERROR=-Werror test

# A newer card compiles the PTX of compute capability 7.5, and so takes that card's code paths.
SMALL_CARD := $(BUILD)/small-card
SMALL_CARD_CALLS := cudaDeviceGetAttribute cudaFuncSetAttribute cudaMemGetInfo cudaMalloc cudaFree
SMALL_CARD_LIMITS := $(SMALL_CARD)/test/helpers/small_card.cu.o
# These need a GPU for some of their tests. gpu_faults.bats has limits of its own.
GPU_SUITES = $(shell grep -lE '(has|need)_gpu|device=gpu' $(BATS_SUITES))

test-small-card:
	$(MAKE) $(VARIANT) CUDA=1 CUDA_ARCHS=75 $(SMALL_CARD_LIMITS)
	$(MAKE) $(VARIANT) CUDA=1 CUDA_ARCHS=75 \
	    LDFLAGS='$(LDFLAGS) $(SMALL_CARD_LIMITS) $(SMALL_CARD_CALLS:%=-Wl,--wrap=%)' \
	    $(SMALL_CARD)/gcz $(SMALL_CARD)/unit-tests
	@$(SMALL_CARD)/gcz --device=gpu -c Makefile >/dev/null # without a GPU, every test would skip
	@GCZ=$(abspath $(SMALL_CARD))/gcz \
	    test/run $(call suites_or,$(SMALL_CARD)/unit-tests $(GPU_SUITES))

AARCH64 := $(BUILD)/aarch64
AARCH64_ROOT := $(abspath $(AARCH64))/root
AARCH64_LIBRARIES := $(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu
AARCH64_PROGRAMS := gcz gcz-reference $(notdir $(filter %/unit-tests,$(call suites_or,/unit-tests)))

$(AARCH64_ROOT)/unpacked: mk/variants.mk | packages
	packaging/scripts/unpack-packages arm64 $(@D) libdeflate-dev libxxhash-dev libzstd-dev zlib1g-dev libsnappy-dev
	@touch $@

# These scripts run each program under qemu, so the tests can call them like the programs.
$(AARCH64)/qemu/%: mk/variants.mk
	@mkdir -p $(@D)
	printf '#!/bin/sh\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu %s "$$@"\n' \
	    $(abspath $(AARCH64))/$* >$@
	@chmod +x $@

test-aarch64: $(AARCH64_ROOT)/unpacked $(AARCH64_PROGRAMS:%=$(AARCH64)/qemu/%)
	$(MAKE) $(VARIANT) CC=aarch64-linux-gnu-gcc WERROR=-Werror \
	    CPPFLAGS='-isystem $(AARCH64_ROOT)/usr/include' LDFLAGS=-L$(AARCH64_LIBRARIES) \
	    LDLIBS=-l:libstdc++.so.6 $(AARCH64_PROGRAMS:%=$(AARCH64)/%)
	@GCZ=$(abspath $(AARCH64))/qemu/gcz \
	    test/run $(call suites_or,$(AARCH64)/qemu/unit-tests test/fixtures.bats)
