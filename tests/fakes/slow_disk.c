/* slow_disk SOURCE MOUNTPOINT MICROSECONDS SHIFT: shows SOURCE's names and sizes, each call that
 * late. SHIFT is added to the inodes in listings, which some filesystems get wrong.
 *
 * It speaks to /dev/fuse itself because libfuse 3.14 does not let lookups in one folder overlap, as
 * those on a file server do. It prints a line once it is mounted, and after the unmount the most
 * lookups that were ever under way together. A node's id is the address of its path. */

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { THREADS = 256, CACHE_SECONDS = 3600, PAGE = 4096 };

static int device, delay, shift;
static atomic_int lookups, most_lookups;

static void reply(struct fuse_in_header *in, int error, void *body, size_t size) {
    if (error) size = 0;
    struct fuse_out_header out = {sizeof out + size, -error, in->unique};
    writev(device, (struct iovec[]){{&out, sizeof out}, {body, size}}, 2);
}

static int describe(const char *path, struct fuse_attr *attributes) {
    struct stat s;
    if (lstat(path, &s)) return errno;
    *attributes = (struct fuse_attr){.ino = s.st_ino, .size = s.st_size, .blocks = s.st_blocks,
                                     .mode = s.st_mode, .nlink = s.st_nlink, .uid = s.st_uid,
                                     .mtime = s.st_mtime, .ctime = s.st_ctime};
    return 0;
}

static void look_up(struct fuse_in_header *in, const char *folder, const char *name) {
    int now = ++lookups, most = most_lookups;
    while (now > most && !atomic_compare_exchange_weak(&most_lookups, &most, now)) {}
    usleep(delay);
    lookups--;
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) abort();
    struct fuse_entry_out out = {(uintptr_t)path, 0, CACHE_SECONDS, CACHE_SECONDS};
    reply(in, describe(path, &out.attr), &out, sizeof out);
}

static void list(struct fuse_in_header *in, struct fuse_read_in *asked) {
    _Alignas(8) char found[PAGE], out[PAGE] = {0};
    lseek(asked->fh, asked->offset, SEEK_SET);
    long length = syscall(SYS_getdents64, asked->fh, found, sizeof found);
    size_t size = 0;
    for (long at = 0; at < length; at += ((struct dirent64 *)(found + at))->d_reclen) {
        struct dirent64 *entry = (void *)(found + at);
        struct fuse_dirent head = {entry->d_ino + shift, entry->d_off, strlen(entry->d_name),
                                   entry->d_type};
        if (size + FUSE_DIRENT_SIZE(&head) > sizeof out) break;
        memcpy(out + size, &head, FUSE_NAME_OFFSET);
        memcpy(out + size + FUSE_NAME_OFFSET, entry->d_name, head.namelen);
        size += FUSE_DIRENT_SIZE(&head);
    }
    if (size) usleep(delay); /* a file server says with the last names that they are the last */
    reply(in, 0, out, size);
}

static void answer(struct fuse_in_header *in, void *body) {
    const char *path = in->nodeid == FUSE_ROOT_ID ? "." : (char *)(uintptr_t)in->nodeid;
    if (in->opcode == FUSE_INIT) {
        struct fuse_init_out out = {7, 31, .flags = FUSE_PARALLEL_DIROPS, .max_write = PAGE,
                                    .max_background = THREADS};
        reply(in, 0, &out, sizeof out);
    } else if (in->opcode == FUSE_LOOKUP) {
        look_up(in, path, body);
    } else if (in->opcode == FUSE_GETATTR) {
        struct fuse_attr_out out = {CACHE_SECONDS};
        usleep(delay);
        reply(in, describe(path, &out.attr), &out, sizeof out);
    } else if (in->opcode == FUSE_OPENDIR) {
        usleep(delay);
        int folder = open(path, O_RDONLY | O_DIRECTORY);
        struct fuse_open_out out = {folder};
        reply(in, folder < 0 ? errno : 0, &out, sizeof out);
    } else if (in->opcode == FUSE_READDIR) {
        list(in, body);
    } else if (in->opcode == FUSE_RELEASEDIR) {
        close(((struct fuse_release_in *)body)->fh);
        reply(in, 0, NULL, 0);
    } else if (in->opcode == FUSE_STATFS) {
        struct fuse_statfs_out out = {.st = {.bsize = PAGE, .frsize = PAGE, .namelen = 255}};
        reply(in, 0, &out, sizeof out);
    } else if (in->opcode != FUSE_FORGET && in->opcode != FUSE_BATCH_FORGET) {
        reply(in, ENOSYS, NULL, 0);
    }
}

static void *serve(void *unused) {
    _Alignas(8) char request[4 * PAGE];
    while (1) {
        if (read(device, request, sizeof request) > 0)
            answer((void *)request, request + sizeof(struct fuse_in_header));
        else if (errno != EINTR && errno != ENOENT)
            return unused;
    }
}

int main(int count, char **arguments) {
    char options[100];
    if (count != 5 || (device = open("/dev/fuse", O_RDWR)) < 0 || chdir(arguments[1])) return 1;
    delay = atoi(arguments[3]), shift = atoi(arguments[4]);
    sprintf(options, "fd=%d,rootmode=40000,user_id=%d,group_id=%d", device, getuid(), getgid());
    if (mount("slow", arguments[2], "fuse.slow", MS_RDONLY, options)) return 1;
    prctl(PR_SET_TIMERSLACK, 1);
    pthread_t thread;
    for (int started = 1; started < THREADS; started++) pthread_create(&thread, NULL, serve, NULL);
    puts("mounted"), fflush(stdout);
    serve(NULL);
    printf("%d\n", most_lookups);
}
