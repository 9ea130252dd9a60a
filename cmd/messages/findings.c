// Formats the messages for lost content, and for missing or misplaced parts.
#include "cmd/messages/findings.h"

#include <inttypes.h>

#include "cmd/messages/message.h"

void findings_flush_losses(loss_list *list, const char *name) {
    if (!list->has_pending)
        return;
    list->has_pending = false;
    loss what = list->pending;
    if (what.maybe_more)
        message_error(name, "an unknown amount may be lost at offset %" PRIu64, what.offset);
    if (what.size > 0)
        message_error(name, "lost %" PRIu64 " bytes at offset %" PRIu64 "; zeros take their place",
                      what.size, what.offset);
    else if (!what.maybe_more)
        message_error(name, "passed over damage at offset %" PRIu64 "; nothing is lost there",
                      what.offset);
}

void findings_add_loss(loss_list *list, const char *name, loss what) {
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

void findings_report_kept(const job *stopped, const char *name) {
    failure_text cause = message_cause(stopped->result);
    uint64_t kept = stopped->bytes_out, unchecked = MIN(stopped->result.unchecked, kept);
    if (unchecked == 0)
        message_error(name, "%s; kept the %" PRIu64 " bytes before that", cause.text, kept);
    else
        message_error(name,
                      "%s; kept %" PRIu64 " bytes, of which the last %" PRIu64 " may be wrong",
                      cause.text, kept, unchecked);
}

bool findings_check_parts(const part_chain *chain, const char *name) {
    part_chain whole;
    if (parts_are_whole(chain, &whole))
        return true;
    if (whole.broken) {
        message_warning(name,
                        "a part is missing, repeated or out of order: one starts at offset %" PRIu64
                        " of the source, where %" PRIu64 " is due",
                        whole.found, whole.expected);
    } else {
        message_warning(name, "a part is missing: the source goes on at offset %" PRIu64,
                        whole.next);
    }
    return false;
}
