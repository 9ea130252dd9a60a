// Compresses, decompresses or tests all the files of a call, as jobs of the library.
#include "cmd/coder.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/file/file.h"
#include "cmd/file/suffix.h"
#include "cmd/messages/findings.h"
#include "cmd/messages/message.h"
#include "cmd/messages/progress.h"
#include "cmd/messages/stats.h"
#include "util/clock.h"
#include "util/size.h"

typedef struct {
    const options *given;
    gcz_context *context;
    gcz_action action;
    output_file *joint_output; // one output for all inputs, as with -c; or NULL
    bool joins_inputs;
    atomic_bool has_open_frame; // in the joint output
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
    bool is_last;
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
    findings_add_loss(&file->losses, file->input.name, (lost_range){offset, size, maybe_more});
}

// In other tools' formats, --recover stops at the first damage.
static bool keeps_what_precedes(const file_job *file) {
    gcz_status code = file->work.status;
    return file->owner->given->recover && strcmp(file->work.format, "gcz") != 0 &&
           file->work.bytes_out > 0 &&
           (code == GCZ_CORRUPT || code == GCZ_TRUNCATED || code == GCZ_READ_FAILED);
}

// A GPU that does not start fails every job, and run_files() reports that once.
static bool fail_file(file_job *file, const char *error, const char *remedy) {
    coder *call = file->owner;
    if (file->output == &file->own_output)
        output_discard(file->output);
    if (file->work.status == GCZ_NO_GPU)
        return false;
    bool blames_output = file->work.status == GCZ_WRITE_FAILED;
    if (blames_output && call->joint_output && atomic_exchange(&call->joint_output_broke, true))
        return false;
    return message_failure(blames_output ? file->output->name : file->input.name, error, remedy);
}

// Joined inputs are the parts of one source, and a file that failed leaves a gap anyway.
static void warn_of_gap(const file_job *file, const char *gap) {
    coder *call = file->owner;
    if (!call->joins_inputs)
        message_warning(file->input.name, "%s", gap);
    else if (!call->failed && !call->recovered)
        message_warning(call->joint_output->name, "%s", gap);
}

