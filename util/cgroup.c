// Finds the lowest limit among a process's cgroups and their ancestors.
#include "util/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "util/portable.h"

typedef struct {
    const char *root;
    const char *controller; // names the tree in version 1; empty in version 2, which has one tree
    char *path;
} cgroup;

typedef uint64_t limit_reader(const cgroup *group);

typedef struct {
    long long first, second;
} number_pair;

// A number that the file lacks is returned as 0. "No limit" is written as "max" or -1, so it too
// comes back as 0 or less.
static number_pair read_numbers(const cgroup *group, const char *name) {
    number_pair numbers = {0};
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s%s/%s", group->root, group->controller,
                          group->path, name);
    FILE *file = length < (int)sizeof path ? fopen(path, "re") : NULL;
    if (!file)
        return numbers;
    int count = fscanf(file, "%lld %lld", &numbers.first, &numbers.second);
    fclose(file);
    return count > 0 ? numbers : (number_pair){0};
}

static uint64_t read_cores(const cgroup *group) {
    number_pair share = *group->controller
                            ? (number_pair){read_numbers(group, "cpu.cfs_quota_us").first,
                                            read_numbers(group, "cpu.cfs_period_us").first}
                            : read_numbers(group, "cpu.max");
    long long quota = share.first, period = share.second;
    return quota > 0 && period > 0 ? DIVIDE_UP((uint64_t)quota, (uint64_t)period) : CGROUP_NO_LIMIT;
}

static uint64_t read_bytes(const cgroup *group, const char *name) {
    long long bytes = read_numbers(group, name).first;
    return bytes > 0 ? (uint64_t)bytes : CGROUP_NO_LIMIT;
}

static uint64_t read_memory(const cgroup *group) {
    if (*group->controller)
        return read_bytes(group, "memory.limit_in_bytes");
    uint64_t killed_at = read_bytes(group, "memory.max");
    uint64_t throttled_at = read_bytes(group, "memory.high");
    return MIN(killed_at, throttled_at);
}

// The limits of all its ancestors apply to a group. Walking up also finds a container's own group,
// which is mounted as the root even when the path is still the one that the host sees.
static uint64_t lowest_up_to_root(cgroup group, limit_reader *read_limit, uint64_t lowest) {
    for (;;) {
        uint64_t limit = read_limit(&group);
        lowest = MIN(lowest, limit);
        char *last_slash = strrchr(group.path, '/');
        if (!last_slash || !group.path[1])
            return lowest;
        *last_slash = '\0';
    }
}

static bool has_controller(char *controllers, const char *wanted) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), wanted) == 0)
            return true;
    return false;
}

static uint64_t lowest_limit(cgroup_files files, const char *controller, limit_reader *read_limit) {
    uint64_t lowest = CGROUP_NO_LIMIT;
    FILE *file = fopen(files.memberships, "re");
    if (!file)
        return lowest;
    char line[PATH_MAX]; // "number:controllers:path", with no controllers in version 2
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *path = strsep(&rest, "\n");
        cgroup group = {files.root, path && *controllers ? controller : "", path};
        if (path && (!*controllers || has_controller(controllers, controller)))
            lowest = lowest_up_to_root(group, read_limit, lowest);
    }
    fclose(file);
    return lowest;
}

uint64_t cgroup_cores(cgroup_files files) {
    return lowest_limit(files, "cpu", read_cores);
}

uint64_t cgroup_memory(cgroup_files files) {
    return lowest_limit(files, "memory", read_memory);
}
