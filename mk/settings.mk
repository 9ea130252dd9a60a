# Keeps each kind of command in $(BUILD)/KIND.settings, so that changing it rebuilds what it made.

c_settings = $(strip $(COMPILE_C))
cuda_settings = $(strip $(NVCC_PATH) $(COMPILE_CUDA))
# The list of sources is included, so that removing a source relinks the programs.
link_settings = $(strip $(LINK) $(OBJECTS) $(call sources_in,data test/unit,c) $(LIBS))

# Comparing here, and not in a recipe, lets `make -n` and `make -q` give right answers.
define rewrite_if_changed
ifneq ($$($1_settings),$$(strip $$(file <$(BUILD)/$1.settings)))
$(BUILD)/$1.settings: FORCE
endif
endef
$(foreach kind,c cuda link,$(eval $(call rewrite_if_changed,$(kind))))

SETTINGS_FILES := $(BUILD)/c.settings $(BUILD)/cuda.settings $(BUILD)/link.settings
$(SETTINGS_FILES): $(BUILD)/%.settings:
	@mkdir -p $(@D)
	@printf '%s\n' '$(subst ','\'',$($*_settings))' >$@

# An old nvcc stops only goals that build. `sudo make install` may find one on root's PATH.
$(SETTINGS_FILES): | $(if $(NVCC_IS_OLD),refuse-old-nvcc)
refuse-old-nvcc:
	$(error $(NVCC_PATH) is of CUDA $(NVCC_VERSION), which is too old. $(TOOLKIT_ADVICE); \
	    or build for the CPU alone with CUDA=0)

.PHONY: FORCE refuse-old-nvcc
