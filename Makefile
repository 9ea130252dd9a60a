# Builds gcz into $(BUILD). `make help` lists the targets and settings.

BUILD ?= build
CFLAGS ?= -O2 -g

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:

# Put before a command, $(call brief,VERB) prints the verb and the target in its place.
IS_SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
brief = $(if $(filter 1,$V)$(IS_SILENT),,@printf '%-8s%s\n' $1 $@;)

# Use every core, unless -j says otherwise. Several goals, as in `make clean all`, keep their order.
ifeq ($(MAKELEVEL)$(word 2,$(MAKECMDGOALS))$(filter -j% --jobs%,$(shell printenv MAKEFLAGS)),0)
  MAKEFLAGS += --jobs=$(shell nproc)
endif

sources_in = $(sort $(wildcard $(foreach folder,$1,$(folder)/*.$2 $(folder)/*/*.$2 $(folder)/*/*/*.$2)))
objects_of = $(1:%=$(BUILD)/%.o)

WARNINGS := -Wall -Wextra -Wconversion
# gcz must run under `ulimit -s 64`. Tests need not, and sanitizers and -O0 make frames larger.
STACK_WARNING = $(if $(filter test/% -fsanitize% -O0,$< $(CC) $(CFLAGS)),,-Wframe-larger-than=36864)
C_DIALECT := -std=c17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I.
# The command and the shared library are linked from the same objects. Hidden names keep the calls
# between them direct.
SHAREABLE := -fPIC -fvisibility=hidden
COMPILE_C = $(CC) $(C_DIALECT) -pthread $(SHAREABLE) $(WARNINGS) $(WERROR) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
LIBS = $(CUDA_LIBS) -ldeflate -lz -lzstd -lm $(LDLIBS)

include mk/cuda.mk

# The library is all of gcz but its command line.
LIBRARY_OBJECTS := $(call objects_of,$(call sources_in,lib codecs util,c) $(GPU_SOURCES))
OBJECTS := $(sort $(call objects_of,$(call sources_in,cmd,c)) $(LIBRARY_OBJECTS))

include mk/settings.mk mk/library.mk

.PHONY: all clean help
all: $(BUILD)/gcz $(LIBRARY_FILES)
	@$(CPU_ONLY_NOTICE)

$(BUILD)/gcz: $(OBJECTS) $(BUILD)/link.settings
	$(call brief,link) $(LINK) -o $@ $(filter %.o,$^) $(LIBS)

$(BUILD)/%.c.o: %.c $(BUILD)/c.settings
	@mkdir -p $(@D)
	$(call brief,cc) $(COMPILE_C) $(STACK_WARNING) -MMD -MP -c -o $@ $<

# The numeric codec's loops are written to be vectorized, which gcc does at -O2 only for the
# simplest.
$(BUILD)/codecs/numeric/%.c.o: private COMPILE_C += -ftree-vectorize

$(BUILD)/%.cu.o: %.cu $(BUILD)/cuda.settings
	@mkdir -p $(@D)
	$(call brief,nvcc) $(COMPILE_CUDA) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

define HELP
make                 build gcz, libgcz.so and libgcz.a in $(BUILD)
make demo            compress and restore sample data, and compare with zlib
make test            run the tests of the codecs, the command, the library and the Python package
make test-programs   build what the tests run
make test-sanitized  run the tests under ASan and UBSan, built by clang
make test-threads    run the tests of the pipeline under TSan, built by clang
make test-clang      run the tests on an optimized build by clang
make test-aarch64    run the unit tests and decode the fixtures on aarch64, under qemu
make test-pip        build and install with pip from scratch, with and without nvcc; slow
make test-small-card run the GPU tests within the limits of a small card, on any GPU
make fuzz            run each fuzz target for FUZZ_SECONDS, by default 600
make lint            check formatting, and run the linters and the compilers' warnings
make bench           measure gcz beside other compressors
make install         install gcz, libgcz, wrappers, man pages and completions; builds if need be
make uninstall       remove what install put there
make dist            pack the last commit as $(BUILD)/gcz-VERSION.tar.gz
make deb             make a Debian package in $(BUILD)
make wheel           make a wheel of the Python package and the command, in $(BUILD)/wheel
make clean           remove $(BUILD)

demo, fuzz, lint, deb and the goals that run tests install the Debian packages that they lack.

BUILD=DIR            where to build
PREFIX=DIR           where to install; the default is /usr/local
LIBDIR=DIR           where to install libgcz; the default is PREFIX/lib
DESTDIR=DIR          a staging folder to put before PREFIX
CUDA=1, CUDA=0       insist on GPU support, or leave it out; by default it follows nvcc
CUDA_ARCHS="80 90"   the compute capabilities to build for, and PTX for the last; by default
                     all, but for demo and test only those of the cards that are present
V=1                  show each command in full
-j1                  one command at a time; the default for a single goal is one for each core
TEST_JOBS=N          how many test suites run at once; the default is 2
SUITES="FILE..."     the suites to run, in place of all
CORPUS=DIR           also count words in the text files of this folder
SNAPPY_SAMPLES=DIR   also read these Snappy files of other programs, each beside its plain file
PACKAGES=            install no Debian package, and use what is there
PYTHON=python3.13    the Python to build and test the wheel with, 3.11 or later
RUFF=ruff            lint with this ruff, and install none from PyPI
CC, CFLAGS, CPPFLAGS, LDFLAGS, LDLIBS, NVCC and NVCCFLAGS have their usual meanings.
endef

help:
	@:$(info $(HELP))

include mk/packages.mk mk/test.mk mk/variants.mk mk/fuzz.mk mk/demo.mk mk/lint.mk mk/install.mk
include mk/python.mk
-include test/bench/bench.mk
-include $(call sources_in,$(BUILD) $(BUILD)/*,d)
