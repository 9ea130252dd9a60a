# Sets CUDA to 1 or 0, and says how to compile and link the GPU code.

NVCC ?= nvcc
NVCCFLAGS ?= -O3

NVCC_PATH := $(shell command -v $(firstword $(NVCC)))
TOOLKIT_ADVICE := Install the CUDA Toolkit, 12 or later, from \
    https://developer.nvidia.com/cuda-downloads and put nvcc on PATH, or set NVCC

ifeq ($(CUDA),)
  override CUDA := $(if $(NVCC_PATH),1,0)
  ifeq ($(CUDA),0)
    CPU_ONLY_NOTICE := printf '%s\n' \
        '$(NVCC) was not found, so this gcz is CPU-only.' '$(TOOLKIT_ADVICE).' >&2
  endif
endif

ifeq ($(CUDA),0)
  GPU_SOURCES := cuda/absent.c
else ifneq ($(CUDA),1)
  $(error CUDA must be 1 or 0, not '$(CUDA)')
else ifeq ($(NVCC_PATH),)
  $(error CUDA=1, but $(NVCC) was not found. $(TOOLKIT_ADVICE))
else
  GPU_SOURCES := $(call sources_in,cuda,cu)

  NVCC_VERSION := $(shell $(NVCC) --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\).*/\1/p')
  NVCC_IS_OLD := $(filter 7.% 8.% 9.% 10.% 11.%,$(NVCC_VERSION))

  # Native code also runs on later cards of the same major version, as that for 80 does on 86 and
  # 89. Other cards compile the PTX of the last entry when gcz starts, which takes seconds. PTX runs
  # on no card older than itself, so 90 comes last, to serve 11.0.
  ifndef CUDA_ARCHS
    NVCC_ARCHS := $(patsubst compute_%,%,$(shell $(NVCC) --list-gpu-arch 2>/dev/null))
    ALL_ARCHS := 75 80 $(filter 100 120,$(NVCC_ARCHS)) 90
    ifeq ($(filter-out demo test,$(or $(MAKECMDGOALS),all)),)
      CARD_MAJORS := $(basename $(shell \
          nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -x '[0-9.]*'))
      CARD_ARCHS := $(filter $(CARD_MAJORS:=0) $(CARD_MAJORS:=5),$(ALL_ARCHS))
    endif
    CUDA_ARCHS := $(or $(CARD_ARCHS),$(ALL_ARCHS))
  endif
  PTX_ARCH := $(lastword $(CUDA_ARCHS))

  # Each packager lays the toolkit out in its own way, and nvcc knows how.
  # These variables are expanded late, because nvcc needs a host compiler, which this make may
  # first have to install.
  nvcc_setting = $(subst ",,$(shell $(NVCC) --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^.. $1=//p'))
  CUDA_INCLUDES = $(patsubst -I%,-isystem %,$(call nvcc_setting,INCLUDES))
  CUDA_LIBS = $(call nvcc_setting,LIBRARIES) -lcudart_static -l:libstdc++.a -static-libgcc -ldl -lrt

  GENCODE := $(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
      -gencode arch=compute_$(PTX_ARCH),code=compute_$(PTX_ARCH) \
      -DPTX_ARCHITECTURE=$(patsubst %a,%,$(PTX_ARCH:f=))
  # The kernels of all architectures count against `ulimit -v`, and are several times smaller packed.
  # A strict build leaves them unpacked, because lint reads them.
  PACKING := $(if $(WERROR),,-Xfatbin=-compress-all)
  COMPILE_CUDA = $(NVCC) -std=c++17 -I. $(CUDA_INCLUDES) $(GENCODE) $(PACKING) \
      $(addprefix -Xcompiler=,$(SHAREABLE) $(WARNINGS) $(WERROR)) $(if $(WERROR),--Werror all-warnings) \
      --forward-unknown-to-host-compiler $(CPPFLAGS) $(NVCCFLAGS)
endif
