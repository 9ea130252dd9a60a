# Builds the wheel of the Python package, which also holds the command.

PYTHON ?= python3
# This is expanded late, because make may first have to install Python.
PYTHON_INCLUDES = -isystem "$(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')"
PYTHON_MODULE := $(BUILD)/python/_native.abi3.so

$(call objects_of,python/native.c): private COMPILE_C += $(PYTHON_INCLUDES)

# The module has the library inside it, and exports none of its names.
$(PYTHON_MODULE): $(call objects_of,python/native.c) $(BUILD)/libgcz.a $(BUILD)/link.settings
	$(call brief,link) $(LINK) -shared -Wl,--exclude-libs,ALL -o $@ $(filter %.o %.a,$^) $(LIBS)

.PHONY: wheel test-pip
wheel: all $(PYTHON_MODULE)
	@rm -rf $(BUILD)/wheel
	$(call brief,pack) $(PYTHON) -B python/build_backend.py $(BUILD)/wheel $(PYTHON_MODULE) $(BUILD)/gcz

# An older Python cannot build the module, and its tests then skip.
ifneq ($(filter test test-programs,$(MAKECMDGOALS)),)
  ifneq ($(shell $(PYTHON) -c 'import sys; print(sys.version_info < (3, 11))' 2>/dev/null),True)
    test-programs: $(if $(wildcard python),wheel)
  endif
endif

test-pip: packages
	@test/run test/python/pip.bats
