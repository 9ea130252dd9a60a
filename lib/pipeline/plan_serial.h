// Decodes the chunks that cannot be left to a worker, on the submitting thread. Workers still write
// the result, or count its words.
#pragma once

#include "lib/pipeline/walk.h"

// Both consume the chunk, fill slots with its plain bytes, and move the position past them.
failure plan_stream(walk *self, chunk *current);
failure plan_large_block(walk *self, chunk *current); // one that does not fit into a slot
