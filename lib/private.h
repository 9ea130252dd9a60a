// What the command sees of the library beyond gcz.h. The command compresses, restores and tests
// through gcz.h. These give it the particulars for its messages and reports, and the pipeline for
// the modes that only look at data.
#pragma once

#include "lib/api/explain.h"
#include "lib/api/settings.h"
#include "lib/gcz.h"
#include "lib/pipeline/pipeline.h"

const settings *context_settings(const gcz_context *context);

// The format to assume for a file of this name, which may be NULL.
format_hint context_hint(const gcz_context *context, const char *name);

// Why the last call failed: with GCZ_BAD_OPTION, and with any status but that and GCZ_BAD_CALL.
const refusal *context_refusal(const gcz_context *context);
failure context_failure(const gcz_context *context);

// Tells the scheduler how many jobs there will be. Call it before the first.
void context_expect_jobs(gcz_context *context, size_t count);

// The pipeline of the last job, or of gcz_prepare().
pipeline *context_pipeline(const gcz_context *context);

// The pipeline's own record of a job, for as long as `done` runs.
const job *job_particulars(const gcz_job *ended);
