// Compresses, decompresses or tests all the files of a call, through one pipeline.
#include "cmd/modes/coder.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/file/file.h"
#include "cmd/file/suffix.h"
#include "cmd/messages/findings.h"
#include "cmd/messages/message.h"
#include "cmd/messages/progress.h"
#include "cmd/messages/stats.h"
#include "cmd/modes/content.h"
#include "lib/formats/foreign.h"
#include "util/clock.h"
#include "util/size.h"

typedef struct {
    const options *given;
    pipeline *line;
    output_file *joint_output; // for all inputs, or NULL
    part_chain joint_parts;
    bool joins_streams; // the inputs become one stream in the joint output
    bool has_open_stream;
    bool removes;
    sem_t may_open; // a count of further files
    atomic_bool failed, recovered;
    atomic_bool joint_output_broke; // a write to it failed, so the remaining inputs are left out
} coder;

typedef struct {
    job work; // first, so that finish_file() gets from it to the rest
    coder *owner;
    input_file input;
    output_file *output; // own_output, the joint one, or NULL
    output_file own_output;
    char *derived_name;
    loss_list losses;
} file_job;

static void note_sizes(const file_job *file) {
    if (!file->output) {
        message_note(file->input.name, "intact");
        return;
    }
    uint64_t in = file->work.bytes_in, out = file->work.bytes_out;
    bool compressed = file->owner->given->mode == MODE_COMPRESS;
    message_note(file->input.name, "%s -> %s, ratio %.3f, in %s", size_format(in).text,
                 size_format(out).text, compressed ? stats_ratio(in, out) : stats_ratio(out, in),
                 file->output->name);
}

static void note_loss(job *damaged, loss what) {
    file_job *file = (file_job *)damaged;
    findings_add_loss(&file->losses, file->input.name, what);
}

// Parts that go to one output may come from several files. False after a warning.
static bool check_parts(file_job *file) {
    coder *run = file->owner;
    if (run->given->has_range)
        return true;
    if (!run->joint_output || run->given->file_count == 1)
        return findings_check_parts(&file->work.parts, file->input.name);
    parts_append(&run->joint_parts, &file->work.parts);
    return true;
}

// In other tools' formats, --recover stops at the first damage.
static bool keeps_what_precedes(const file_job *file) {
    status code = file->work.result.code;
    return file->owner->given->recover && file->work.format != FORMAT_GCZ &&
           file->work.bytes_out > 0 && (status_is_damage(code) || code == STATUS_READ_FAILED);
}

static bool conclude(file_job *file) {
    coder *run = file->owner;
    findings_flush_losses(&file->losses, file->input.name);
    failure result = file->work.result;
    bool has_own_output = file->output == &file->own_output;
    bool keeps_start = keeps_what_precedes(file);
    if (result.code != STATUS_OK && !keeps_start) {
        if (has_own_output)
            output_discard(file->output);
        if (pipeline_await_gpu(run->line).code)
            return false;
        bool blame_output = result.code == STATUS_WRITE_FAILED;
        if (blame_output && run->joint_output && atomic_exchange(&run->joint_output_broke, true))
            return false;
        return message_failure(blame_output ? file->output->name : file->input.name, result);
    }
    if (has_own_output && !output_commit(file->output, &file->input))
        return false;
    if (keeps_start)
        findings_report_kept(&file->work, file->input.name);
    if (file->losses.any || keeps_start) {
        run->recovered = true;
        return true;
    }
    bool parts_fit = check_parts(file);
    content_check_end(&file->work, file->input.name);
    note_sizes(file);
    if (file->work.source_changed)
        return message_error(file->input.name,
                             "changed while it was read; the archive holds only its first %s",
                             size_format(file->work.bytes_in).text);
    if (run->given->mode == MODE_COMPRESS &&
        !input_kept_its_size(&file->input, job_range(&file->work), file->work.bytes_in))
        return false;
    if (run->removes && (!parts_fit || file->work.lacks_end_mark)) {
        message_warning(file->input.name, "not removed: its output may not be whole");
        return true;
    }
    return !run->removes || input_remove(&file->input, file->output);
}

static void free_file(file_job *file) {
    input_close(&file->input);
    free(file->derived_name);
    free(file);
}

static void finish_file(job *finished) {
    file_job *file = (file_job *)finished;
    coder *run = file->owner;
    if (!conclude(file))
        run->failed = true;
    free_file(file);
    sem_post(&run->may_open);
}

// Another tool's archive has an unknown suffix too, but there naming the output would not help.
static char *restored_name(const input_file *input, const options *given) {
    uint8_t head[FOREIGN_MAGIC_MAX];
    size_t got = 0;
    if (!suffix_matches(input->name, given))
        source_read_at(&input->bytes, 0, head, sizeof head, &got);
    const char *tool = foreign_tool(head, got);
    if (!tool)
        return suffix_remove(input->name, given);
    message_failure(input->name, (failure){.code = STATUS_FOREIGN, .detail = tool});
    return NULL;
}

static bool choose_output(file_job *file) {
    const options *given = file->owner->given;
    if (given->mode == MODE_TEST)
        return true;
    if (file->owner->joint_output) {
        file->output = file->owner->joint_output;
        return output_differs_from(file->output, &file->input);
    }
    const char *path = given->output;
    if (!path && !file->input.is_stdin) {
        path = file->derived_name = given->mode == MODE_COMPRESS
                                        ? suffix_add(file->input.name, given)
                                        : restored_name(&file->input, given);
        if (!path)
            return false;
    }
    file->output = &file->own_output;
    return output_open(file->output, path, &file->input, given);
}

