// The speed of counting keywords on one core.
#pragma once

#include "cmd/modes/benchmark/figures.h"
#include "cmd/modes/benchmark/sample.h"
#include "codecs/batch.h"

// In bytes a second. `what` has the keywords.
failure counting_measure(const task *what, const sample *file, double *speed);
