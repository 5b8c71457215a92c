// A disk to preload under SQLite. It numbers the writes, truncations and syncs of files whose names hold "jobs.db".
//
//   DISK_CUT=N      the process ends in place of operation N
//   DISK_FAIL=N     operation N fails; a write is half done
//   DISK_FULL=PATH  while PATH exists, every write finds the disk full
//
// A sync copies the file to FILE.synced, which is all that a power cut is sure to leave.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long operations;

static bool is_watched(int file, char path[PATH_MAX]) {
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t length = readlink(link, path, PATH_MAX - 16);
    path[length < 0 ? 0 : length] = '\0';
    return strstr(path, "jobs.db") && !strstr(path, "-shm");
}

static bool is_number(const char *variable, long number) {
    return getenv(variable) && atol(getenv(variable)) == number;
}

static bool next_fails(void) {
    long number = ++operations;
    bool is_cut = is_number("DISK_CUT", number), fails = is_number("DISK_FAIL", number);
    if ((is_cut || fails) && write(STDOUT_FILENO, "fault\n", 6) != 6) abort();
    if (is_cut) _exit(0);
    errno = EIO;
    return fails;
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    char path[PATH_MAX];
    if (is_watched(file, path)) {
        if (getenv("DISK_FULL") && access(getenv("DISK_FULL"), F_OK) == 0) {
            errno = ENOSPC;
            return -1;
        }
        if (next_fails()) {
            syscall(SYS_pwrite64, file, bytes, count / 2, offset);
            return -1;
        }
    }
    return syscall(SYS_pwrite64, file, bytes, count, offset);
}

int ftruncate64(int file, off64_t length) {
    char path[PATH_MAX];
    return is_watched(file, path) && next_fails() ? -1 : (int)syscall(SYS_ftruncate, file, length);
}

int fsync(int file) {
    char path[PATH_MAX];
    if (!is_watched(file, path)) return 0;
    if (next_fails()) return -1;
    int copy = open(strcat(path, ".synced"), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    off_t offset = 0;
    while (sendfile(copy, file, &offset, 1 << 30) > 0) continue;
    return close(copy);
}

int fdatasync(int file) { return fsync(file); }

int unlink(const char *path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s.synced", path);
    unlinkat(AT_FDCWD, copy, 0);
    return unlinkat(AT_FDCWD, path, 0);
}
