// Reports what decoding finds out about an archive: lost content, and missing or misplaced parts.
#pragma once

#include "lib/pipeline/pipeline.h"

// Collects the losses of one archive, and reports adjacent ones as one. It starts as zeros.
typedef struct {
    bool any, has_pending;
    loss pending;
} loss_list;

void findings_add_loss(loss_list *list, const char *name, loss what);
void findings_flush_losses(loss_list *list, const char *name);

// Reports a job in another tool's format, which --recover has ended at the first damage.
void findings_report_kept(const job *stopped, const char *name);

// Warns unless the chain runs from the start of a source to its end, and returns whether it does.
bool findings_check_parts(const part_chain *chain, const char *name);
