// Takes one file through the pipeline, decoding it if it is an archive.
#include "cmd/content.h"

#include "cmd/file.h"
#include "cmd/message.h"

static void ignore_end(job *finished) {
    (void)finished;
}

bool content_read(pipeline *line, const char *path, const options *given, sink *to,
                  word_tally *tally) {
    input_file input;
    if (!input_open(&input, path, given))
        return false;
    job work = {.from = &input.bytes,
                .to = to,
                .tally = tally,
                .passes = given->force ? PASS_FOREIGN : PASS_PLAIN,
                .done = ignore_end};
    pipeline_submit(line, &work);
    pipeline_drain(line);
    input_close(&input);
    return !work.result.code || message_failure(input.name, work.result);
}
