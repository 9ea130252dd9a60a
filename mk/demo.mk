# Shows gcz at work on generated data.

$(BUILD)/generate-sample: $(call objects_of,$(call sources_in,data,c)) $(BUILD)/link.settings
	$(call brief,link) $(LINK) -o $@ $(filter %.o,$^)

COLUMN_SAMPLES := $(addprefix $(BUILD)/demo/sample.,sorted skewed outliers timestamps)
# The demo benchmarks the first two, so one is text and the other numbers.
SAMPLES := $(BUILD)/demo/sample.log $(COLUMN_SAMPLES) $(addprefix $(BUILD)/demo/sample.,csv json)
SAMPLE_MEGABYTES := 16
# These are smaller, because lzss and zlib are slow on numbers.
$(COLUMN_SAMPLES): SAMPLE_MEGABYTES := 8

$(SAMPLES): $(BUILD)/demo/sample.%: $(BUILD)/generate-sample
	@mkdir -p $(@D)
	$(call brief,write) $< $* $(SAMPLE_MEGABYTES) >$@

.PHONY: demo
demo: all $(SAMPLES)
	@packaging/scripts/demo $(BUILD)/gcz $(SAMPLES)
