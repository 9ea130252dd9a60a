// Reads what a file holds, whether plain or compressed, for --analyze and --count-words.
#pragma once

#include "cmd/options/options.h"

// Sends the content where `work` says: to its sink, or to its inspector. The rest of the job is
// filled in here. It returns when that is done, with false after a message.
bool content_read(pipeline *engine, const char *path, const options *given, job work);

// Warns if the job, which succeeded, read a BGZF file that stops between two blocks.
void content_check_end(const job *finished, const char *name);
