# Builds and runs the tests.

UNIT_OBJECTS := $(call objects_of,$(call sources_in,test/unit,c))
REFERENCE_MAIN := $(wildcard test/reference/main.c)
REFERENCE_OBJECTS := $(call objects_of,$(filter-out $(REFERENCE_MAIN),$(call sources_in,test/reference,c)))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

# This suite takes all of the card's memory, so nothing runs beside it.
LONE_SUITES := test/gpu_faults.bats
BATS_SUITES := $(filter-out $(LONE_SUITES),$(sort $(wildcard test/*.bats)))
SUITES ?= $(BUILD)/unit-tests $(BUILD)/library-tests test/python.sh $(BATS_SUITES) -- $(LONE_SUITES)

# The tests change their working folder, so they need these as absolute paths.
override CORPUS := $(abspath $(CORPUS))
override SNAPPY_SAMPLES := $(abspath $(SNAPPY_SAMPLES))
export CORPUS SNAPPY_SAMPLES

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(REFERENCE_OBJECTS) $(LIBRARY_OBJECTS) $(BUILD)/link.settings
	$(call brief,link) $(LINK) -o $@ $(filter %.o,$^) -lsnappy $(LIBS)

# The bats tests look for it beside gcz.
$(BUILD)/gcz-reference: $(call objects_of,$(REFERENCE_MAIN)) $(REFERENCE_OBJECTS) $(BUILD)/link.settings
	$(call brief,link) $(LINK) -o $@ $(filter %.o,$^)

MOCK_GPU_OBJECTS := $(filter-out $(call objects_of,$(GPU_SOURCES)),$(OBJECTS)) \
    $(call objects_of,test/helpers/mock_gpu.c)
$(BUILD)/gcz-mock-gpu: $(MOCK_GPU_OBJECTS) $(BUILD)/link.settings
	$(call brief,link) $(LINK) -Wl,--wrap=batch_run -o $@ $(filter %.o,$^) $(LIBS)

LIBRARY_TEST_OBJECTS := $(filter-out $(call objects_of,$(GPU_SOURCES)),$(LIBRARY_OBJECTS)) \
    $(call objects_of,$(call sources_in,test/library,c) test/helpers/mock_gpu.c \
        $(filter %/harness.c %/checks.c %/samples.c,$(call sources_in,test/unit,c)))
ALLOCATING_CALLS := malloc calloc realloc strdup mmap64 pthread_create
$(BUILD)/library-tests: $(LIBRARY_TEST_OBJECTS) $(BUILD)/link.settings
	$(call brief,link) $(LINK) -Wl,--wrap=batch_run $(ALLOCATING_CALLS:%=-Wl,--wrap=%) \
	    -o $@ $(filter %.o,$^) $(LIBS)

FAILING_CALLS := cudaMalloc cudaHostRegister cudaMemcpyAsync cudaEventSynchronize \
    cudaEventElapsedTime gpu_start batch_run
$(BUILD)/gcz-failing-cuda: $(call objects_of,test/helpers/failing_cuda.cu) $(OBJECTS) $(BUILD)/link.settings
	$(call brief,link) $(LINK) $(FAILING_CALLS:%=-Wl,--wrap=%) -o $@ $(filter %.o,$^) $(LIBS)

$(BUILD)/crowd-gpu: $(call objects_of,test/helpers/crowd_gpu.cu) $(BUILD)/link.settings
	$(call brief,link) $(LINK) -o $@ $(filter %.o,$^) $(LIBS)

$(BUILD)/gpu-client: $(call objects_of,test/helpers/gpu_client.cu) $(BUILD)/libgcz.so $(BUILD)/link.settings
	$(call brief,link) $(LINK) -o $@ $(filter %.o,$^) -L$(BUILD) -lgcz -Wl,-rpath,'$$ORIGIN' $(LIBS)

.PHONY: test test-programs
test-programs: $(addprefix $(BUILD)/,gcz unit-tests library-tests gcz-reference gcz-mock-gpu \
    $(if $(filter 1,$(CUDA)),gcz-failing-cuda crowd-gpu gpu-client))

test: all test-programs
	@GCZ=$(abspath $(BUILD)/gcz) test/run $(SUITES)
