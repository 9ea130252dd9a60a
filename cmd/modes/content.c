// Takes one file through the pipeline, decoding it if it is an archive.
#include "cmd/modes/content.h"

#include "cmd/file/file.h"
#include "cmd/file/suffix.h"
#include "cmd/messages/message.h"

void content_check_end(const job *finished, const char *name) {
    if (finished->lacks_end_mark)
        message_warning(name, "has no end-of-file block, so it may have been cut; compare its size "
                              "with the original's");
}

bool content_read(pipeline *engine, const char *path, const options *given, job work) {
    input_file input;
    if (!input_open(&input, path, given))
        return false;
    work.from = &input.bytes;
    work.passes = given->force ? PASS_FOREIGN : PASS_PLAIN;
    work.hint = suffix_hint(input.name, given);
    pipeline_run(engine, &work);
    input_close(&input);
    if (work.result.code)
        return message_failure(input.name, work.result);
    content_check_end(&work, input.name);
    return true;
}
