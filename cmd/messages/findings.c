// Formats the messages for lost content, and for a missing end.
#include "cmd/messages/findings.h"

#include <inttypes.h>

#include "cmd/messages/message.h"

void findings_flush_losses(loss_list *list, const char *name) {
    if (!list->has_pending)
        return;
    list->has_pending = false;
    lost_range what = list->pending;
    if (what.maybe_more)
        message_error(name, "an unknown amount may be lost at offset %" PRIu64, what.offset);
    if (what.size > 0)
        message_error(name, "lost %" PRIu64 " bytes at offset %" PRIu64 "; zeros take their place",
                      what.size, what.offset);
    else if (!what.maybe_more)
        message_error(name, "passed over damage at offset %" PRIu64 "; nothing is lost there",
                      what.offset);
}

void findings_add_loss(loss_list *list, const char *name, lost_range what) {
    list->any = true;
    if (list->has_pending && !what.maybe_more &&
        list->pending.offset + list->pending.size == what.offset) {
        list->pending.size += what.size;
        return;
    }
    findings_flush_losses(list, name);
    list->pending = what;
    list->has_pending = true;
}

void findings_report_kept(const gcz_job *stopped, const char *name, const char *cause) {
    uint64_t kept = stopped->bytes_out, unchecked = stopped->bytes_unchecked;
    if (unchecked == 0)
        message_error(name, "%s; kept the %" PRIu64 " bytes before that", cause, kept);
    else
        message_error(name,
                      "%s; kept %" PRIu64 " bytes, of which the last %" PRIu64 " may be wrong",
                      cause, kept, unchecked);
}

void findings_report_no_end_mark(const char *name) {
    message_warning(name, "has no end-of-file block, so it may have been cut; compare its size "
                          "with the original's");
}
