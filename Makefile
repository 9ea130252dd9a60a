# Builds gcz into $(BUILD).
BUILD ?= build
NVCC ?= nvcc
CUDA ?= 1
CUDA_ARCHS ?= 90
CFLAGS ?= -O2 -g
C_SOURCES := $(wildcard cmd/*.c cmd/*/*.c codecs/*.c codecs/*/*.c util/*.c)
ifeq ($(CUDA),1)
CU_SOURCES := $(wildcard cuda/*.cu cuda/*/*.cu)
LDLIBS += -L/usr/local/cuda/lib64 -lcudart_static -l:libstdc++.a -ldl -lrt
else
C_SOURCES += cuda/absent.c
endif
OBJECTS := $(C_SOURCES:%=$(BUILD)/%.o) $(CU_SOURCES:%=$(BUILD)/%.o)
$(BUILD)/gcz: $(OBJECTS)
	$(CC) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS) -lz -lm
$(BUILD)/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c17 -D_GNU_SOURCE -I. -pthread -Wall -Wextra -Wconversion -MMD -MP $(CFLAGS) -c -o $@ $<
$(BUILD)/%.cu.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O3 -lineinfo -I. $(foreach a,$(CUDA_ARCHS),-gencode arch=compute_$a,code=sm_$a) -MMD -MP -c -o $@ $<
-include $(OBJECTS:.o=.d)
