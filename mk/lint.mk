# Checks the formatting, and runs the linters and the compilers with warnings as errors.

FILES := $(sort $(shell find .ci cmd codecs cuda data lib man packaging python test util -type f 2>/dev/null))
C_FILES := $(filter %.c,$(FILES))
PYTHON_FILES := $(filter %.py %.pyi,$(FILES))
SHELL_FILES = $(sort $(filter %.sh %.bash %.bats,$(FILES)) \
    $(shell grep -lIE '^.!/.*\b(ba)?sh$$' $(FILES)))

TIDY_CHECKS := $(C_FILES:%=lint-tidy/%)
LINT_CHECKS := $(addprefix lint-,format includes shell man python warnings) $(TIDY_CHECKS)

.PHONY: lint lint-tidy every-object $(LINT_CHECKS)
lint: $(LINT_CHECKS)
lint-tidy: $(TIDY_CHECKS)
$(LINT_CHECKS): packages

lint-format:
	$(call brief,check) clang-format --dry-run --Werror $(filter %.c %.h %.cu %.cuh,$(FILES))

# A layer may include itself and the layers after it. Compressing, restoring and testing go through
# the public header alone.
LAYERS := cmd lib cuda codecs util
lint-includes:
	@set -- $(LAYERS); for layer; do \
	    if grep -rnP "^#\s*include \"(?!($$(echo $$* | tr ' ' '|'))/)" $$layer; then \
	        echo "$$layer may include only from: $$*" >&2; exit 1; \
	    fi; shift; \
	done
	@if grep -rnP '^#\s*include "(?!cmd/(?!reports/)|cmd/reports/reports\.h|lib/gcz\.h|util/(?!status\.h))' \
	    --exclude-dir=reports cmd $(wildcard python/*.c); then \
	    echo "outside cmd/reports, a client sees only lib/gcz.h of the library" >&2; exit 1; \
	fi
	@if grep -rnP '^#\s*include "(?!cmd/|lib/(gcz|private)\.h|util/)' cmd; then \
	    echo "cmd/reports sees only lib/gcz.h and lib/private.h of the library" >&2; exit 1; \
	fi

lint-shell:
	$(call brief,check) shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

# Below -Wwarning, mandoc fails on each reference to a page that the host has not installed.
lint-man:
	$(call brief,check) mandoc -Tlint -Wwarning $(filter man/%,$(FILES))

# Debian 12 has no ruff, so it comes from PyPI, into a folder of its own.
RUFF_VERSION := 0.17.5
RUFF_FOLDER := $(BUILD)/ruff-$(RUFF_VERSION)
RUFF ?= $(RUFF_FOLDER)/bin/ruff
$(RUFF_FOLDER)/bin/ruff: | packages
	python3 -m venv $(RUFF_FOLDER)
	$(RUFF_FOLDER)/bin/pip install --quiet ruff==$(RUFF_VERSION)

lint-python: $(filter $(RUFF_FOLDER)/%,$(RUFF))
	$(call brief,ruff) $(RUFF) check --quiet --no-cache $(PYTHON_FILES)
	$(call brief,format) $(RUFF) format --quiet --no-cache --diff $(PYTHON_FILES)
	$(call brief,mypy) mypy --strict --cache-dir=$(BUILD)/mypy $(filter-out test/python/%,$(PYTHON_FILES))

lint-tidy/python/native.c: private C_DIALECT += $(PYTHON_INCLUDES)
# At its default depth, the analyzer would take a fifth of the time of CI.
$(TIDY_CHECKS): lint-tidy/%:
	$(call brief,check) clang-tidy --quiet $* -- $(C_DIALECT) $(CPPFLAGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=50000

# Some warnings come only from the optimizer, so this compiles in full, for one architecture.
# A build that is itself strict, as in CI, need not be compiled again.
ifeq ($(WERROR),-Werror)
lint-warnings: every-object
else
lint-warnings:
	$(MAKE) BUILD=$(BUILD)/lint WERROR=-Werror CUDA_ARCHS=$(firstword $(CUDA_ARCHS)) every-object
endif

every-object: $(call objects_of,$(sort $(C_FILES) $(GPU_SOURCES)))
ifeq ($(CUDA),1)
	$(call brief,kernels) python3 test/kernel_resources.py $(call objects_of,$(GPU_SOURCES))
endif
