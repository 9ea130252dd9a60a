// Checks that each part starts where the one before it ended.
#include "lib/formats/parts.h"

static void note_break(part_chain *chain, uint64_t expected, uint64_t found) {
    if (chain->broken || expected == found)
        return;
    chain->broken = true;
    chain->expected = expected;
    chain->found = found;
}

void parts_append(part_chain *chain, const part_chain *more) {
    if (!more->begun)
        return;
    if (chain->begun)
        note_break(chain, chain->next, more->first);
    else
        chain->first = more->first;
    note_break(chain, more->expected, more->found);
    chain->begun = true;
    chain->next = more->next;
}

void parts_add_frame(part_chain *chain, content_kind content, uint64_t source_offset,
                     uint64_t size) {
    uint64_t start = content == CONTENT_WHOLE ? 0 : source_offset;
    // An empty frame fits anywhere, so that a range past the source's end does no harm.
    parts_append(chain, &(part_chain){
                            .begun = size > 0,
                            .first = start,
                            .next = content == CONTENT_PART ? start + size : 0,
                        });
}

bool parts_are_whole(const part_chain *chain, part_chain *whole) {
    *whole = (part_chain){.begun = true};
    parts_append(whole, chain);
    return !whole->broken && whole->next == 0;
}
