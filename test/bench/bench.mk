# make bench DIR=folder [NVCOMP=prefix] [BENCH_OPTIONS=...]: gcz beside the peers that are present.

PEER_FOLDER := $(BUILD)/peers
# The peers share the method and the output of -b.
PEER_OBJECTS := $(call objects_of,$(addprefix cmd/reports/benchmark/,one_core.c report.c sample.c) \
    cmd/messages/json.c cmd/messages/message.c) $(LIBRARY_OBJECTS)
NVCOMP_INCLUDES = $(if $(NVCOMP),-isystem $(NVCOMP)/include)
NVCOMP_LIBS = $(if $(NVCOMP),-L$(NVCOMP)/lib -Xlinker -rpath=$(abspath $(NVCOMP)/lib)) -lnvcomp

# Looking for the peers takes a moment, which other goals are spared.
ifneq ($(filter bench bench-peers,$(MAKECMDGOALS)),)
  has_header = $(shell $1 -E -include $2 /dev/null >/dev/null 2>&1 && echo yes)
  PEERS := $(if $(call has_header,$(CC) $(CPPFLAGS) -x c,snappy-c.h),libsnappy) \
      $(if $(call has_header,$(CC) $(CPPFLAGS) -x c,zstd.h),libzstd)
  ifeq ($(CUDA),1)
    PEERS += $(if $(NVCOMP)$(call has_header,$(NVCC) -x cu,nvcomp/version.h),nvcomp)
  endif
endif
ifneq ($(filter bench,$(MAKECMDGOALS)),)
  ifeq ($(DIR),)
    $(error Name the folder of files to measure: make bench DIR=folder)
  endif
endif

.PHONY: bench bench-peers
bench-peers: $(PEERS:%=$(PEER_FOLDER)/%)

# The peers link only a part of cmd/. With this, lint notices when that part comes to need more.
every-object: $(PEER_FOLDER)/libzstd

bench: $(BUILD)/gcz bench-peers
	@python3 -B test/bench/bench.py --gcz $(BUILD)/gcz --peers $(PEER_FOLDER) \
	    --chart $(BUILD)/ratio-and-speed.svg $(BENCH_OPTIONS) "$(DIR)"

$(PEER_FOLDER)/libsnappy: test/bench/libsnappy.c test/bench/peer.h $(PEER_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE_C) $(LDFLAGS) -DLIBSNAPPY_VERSION='"$(shell pkg-config --modversion snappy 2>/dev/null)"' \
	    -o $@ $< $(PEER_OBJECTS) -lsnappy $(LIBS)

$(PEER_FOLDER)/libzstd: test/bench/libzstd.c test/bench/peer.h $(PEER_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE_C) $(LDFLAGS) -o $@ $< $(PEER_OBJECTS) $(LIBS)

$(PEER_FOLDER)/nvcomp: test/bench/nvcomp.cu test/bench/device.cuh $(PEER_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE_CUDA) $(NVCOMP_INCLUDES) -o $@ $< $(PEER_OBJECTS) $(NVCOMP_LIBS) -ldeflate -lz -lzstd

# Run by hand, since it measures gcz itself: the speeds of the tiers below the machine's best.
$(PEER_FOLDER)/tiers: test/bench/tiers.c $(PEER_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE_C) $(LDFLAGS) -o $@ $^ $(LIBS)

# Run by hand too: the filters' kernels on their own.
$(PEER_FOLDER)/transpose: test/bench/transpose.cu test/bench/device.cuh \
    $(call objects_of,cuda/filters/transpose.cu)
	@mkdir -p $(@D)
	$(COMPILE_CUDA) -o $@ $< $(filter %.o,$^)
