// Preloaded into a server, this makes its syncs as slow as a chosen disk's, and counts its syncs and writes.
// It stands in front of the C library, so it applies to every thread of Node.js and of a JVM alike.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000
#define KNOWN_DESCRIPTORS 65536

// All processes of a cluster map this file. model.ts sets the first three fields and reads the others.
static struct {
  _Atomic int64_t sync_ns;
  _Atomic int64_t spacing_ns;
  _Atomic int64_t bytes_per_second;
  _Atomic int64_t syncs;
  _Atomic int64_t written_bytes;
} *shared;

// Writes count only if the file's path matches this.
static const char *counted_paths;

// The earliest time at which this process may begin its next sync.
static _Atomic int64_t next_turn_ns;

// Where bytes a second are limited, the time at which the disk will have worked through this process's writes.
static _Atomic int64_t written_at_ns;

// For each descriptor, the inode that it last named, doubled, plus one if writes to that file count.
static _Atomic uint64_t known_files[KNOWN_DESCRIPTORS];

__attribute__((constructor)) static void attach(void) {
  const char *path = getenv("BENCH_DISK_STATE");
  counted_paths = getenv("BENCH_DISK_COUNTED_PATHS");
  int fd = path && counted_paths ? open(path, O_RDWR) : -1;
  void *mapped = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (mapped == MAP_FAILED) {
    fputs("The disk model needs BENCH_DISK_COUNTED_PATHS, and a file at BENCH_DISK_STATE.\n", stderr);
    _exit(1);
  }
  close(fd);
  shared = mapped;
}

// Takes the next `length_ns` of a resource that is in use until `*busy_until_ns`, and returns when they begin.
static int64_t book(_Atomic int64_t *busy_until_ns, int64_t length_ns) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  int64_t now_ns = (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
  int64_t free_ns = *busy_until_ns, turn_ns;
  do turn_ns = free_ns > now_ns ? free_ns : now_ns;
  while (!atomic_compare_exchange_weak(busy_until_ns, &free_ns, turn_ns + length_ns));
  return turn_ns;
}

// Counts a sync, and returns the time at which it ends, or 0 if nothing slows it.
static int64_t book_sync(void) {
  shared->syncs++;
  int64_t sync_ns = shared->sync_ns, written_ns = written_at_ns;
  int64_t end_ns = sync_ns ? book(&next_turn_ns, shared->spacing_ns) + sync_ns : 0;
  return end_ns > written_ns ? end_ns : written_ns;
}

static void sleep_until(int64_t end_ns) {
  struct timespec end = {end_ns / NS_PER_SECOND, end_ns % NS_PER_SECOND};
  while (end_ns && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) continue;
}

// Looking up a path is slow, so it is done only when the descriptor names another file than before.
static bool is_counted(int fd, uint64_t inode) {
  uint64_t known = fd < KNOWN_DESCRIPTORS ? known_files[fd] : 0;
  if (known >> 1 == inode) return known & 1;
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  bool counts = readlink(link, path, sizeof path - 1) > 0 && fnmatch(counted_paths, path, 0) == 0;
  if (fd < KNOWN_DESCRIPTORS) known_files[fd] = inode << 1 | counts;
  return counts;
}

static void after_write(int fd, ssize_t bytes, int flags) {
  // Unlike fstat, this asks for no times. Asking for them makes some kernels stamp the next write more finely.
  struct statx file;
  if (bytes <= 0 || !shared || statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO, &file) != 0) return;
  if (!S_ISREG(file.stx_mode)) return;
  if (is_counted(fd, file.stx_ino)) {
    shared->written_bytes += bytes;
    int64_t bytes_per_second = shared->bytes_per_second;
    if (bytes_per_second) book(&written_at_ns, (int64_t)bytes * NS_PER_SECOND / bytes_per_second);
  }
  // Such a write is also a sync. O_SYNC includes the bit of O_DSYNC.
  if (flags & (RWF_DSYNC | RWF_SYNC) || fcntl(fd, F_GETFL) & O_DSYNC) sleep_until(book_sync());
}

// Declares `real`, the C library's own function of that name.
#define FIND_REAL(name)                  \
  static __typeof__(name) *_Atomic real; \
  if (!real) real = dlsym(RTLD_NEXT, #name)

// The real sync runs within the modelled time, so a sync takes whichever of the two is longer.
#define SYNC(name)                \
  int name(int fd) {              \
    FIND_REAL(name);              \
    int64_t end_ns = book_sync(); \
    int result = real(fd);        \
    sleep_until(end_ns);          \
    return result;                \
  }

#define WRITE(name, parameters, arguments, flags) \
  ssize_t name parameters {                       \
    FIND_REAL(name);                              \
    ssize_t bytes = real arguments;               \
    after_write(fd, bytes, flags);                \
    return bytes;                                 \
  }

typedef const struct iovec *parts_t;

SYNC(fsync)
SYNC(fdatasync)
WRITE(write, (int fd, const void *data, size_t size), (fd, data, size), 0)
WRITE(pwrite, (int fd, const void *data, size_t size, off_t at), (fd, data, size, at), 0)
WRITE(pwrite64, (int fd, const void *data, size_t size, off64_t at), (fd, data, size, at), 0)
WRITE(writev, (int fd, parts_t parts, int count), (fd, parts, count), 0)
WRITE(pwritev, (int fd, parts_t parts, int count, off_t at), (fd, parts, count, at), 0)
WRITE(pwritev64, (int fd, parts_t parts, int count, off64_t at), (fd, parts, count, at), 0)
WRITE(pwritev2, (int fd, parts_t parts, int count, off_t at, int how), (fd, parts, count, at, how), how)
WRITE(pwritev64v2, (int fd, parts_t parts, int count, off64_t at, int how), (fd, parts, count, at, how), how)