static void submit(file_job *file) {
    const options *given = file->owner->given;
    bool to_stdout = file->output && file->output->kind == OUTPUT_INHERITED;
    file->work = (job){
        .from = &file->input.bytes,
        .to = file->output ? &file->output->bytes : NULL,
        .passes = to_stdout && given->force && !given->has_range ? PASS_FOREIGN : PASS_NOTHING,
        .hint = suffix_hint(file->input.name, given),
        .range = given->has_range ? &given->range : NULL,
        .leaves_stream_open = file->owner->joins_streams,
        .lost = given->recover ? note_loss : NULL,
        .done = finish_file,
    };
    file->owner->has_open_stream = file->owner->joins_streams;
    pipeline_submit(file->owner->line, &file->work);
}

static bool start_file(coder *run, const char *path) {
    file_job *file = calloc(1, sizeof *file);
    if (!file)
        return message_errno(path);
    file->owner = run;
    if (!input_open(&file->input, path, run->given)) {
        free(file);
        return false;
    }
    if (!choose_output(file)) {
        free_file(file);
        return false;
    }
    submit(file);
    return true;
}

// Where the plain side too is named as an archive, it may be another file's archive, as in
// `gcz x x.gcz`. And a second "-" must start where the first one ends.
static bool must_run_alone(const coder *run, const char *path) {
    const options *given = run->given;
    if (strcmp(path, "-") == 0)
        return true;
    if (run->joint_output || given->mode == MODE_TEST || !suffix_matches(path, given))
        return false;
    if (given->mode == MODE_COMPRESS)
        return true;
    char *stem = suffix_remove(path, given);
    bool is_archive = !stem || suffix_matches(stem, given);
    free(stem);
    return is_archive;
}

static void run_file(coder *run, const char *path) {
    bool alone = must_run_alone(run, path);
    if (alone)
        pipeline_drain(run->line);
    while (sem_wait(&run->may_open) != 0)
        continue;
    if (!start_file(run, path)) {
        run->failed = true;
        sem_post(&run->may_open);
    }
    if (alone)
        pipeline_drain(run->line);
}

static void ignore_end(job *finished) {
    (void)finished;
}

// An empty job ends the stream, because the last input may have failed to open.
static void end_joined_stream(coder *run) {
    source nothing = source_from_memory("", 0);
    job ending = {.from = &nothing, .to = &run->joint_output->bytes, .done = ignore_end};
    pipeline_submit(run->line, &ending);
    pipeline_drain(run->line);
    if (ending.result.code && !run->failed) {
        message_failure(run->joint_output->name, ending.result);
        run->failed = true;
    }
}

// The first file is read while the GPU starts.
static failure run_files(coder *run) {
    for (size_t i = 0; i < run->given->file_count && !run->joint_output_broke; i++) {
        run_file(run, run->given->files[i]);
        if (i == 0 && pipeline_await_gpu(run->line).code)
            break;
    }
    failure gpu_start = pipeline_await_gpu(run->line);
    if (run->has_open_stream && !gpu_start.code)
        end_joined_stream(run);
    return gpu_start;
}

static bool prepare_removal(coder *run) {
    const options *given = run->given;
    if (!given->remove)
        return true;
    run->removes = given->mode != MODE_TEST && !run->joint_output && !given->has_range;
    if (!run->removes)
        message_warning("--rm", "ignored with -c, -t, --range or joined inputs; sources are kept");
    return !run->removes || removal_prepare(given);
}

static bool open_joint_output(coder *run, output_file *output) {
    const options *given = run->given;
    bool joins = given->to_stdout || (given->output && given->file_count > 1);
    if (given->mode == MODE_TEST || !joins)
        return true;
    const file_format *format = &formats[given->pipeline.format];
    if (given->mode == MODE_COMPRESS && given->file_count > 1 && format->size_limit)
        return message_error("--format",
                             "%s holds only one input; join them with cat first, or use sz",
                             format->name);
    if (given->output && !given->force)
        return message_error(given->output, "would join several inputs; use -f or -c for that");
    run->joint_output = output;
    run->joins_streams =
        given->mode == MODE_COMPRESS && given->file_count > 1 &&
        format_form(given->pipeline.format, given->pipeline.seekable)->joins_inputs;
    return output_open(output, given->output, NULL, given);
}

static bool close_joint_output(coder *run) {
    if (run->joint_output && run->failed)
        output_discard(run->joint_output);
    else if (run->joint_output)
        return output_commit(run->joint_output, NULL);
    return !run->failed;
}

bool coder_run(const options *given) {
    double started = clock_seconds();
    coder run = {.given = given};
    output_file joint_output = {0};
    pipeline_config config = given->pipeline;
    config.what.only_checks = given->mode == MODE_TEST;
    config.job_count = given->file_count;
    config.reads_first = true;
    failure opening = pipeline_open(&run.line, &config);
    if (opening.code != STATUS_OK)
        return message_failure(NULL, opening);
    if (!open_joint_output(&run, &joint_output) || !prepare_removal(&run))
        return false;
    sem_init(&run.may_open, 0, files_open_at_once());
    progress_start(run.line, given);
    failure gpu_start = run_files(&run);
    pipeline_stats totals = pipeline_drain(run.line);
    progress_stop();
    if (gpu_start.code) {
        message_failure(NULL, gpu_start);
        run.failed = true;
    }
    if (run.joint_output && !run.failed && !run.recovered)
        findings_check_parts(&run.joint_parts, joint_output.name);
    bool succeeded = close_joint_output(&run) && !run.recovered;
    stats_report(&totals, clock_seconds() - started, given);
    return succeeded;
}
