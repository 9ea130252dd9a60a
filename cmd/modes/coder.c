// Compresses, decompresses or tests all the files of a call, as jobs of the library. It
// looks behind gcz.h only for its messages and reports.
#include "cmd/modes/modes.h"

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
#include "util/clock.h"
#include "util/size.h"

typedef struct {
    const options *given;
    gcz_context *context;
    gcz_action action;
    pipeline *engine;
    output_file *joint_output; // one output for all inputs, as with -c; or NULL
    part_chain joint_parts;
    bool joins_streams; // the inputs become one stream in the joint output
    bool has_open_stream;
    bool removes;
    sem_t may_open; // counts how many more files may be opened
    atomic_bool failed, recovered;
    atomic_bool joint_output_broke; // a write to it failed, so the remaining inputs are left out
} coder;

typedef struct {
    gcz_job work; // its `user` is this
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

static void note_loss(gcz_job *damaged, uint64_t offset, uint64_t size, int maybe_more) {
    file_job *file = damaged->user;
    findings_add_loss(&file->losses, file->input.name, (loss){offset, size, maybe_more});
}

// A part is an archive made with --range. Returns false, after a warning, if the parts in the file
// do not make up their source. Parts from several files that share an output are checked at the
// end.
static bool check_parts(file_job *file) {
    coder *call = file->owner;
    const part_chain *parts = &job_particulars(&file->work)->parts;
    if (call->given->has_range)
        return true;
    if (!call->joint_output || call->given->file_count == 1)
        return findings_check_parts(parts, file->input.name);
    parts_append(&call->joint_parts, parts);
    return true;
}

// In other tools' formats, --recover stops at the first damage.
static bool keeps_what_precedes(const file_job *file) {
    gcz_status code = file->work.status;
    return file->owner->given->recover && strcmp(file->work.format, "gcz") != 0 &&
           file->work.bytes_out > 0 &&
           (code == GCZ_CORRUPT || code == GCZ_TRUNCATED || code == GCZ_READ_FAILED);
}

// Commits or discards the output of a finished job, reports on it, and removes the source for --rm.
static bool conclude(file_job *file) {
    coder *call = file->owner;
    findings_flush_losses(&file->losses, file->input.name);
    const job *particulars = job_particulars(&file->work);
    failure result = particulars->result;
    bool has_own_output = file->output == &file->own_output;
    bool keeps_start = keeps_what_precedes(file);
    if (result.code != STATUS_OK && !keeps_start) {
        if (has_own_output)
            output_discard(file->output);
        if (pipeline_await_gpu(call->engine).code)
            return false;
        bool blame_output = file->work.status == GCZ_WRITE_FAILED;
        if (blame_output && call->joint_output && atomic_exchange(&call->joint_output_broke, true))
            return false;
        return message_failure(blame_output ? file->output->name : file->input.name, result);
    }
    if (has_own_output && !output_commit(file->output, &file->input))
        return false;
    if (keeps_start)
        findings_report_kept(particulars, file->input.name);
    if (file->losses.any || keeps_start) {
        call->recovered = true;
        return true;
    }
    bool parts_fit = check_parts(file);
    content_check_end(particulars, file->input.name);
    note_sizes(file);
    if (file->work.status == GCZ_INPUT_CHANGED)
        return message_error(file->input.name,
                             "changed while it was read; the archive holds only its first %s",
                             size_format(file->work.bytes_in).text);
    if (call->given->mode == MODE_COMPRESS &&
        !input_kept_its_size(&file->input, job_range(particulars), file->work.bytes_in))
        return false;
    if (call->removes && (!parts_fit || (file->work.warnings & GCZ_NO_END_MARK))) {
        message_warning(file->input.name, "not removed: its output may not be whole");
        return true;
    }
    if (call->removes && file_is_reference(&file->input.opened_as, call->given)) {
        message_warning(file->input.name, "not removed: it is the reference");
        return true;
    }
    return !call->removes || input_remove(&file->input, file->output);
}

static void free_file(file_job *file) {
    input_close(&file->input);
    free(file->derived_name);
    free(file);
}

static void finish_file(gcz_job *finished, const char *error) {
    (void)error; // the command's messages also have remedies
    file_job *file = finished->user;
    coder *call = file->owner;
    if (!conclude(file))
        call->failed = true;
    free_file(file);
    sem_post(&call->may_open);
}

// If the suffix is unknown because this is another tool's archive, the error names that tool. The
// usual advice, to name the output, would not help.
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

static gcz_output job_output(const output_file *output) {
    if (!output)
        return (gcz_output){0};
    return (gcz_output){.kind = output_is_new(output) ? GCZ_OWN_FILE : GCZ_FD, .fd = output->fd};
}

static unsigned job_flags(const file_job *file) {
    const options *given = file->owner->given;
    bool to_stdout = file->output && file->output->kind == OUTPUT_INHERITED;
    return (given->has_range ? GCZ_RANGE : 0U) |
           (to_stdout && given->force && !given->has_range ? GCZ_COPY_UNKNOWN : 0U) |
           (given->mode == MODE_DECOMPRESS ? GCZ_SPARSE : 0U) |
           (file->owner->joins_streams ? GCZ_LEAVE_OPEN : 0U);
}

// After a success, the file may be finished and freed at any moment.
static bool submit(file_job *file) {
    coder *call = file->owner;
    const options *given = call->given;
    file->work = (gcz_job){
        .action = call->action,
        .flags = job_flags(file),
        .from = input_for_job(&file->input),
        .to = job_output(file->output),
        .offset = given->range.start,
        .length = given->range.end - given->range.start,
        .name = file->input.name,
        .lost = given->recover ? note_loss : NULL,
        .done = finish_file,
        .user = file,
    };
    if (gcz_submit(call->context, &file->work))
        return false;
    call->has_open_stream = call->joins_streams;
    return true;
}

static bool start_file(coder *call, const char *path) {
    file_job *file = calloc(1, sizeof *file);
    if (!file)
        return message_errno(path);
    file->owner = call;
    if (!input_open(&file->input, path, call->given)) {
        free(file);
        return false;
    }
    if (!choose_output(file)) {
        free_file(file);
        return false;
    }
    if (submit(file))
        return true;
    if (file->output == &file->own_output)
        output_discard(file->output);
    message_failure(file->input.name, context_failure(call->context));
    free_file(file);
    return false;
}

// Files usually overlap in the pipeline. But if a file's uncompressed name has an archive suffix,
// it may be the archive of another file in the call, as in `gcz x x.gcz`. And a second "-" must
// start where the first one ended.
static bool must_run_alone(const coder *call, const char *path) {
    const options *given = call->given;
    if (strcmp(path, "-") == 0)
        return true;
    if (call->joint_output || given->mode == MODE_TEST || !suffix_matches(path, given))
        return false;
    if (given->mode == MODE_COMPRESS)
        return true;
    char *stem = suffix_remove(path, given);
    bool is_archive = !stem || suffix_matches(stem, given);
    free(stem);
    return is_archive;
}

static pipeline_stats finish_started_files(coder *call) {
    gcz_wait(call->context);
    pipeline_stats totals = pipeline_drain(call->engine);
    if (!outputs_commit_held())
        call->failed = true;
    return totals;
}

static void run_file(coder *call, const char *path) {
    bool alone = must_run_alone(call, path);
    if (alone)
        finish_started_files(call);
    while (sem_wait(&call->may_open) != 0)
        continue;
    if (!start_file(call, path)) {
        call->failed = true;
        sem_post(&call->may_open);
    }
    if (alone)
        finish_started_files(call);
}

// An empty job ends the stream, because the last input may have failed to open.
static void end_joined_stream(coder *call) {
    gcz_job ending = {
        .action = GCZ_COMPRESS, .from.kind = GCZ_MEMORY, .to = job_output(call->joint_output)};
    if (gcz_run(call->context, &ending) && !call->failed) {
        message_failure(call->joint_output->name, context_failure(call->context));
        call->failed = true;
    }
}

// The first file is read while the GPU starts. Returns why that failed, if it did.
static failure run_files(coder *call) {
    for (size_t i = 0; i < call->given->file_count && !call->joint_output_broke; i++) {
        run_file(call, call->given->files[i]);
        if (i == 0 && gcz_prepare(call->context, call->action, true))
            return context_failure(call->context);
    }
    if (gcz_prepare(call->context, call->action, true)) // -r may have found no file
        return context_failure(call->context);
    if (call->has_open_stream)
        end_joined_stream(call);
    return (failure){0};
}

static bool prepare_removal(coder *call) {
    const options *given = call->given;
    if (!given->remove)
        return true;
    call->removes = given->mode != MODE_TEST && !call->joint_output && !given->has_range;
    if (!call->removes)
        message_warning("--rm", "ignored with -c, -t, --range or joined inputs; sources are kept");
    return !call->removes || removal_prepare(given);
}

static bool open_joint_output(coder *call, output_file *output) {
    const options *given = call->given;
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
    call->joint_output = output;
    call->joins_streams =
        given->mode == MODE_COMPRESS && given->file_count > 1 &&
        format_form(given->pipeline.format, given->pipeline.seekable)->joins_inputs;
    return output_open(output, given->output, NULL, given);
}

static bool close_joint_output(coder *call) {
    if (call->joint_output && call->failed)
        output_discard(call->joint_output);
    else if (call->joint_output)
        return output_commit(call->joint_output, NULL);
    return !call->failed;
}

bool code_files(const options *given) {
    double started = clock_seconds();
    coder call = {.given = given,
                  .context = given->context,
                  .action = given->mode == MODE_COMPRESS ? GCZ_COMPRESS
                            : given->mode == MODE_TEST   ? GCZ_TEST
                                                         : GCZ_DECOMPRESS};
    output_file joint_output = {0};
    context_expect_jobs(call.context, given->file_count);
    if (gcz_prepare(call.context, call.action, false))
        return message_failure(NULL, context_failure(call.context));
    call.engine = context_pipeline(call.context);
    if (!open_joint_output(&call, &joint_output) || !prepare_removal(&call))
        return false;
    sem_init(&call.may_open, 0, files_open_at_once());
    progress_start(call.engine, given);
    failure gpu_start = run_files(&call);
    pipeline_stats totals = finish_started_files(&call);
    progress_stop();
    if (gpu_start.code) {
        message_failure(NULL, gpu_start);
        call.failed = true;
    }
    if (call.joint_output && !call.failed && !call.recovered)
        findings_check_parts(&call.joint_parts, joint_output.name);
    bool succeeded = close_joint_output(&call) && !call.recovered;
    stats_report(&totals, clock_seconds() - started, given);
    return succeeded;
}
