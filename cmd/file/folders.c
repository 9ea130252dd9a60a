// Finds the files for -r. Folders are walked before any work starts, so that the walk never meets
// gcz's own outputs.
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/file/file.h"
#include "cmd/file/suffix.h"
#include "cmd/messages/message.h"

typedef struct {
    char **names;
    size_t count, capacity;
} name_list;

static bool add_name(name_list *list, const char *name) {
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 64;
        char **names = (char **)reallocarray((void *)list->names, capacity, sizeof *names);
        if (!names)
            return message_errno(name);
        *list = (name_list){names, list->count, capacity};
    }
    char *copy = strdup(name);
    if (!copy)
        return message_errno(name);
    list->names[list->count++] = copy;
    return true;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool take_entry(name_list *list, const FTSENT *entry, const options *given) {
    int kind = entry->fts_info;
    if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
        return message_error(entry->fts_path, "%s", strerror(entry->fts_errno));
    if (kind == FTS_D || kind == FTS_DP)
        return true;
    bool wants_archives = mode_restores(given->mode) || given->mode == MODE_LIST;
    bool suits = wants_archives ? suffix_selects(entry->fts_name, given)
                                : !suffix_marks_archive(entry->fts_name, given);
    if (kind == FTS_F && (suits || mode_looks_inside(given->mode)))
        return add_name(list, entry->fts_path);
    const char *format = suffix_format(entry->fts_name);
    if (kind != FTS_F)
        message_note(entry->fts_path, "skipped: not a regular file");
    else if (wants_archives && format)
        message_note(entry->fts_path, "skipped: -r takes it with --format=%s", format);
    else
        message_note(entry->fts_path, "skipped: %s an archive", wants_archives ? "not" : "already");
    return true;
}

static bool add_folder(name_list *list, char *path, const options *given) {
    FTS *tree =
        fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    if (!tree)
        return message_errno(path);
    bool complete = true;
    for (const FTSENT *entry; (entry = fts_read(tree));)
        complete &= take_entry(list, entry, given);
    if (errno)
        complete = message_errno(path);
    fts_close(tree);
    return complete;
}

static bool is_folder(const char *path) {
    struct stat info;
    return strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool folders_expand(options *given) {
    name_list list = {0};
    bool complete = true;
    for (size_t i = 0; i < given->file_count; i++) {
        char *path = given->files[i];
        complete &= is_folder(path) ? add_folder(&list, path, given) : add_name(&list, path);
    }
    given->files = list.names;
    given->file_count = list.count;
    return complete;
}
