// --analyze: samples each file's content, and reports what the sample shows.
#include "cmd/modes/modes.h"

#include <string.h>

#include "cmd/messages/message.h"
#include "cmd/messages/progress.h"
#include "cmd/messages/stats.h"
#include "cmd/modes/analyze/analysis.h"
#include "cmd/modes/content.h"
#include "util/clock.h"

static bool analyze_file(pipeline *line, const char *path, const options *given, excerpt *taken) {
    const task *what = &given->pipeline.what;
    sink to = excerpt_start(taken);
    if (!content_read(line, path, given, (job){.to = &to}))
        return false;
    excerpt_finish(taken);

    analysis found = {.name = strcmp(path, "-") == 0 ? STDIN_NAME : path, .taken = taken};
    found.entropy = statistics_entropy(taken->bytes, taken->size);
    if (!summarize_content(taken, what->params, found.entropy, &found.content))
        return message_errno(found.name);
    statistics_count_widths(taken, &found.content.values, &found.widths);
    if (!advise(taken, &found.content, what->params.level, &found.codecs))
        return message_errno(found.name);
    message_status(""); // the meter may share the terminal
    (given->json ? analysis_print_json : analysis_print_text)(&found);
    return true;
}

bool analyze_files(const options *given) {
    double started = clock_seconds();
    pipeline *line;
    failure opening = pipeline_open(&line, &given->pipeline);
    if (opening.code)
        return message_failure(NULL, opening);
    excerpt taken;
    if (!excerpt_open(&taken, given->pipeline.what.block_size))
        return message_errno(NULL);
    progress_start(line, given);
    bool succeeded = true;
    for (size_t i = 0; i < given->file_count && !ferror(stdout); i++)
        succeeded &= analyze_file(line, given->files[i], given, &taken);
    progress_stop();
    excerpt_close(&taken);
    pipeline_stats totals = pipeline_drain(line);
    stats_report(&totals, clock_seconds() - started, given);
    return succeeded;
}
