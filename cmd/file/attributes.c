// Gives a new file the times, owner and permissions of the file that it was made from. Nobody may
// gain access to the data by that, whatever access control lists (ACLs) are involved.
#include <endian.h>
#include <errno.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cmd/file/internal.h"
#include "cmd/messages/message.h"

// Linux keeps a file's ACL in an extended attribute, and in another the ACL that a folder passes
// on to new files. Where a file has an ACL, the group bits of its mode are not the group's rights.
// They are the mask, a limit on the rights of the group and of all named users and groups.
#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

enum {
    ACL_ENTRIES_MAX = 1024,
    MODE_ENTRIES = 3, // owner, group and others
};

typedef struct posix_acl_xattr_entry acl_entry;

typedef struct {
    struct {
        struct posix_acl_xattr_header header;
        acl_entry entries[ACL_ENTRIES_MAX];
    } stored;
    size_t count;
} acl;

static mode_t default_mode;

void attributes_prepare(void) {
    mode_t mask = umask(0);
    umask(mask);
    default_mode = DEFFILEMODE & ~mask;
}

// Completes a list from the result of getxattr(). One that is absent stands for the rights of
// `mode`.
static bool finish_reading(acl *list, ssize_t size, mode_t mode) {
    if (size >= (ssize_t)sizeof list->stored.header) {
        list->count = ((size_t)size - sizeof list->stored.header) / sizeof(acl_entry);
        return true;
    }
    static const uint16_t tags[MODE_ENTRIES] = {ACL_OTHER, ACL_GROUP_OBJ, ACL_USER_OBJ};
    for (list->count = 0; list->count < MODE_ENTRIES; list->count++, mode >>= 3)
        list->stored.entries[list->count] =
            (acl_entry){.e_tag = htole16(tags[list->count]), .e_perm = htole16(mode & S_IRWXO)};
    return size >= 0 || errno == ENODATA || errno == ENOTSUP;
}

// Returns the rights that all entries of the given kinds have. Each kind, or tag, is one bit.
static mode_t common_rights(const acl *list, unsigned tags) {
    mode_t rights = S_IRWXO;
    for (size_t i = 0; i < list->count; i++)
        if (le16toh(list->stored.entries[i].e_tag) & tags)
            rights &= le16toh(list->stored.entries[i].e_perm);
    return rights;
}

// If the new file has another group, people may move between its group and the others, so both get
// only the rights that every group and the others had.
static void narrow_for_another_group(acl *list) {
    mode_t rights = common_rights(list, ACL_GROUP_OBJ | ACL_GROUP | ACL_MASK | ACL_OTHER);
    for (size_t i = 0; i < list->count; i++)
        if (le16toh(list->stored.entries[i].e_tag) & (ACL_GROUP_OBJ | ACL_OTHER))
            list->stored.entries[i].e_perm = htole16((uint16_t)rights);
}

// Without the list, a user whom it names counts among the group or the others, and a group that it
// names among the others.
static mode_t widest_safe_mode(const acl *list) {
    return common_rights(list, ACL_USER_OBJ) << 6 |
           common_rights(list, ACL_GROUP_OBJ | ACL_USER | ACL_MASK) << 3 |
           common_rights(list, ACL_OTHER | ACL_USER | ACL_GROUP | ACL_MASK);
}

// An ACL that the new file inherited from its folder has no effect while the mode is private, but
// fchmod() would raise its mask. So it is replaced or removed first.
static bool copy_permissions(int fd, const input_file *original) {
    const struct stat *from = &original->opened_as;
    bool keeps_group =
        fchown(fd, from->st_uid, from->st_gid) == 0 || fchown(fd, (uid_t)-1, from->st_gid) == 0;
    acl list;
    ssize_t size = fgetxattr(original->fd, ACCESS_ACL, &list.stored, sizeof list.stored);
    if (!finish_reading(&list, size, from->st_mode))
        return false;
    if (!keeps_group)
        narrow_for_another_group(&list);
    if (size > 0 && fsetxattr(fd, ACCESS_ACL, &list.stored, (size_t)size, 0) == 0)
        return true;
    if (fgetxattr(fd, ACCESS_ACL, NULL, 0) > 0 && fremovexattr(fd, ACCESS_ACL) != 0)
        return false;
    return fchmod(fd, widest_safe_mode(&list)) == 0;
}

// A file without an original gets no more than the umask allows, and no more than the folder's
// default ACL would give any new file.
static bool set_default_permissions(const output_file *output) {
    acl list;
    ssize_t size =
        getxattr(folder_of(output->name).path, DEFAULT_ACL, &list.stored, sizeof list.stored);
    if (!finish_reading(&list, size, ACCESSPERMS))
        return false;
    unsigned group_tag = list.count > MODE_ENTRIES ? ACL_MASK : ACL_GROUP_OBJ;
    mode_t allowed = common_rights(&list, ACL_USER_OBJ) << 6 |
                     common_rights(&list, group_tag) << 3 | common_rights(&list, ACL_OTHER);
    return fchmod(output->fd, default_mode & allowed) == 0;
}

void attributes_set(const output_file *output, const input_file *original) {
    int fd = output->fd;
    bool copies = original && !original->is_stdin && S_ISREG(original->opened_as.st_mode);
    if (copies) {
        struct timespec times[] = {original->opened_as.st_atim, original->opened_as.st_mtim};
        if (futimens(fd, times) != 0)
            message_warning(output->name, "cannot set the times: %s", strerror(errno));
    }
    if (!(copies ? copy_permissions(fd, original) : set_default_permissions(output)))
        message_warning(output->name, "cannot set the mode: %s", strerror(errno));
}
