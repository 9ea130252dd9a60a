// The frame of a program that measures a CPU library the way -b measures gcz.
#pragma once

#include "cmd/reports/benchmark/method.h"

typedef failure peer_measure(const sample *file, int level, figures *measured);

// Prints `row` as JSON for each of the files, a list that ends in NULL. Returns the exit status.
static inline int peer_report_files(report_row row, peer_measure *measure, char *const *paths) {
    bool ok = true;
    for (; *paths; paths++) {
        sample file;
        row.file = &file;
        if (sample_load(&file, *paths)) {
            failure problem = measure(&file, row.level, &row.measured);
            ok &= report_outcome(&row, problem, true);
        } else {
            ok = false;
        }
        sample_free(&file);
    }
    return ok ? 0 : 1;
}