// Commits or discards the output of a finished job, reports on it, and removes the source for --rm.
static bool conclude(file_job *file, const char *error, const char *remedy) {
    coder *call = file->owner;
    unsigned warnings = file->work.warnings;
    findings_flush_losses(&file->losses, file->input.name);
    bool keeps_start = keeps_what_precedes(file);
    if (file->work.status && !keeps_start && !(warnings & GCZ_CUT_SHORT))
        return fail_file(file, error, remedy);
    if (file->output == &file->own_output && !output_commit(file->output, &file->input))
        return false;
    if (keeps_start)
        findings_report_kept(&file->work, file->input.name, error);
    if (file->losses.any || keeps_start) {
        call->recovered = true;
        return true;
    }
    if (warnings & GCZ_PARTS_MISSING)
        warn_of_gap(file, error);
    if (warnings & GCZ_NO_END_MARK)
        findings_report_no_end_mark(file->input.name);
    note_sizes(file);
    if (warnings & GCZ_CUT_SHORT)
        return message_error(file->input.name, "%s; the archive holds only its first %s", error,
                             size_format(file->work.bytes_in).text);
    if (call->given->mode == MODE_COMPRESS &&
        !input_kept_its_size(&file->input, call->given, file->work.bytes_in))
        return false;
    if (call->removes && (warnings & (GCZ_PARTS_MISSING | GCZ_NO_END_MARK))) {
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

static void finish_file(gcz_job *finished, const char *error, const char *remedy) {
    file_job *file = finished->user;
    coder *call = file->owner;
    call->has_open_frame = finished->warnings & GCZ_LEFT_OPEN;
    if (!conclude(file, error, remedy))
        call->failed = true;
    free_file(file);
    sem_post(&call->may_open);
}

// If the suffix is unknown because this is another tool's archive, the error names that tool. The
// usual advice, to name the output, would not help.
static bool reports_foreign(const input_file *input) {
    uint8_t head[64];
    ssize_t got = pread(input->fd, head, sizeof head, 0);
    gcz_context *probe = got > 0 ? gcz_create() : NULL;
    uint64_t size;
    bool found = probe && gcz_content_size(probe, head, (size_t)got, &size) == GCZ_FOREIGN;
    if (found)
        message_failure(input->name, gcz_error(probe), gcz_remedy(probe));
    gcz_free(probe);
    return found;
}

static char *restored_name(const input_file *input, const options *given) {
    if (!suffix_matches(input->name, given) && reports_foreign(input))
        return NULL;
    return suffix_remove(input->name, given);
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

static unsigned joining_flag(const file_job *file) {
    if (!file->owner->joins_inputs)
        return 0;
    if (file->owner->action == GCZ_COMPRESS)
        return GCZ_LEAVE_OPEN;
    return file->is_last ? 0 : GCZ_MORE_PARTS;
}

static unsigned job_flags(const file_job *file) {
    const options *given = file->owner->given;
    bool to_stdout = file->output && file->output->kind == OUTPUT_INHERITED;
    return (given->has_range ? GCZ_RANGE : 0U) |
           (to_stdout && given->force && !given->has_range ? GCZ_COPY_UNKNOWN : 0U) |
           (given->mode == MODE_DECOMPRESS ? GCZ_SPARSE : 0U) | joining_flag(file);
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
        .offset = given->range_start,
        .length = given->range_end - given->range_start,
        .name = file->input.name,
        .lost = given->recover ? note_loss : NULL,
        .done = finish_file,
        .user = file,
    };
    return gcz_submit(call->context, &file->work) == GCZ_OK;
}

static bool start_file(coder *call, const char *path, bool is_last) {
    file_job *file = calloc(1, sizeof *file);
    if (!file)
        return message_errno(path);
    file->owner = call;
    file->is_last = is_last;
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
    message_failure(file->input.name, gcz_error(call->context), gcz_remedy(call->context));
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

static void finish_started_files(coder *call) {
    gcz_wait(call->context);
    if (!outputs_commit_held())
        call->failed = true;
}

static void run_file(coder *call, size_t index) {
    const char *path = call->given->files[index];
    bool alone = must_run_alone(call, path);
    if (alone)
        finish_started_files(call);
    while (sem_wait(&call->may_open) != 0)
        continue;
    if (!start_file(call, path, index + 1 == call->given->file_count)) {
        call->failed = true;
        sem_post(&call->may_open);
    }
    if (alone)
        finish_started_files(call);
}

// An empty job ends the frame, because the last input may have failed to open.
static void end_joined_frame(coder *call) {
    gcz_job ending = {
        .action = GCZ_COMPRESS, .from.kind = GCZ_MEMORY, .to = job_output(call->joint_output)};
    if (gcz_run(call->context, &ending) && !call->failed) {
        message_failure(call->joint_output->name, gcz_error(call->context),
                        gcz_remedy(call->context));
        call->failed = true;
    }
}

// The first file is read while the GPU starts. Returns the status of that start.
static gcz_status run_files(coder *call) {
    size_t count = call->given->file_count;
    if (count > 0) // -r may have found no file
        run_file(call, 0);
    gcz_status start = gcz_prepare(call->context, call->action, 0, true);
    for (size_t i = 1; !start && i < count && !call->joint_output_broke; i++)
        run_file(call, i);
    finish_started_files(call);
    if (!start && call->has_open_frame)
        end_joined_frame(call);
    return start;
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
    call->joins_inputs = given->file_count > 1;
    if (given->mode == MODE_COMPRESS && call->joins_inputs && given->format &&
        strcmp(given->format, "snappy-raw") == 0)
        return message_error("--format",
                             "%s holds only one input; join them with cat first, or use sz",
                             given->format);
    if (given->output && !given->force)
        return message_error(given->output, "would join several inputs; use -f or -c for that");
    call->joint_output = output;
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
    gcz_status preparation = gcz_prepare(call.context, call.action, given->file_count, false);
    if (preparation)
        return options_report(given, preparation);
    if (!open_joint_output(&call, &joint_output) || !prepare_removal(&call))
        return false;
    sem_init(&call.may_open, 0, files_open_at_once());
    progress_start(given);
    gcz_status gpu_start = run_files(&call);
    progress_stop();
    if (gpu_start) {
        options_report(given, gpu_start);
        call.failed = true;
    }
    bool succeeded = close_joint_output(&call) && !call.recovered;
    if (succeeded)
        suffix_check_output(given);
    stats_report(given, clock_seconds() - started);
    return succeeded;
}
