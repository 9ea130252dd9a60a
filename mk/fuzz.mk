# Builds the fuzzer in a folder of its own, seeds it, and runs its targets.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=
FUZZ_JOBS ?= $(shell nproc)
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz

FUZZER_OBJECTS := $(REFERENCE_OBJECTS) $(call objects_of,$(call sources_in,test/fuzz,c) \
    $(addprefix test/unit/,checks.c samples.c words_engine.c))

# Coverage tracing is off for the test code. It would halve the speed, and steer the fuzzer towards
# that code and away from gcz.
$(FUZZER_OBJECTS): private COMPILE_C += $(UNTRACED)

# With the sanitizers and tracing, clang 14 takes over seven minutes for the inlined parsers.
$(call objects_of,codecs/match/parse.c): private COMPILE_C += $(NOT_INLINED)

$(BUILD)/fuzzer: $(FUZZER_OBJECTS) $(LIBRARY_OBJECTS) $(BUILD)/link.settings
	$(call brief,link) $(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) -lsnappy $(LIBS)

.PHONY: fuzz fuzz-build
fuzz: fuzz-build
	@test/fuzz/run $(FUZZ_BUILD) $(FUZZ_SECONDS) $(FUZZ_JOBS) $(FUZZ_TARGETS)

fuzz-build: packages
	$(MAKE) BUILD=$(FUZZ_BUILD) CUDA=0 CC=$(FUZZ_CC) UNTRACED=-fno-sanitize=fuzzer-no-link \
	    NOT_INLINED='$(LESS_INLINING)' \
	    CFLAGS='-O2 -g -fsanitize=fuzzer-no-link $(SANITIZERS)' $(FUZZ_BUILD)/fuzzer $(FUZZ_BUILD)/gcz
	python3 test/fuzz/seeds.py $(FUZZ_BUILD)/gcz $(FUZZ_BUILD)/corpus
