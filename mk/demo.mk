# Shows gcz at work on generated data.

$(BUILD)/generate-sample: $(call objects_of,$(call sources_in,data,c)) $(BUILD)/link.settings
	$(LINK) -o $@ $(filter %.o,$^)

SAMPLES := $(addprefix $(BUILD)/demo/sample.,log csv json)
SAMPLE_MEGABYTES := 16

$(SAMPLES): $(BUILD)/demo/sample.%: $(BUILD)/generate-sample
	@mkdir -p $(@D)
	$< $* $(SAMPLE_MEGABYTES) >$@

.PHONY: demo
demo: all $(SAMPLES)
	@scripts/demo $(BUILD)/gcz $(SAMPLES)
