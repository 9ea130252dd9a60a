# Builds and runs the tests.

UNIT_OBJECTS := $(call objects_of,$(call sources_in,test/unit,c))
REFERENCE_MAIN := $(wildcard test/reference/main.c)
REFERENCE_OBJECTS := $(call objects_of,$(filter-out $(REFERENCE_MAIN),$(call sources_in,test/reference,c)))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(REFERENCE_OBJECTS) $(LIBRARY_OBJECTS) $(BUILD)/link.settings
	$(LINK) -o $@ $(filter %.o,$^) -lsnappy $(LIBS)

# The bats tests look for it beside gcz.
$(BUILD)/gcz-reference: $(call objects_of,$(REFERENCE_MAIN)) $(REFERENCE_OBJECTS) $(BUILD)/link.settings
	$(LINK) -o $@ $(filter %.o,$^)

FAILING_CALLS := cudaMalloc cudaHostRegister cudaMemcpyAsync cudaEventSynchronize \
    cudaEventElapsedTime gpu_start batch_run
$(BUILD)/gcz-failing-cuda: $(call objects_of,test/helpers/failing_cuda.cu) $(OBJECTS) $(BUILD)/link.settings
	$(LINK) $(FAILING_CALLS:%=-Wl,--wrap=%) -o $@ $(filter %.o,$^) $(LIBS)

$(BUILD)/crowd-gpu: $(call objects_of,test/helpers/crowd_gpu.cu) $(BUILD)/link.settings
	$(LINK) -o $@ $(filter %.o,$^) $(LIBS)

.PHONY: test test-programs test-sanitized
test-programs: $(addprefix $(BUILD)/,gcz unit-tests gcz-reference \
    $(if $(filter 1,$(CUDA)),gcz-failing-cuda crowd-gpu))

test: all test-programs
	@GCZ=$(abspath $(BUILD)/gcz) test/run $(BUILD)/unit-tests $(sort $(wildcard test/*.bats))

# The sanitizers see only host code, and the CUDA driver clashes with ASan's address space.
test-sanitized: packages
	$(MAKE) BUILD=$(BUILD)/sanitized CUDA=0 CFLAGS='-O1 -g $(SANITIZERS)' $(BUILD)/sanitized/unit-tests
	@test/run $(BUILD)/sanitized/unit-tests
