// The report of --analyze, for people or as a line of JSON.
#pragma once

#include "cmd/modes/analyze/advice.h"
#include "cmd/modes/analyze/statistics.h"

typedef struct {
    const char *name;
    const excerpt *taken;
    double entropy; // bits for each byte
    content_guess content;
    width_counts widths;
    advice_list codecs;
} analysis;

void analysis_print_text(const analysis *found);
void analysis_print_json(const analysis *found);
