// The limits that cgroups, of version 1 or 2, put on this process.
#pragma once

#include <stdint.h>

#define CGROUP_NO_LIMIT UINT64_MAX

typedef struct {
    const char *memberships; // a file like /proc/self/cgroup
    const char *root;        // a folder like /sys/fs/cgroup
} cgroup_files;

#define CGROUP_OWN_FILES ((cgroup_files){"/proc/self/cgroup", "/sys/fs/cgroup"})

// Returns the quota of CPU time, rounded up to whole cores.
uint64_t cgroup_cores(cgroup_files files);

// Returns the bytes beyond which the group is throttled or killed. Where there is no limit, version
// 1 reports a huge number instead of CGROUP_NO_LIMIT.
uint64_t cgroup_memory(cgroup_files files);
