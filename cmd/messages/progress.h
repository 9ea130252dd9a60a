// The progress meter on standard error.
#pragma once

#include "cmd/options/options.h"

// Shows the meter from a thread of its own, if the options and the terminal call for one.
void progress_start(const options *given);
void progress_stop(void);
