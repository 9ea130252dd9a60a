// Reports what decoding finds out about an archive: lost content, and a missing end.
#pragma once

#include <stdbool.h>

#include "lib/gcz.h"

// As the library reports it to a job's `lost`.
typedef struct {
    uint64_t offset, size;
    bool maybe_more;
} lost_range;

// Collects the losses of one archive, and reports adjacent ones as one. It starts as zeros.
typedef struct {
    bool any, has_pending;
    lost_range pending;
} loss_list;

void findings_add_loss(loss_list *list, const char *name, lost_range what);
void findings_flush_losses(loss_list *list, const char *name);

// Reports a job in another tool's format, which --recover has ended at the first damage.
void findings_report_kept(const gcz_job *stopped, const char *name, const char *cause);

// Warns of a BGZF file that stops between two blocks.
void findings_report_no_end_mark(const char *name);
