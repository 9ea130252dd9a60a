// The rows of -b, as a table or as JSON lines. The programs in test/bench/ print theirs alike.
#pragma once

#include "cmd/modes/benchmark/figures.h"
#include "cmd/modes/benchmark/sample.h"

typedef struct {
    const sample *file;
    const char *tool, *codec, *device;
    const char *version; // of a peer; NULL for gcz
    int level;           // 0 where the codec has none
    figures measured;
} report_row;

typedef struct {
    const sample *file;
    const char *device;
    uint32_t keywords;
    double speed; // bytes a second, of the GPU's kernels or of one core
} counting_row;

BEGIN_C_API

// Opens a file's table.
void report_heading(const sample *file);

// Prints the row, or a message if the measurement ended in `problem`. Returns true for a row.
bool report_outcome(const report_row *row, failure problem, bool json);

// The same two for counting keywords.
void report_counting_heading(const sample *file);
bool report_counting(const counting_row *row, failure problem, bool json);

END_C_API
