// The modes that only print a report. They alone may look behind gcz.h, through lib/private.h.
#pragma once

#include "cmd/options/options.h"

// Goes on after a bad file, and returns true only if every file succeeded. The pipeline's threads
// may still be running afterwards, so the process must end with _exit().
bool reports_run(const options *given);
