/* walker.py and stamps.py in C. Those are the reference, and tree.py describes the tables.
 * Python starts the threads (crew.py); no call here holds the interpreter while it reads a disk. */

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int64_t i64;
enum { FOLDER, LARGE_FILE, MOUNT, PROBLEM, DROPPED, KIND = 0xff };
enum { DOTTED = 0x100, ENVIRONMENT = 0x200, UNREAD = 0x400 };
enum { BATCH = 32, KEPT_PROBLEMS = 10000, FILES_PER_FLOOR = 4096 };
enum { LONGEST_NAME = 1024, LISTING = 32768 };
enum { IS_MOUNT = -1, IS_COUNTED = -2, LSTAT = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT };

typedef struct {
    i64 parent, name, child, sibling, flags, inode, stamp;
    i64 bytes, apparent, hidden, files, link, lowest, highest;
} Row;
typedef struct { i64 inode, next; } Link;
typedef struct { char *data; size_t size, room; } Buffer;
typedef struct { uint64_t inode, offset; uint16_t length; uint8_t type; char name[]; } Dirent;
typedef struct { int error; i64 listed; struct stat status; char name[LONGEST_NAME]; } Entry;

/* An open folder. Whoever takes it off the list of offers may read its next names. */
typedef struct Reading {
    struct Reading *next;
    i64 row, inode;
    int fd, users, is_offered, has_mounts;
    long at, end;
    size_t path_size;
    _Alignas(8) char listing[LISTING];
    char path[]; /* "\0./a/b", with room for one more name */
} Reading;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    Buffer rows, names, links, pending, mounts;
    uint64_t *seen; /* a hash set: ~inode of counted links, and inode + 1 of known folders */
    size_t seen_count, seen_room;
    Reading *offers;
    int root, busy, is_over, has_failed, trust;
    dev_t device;
    i64 floor, settled_before, entries, large_files, problems;
} Walk;

#define ROW(walk, index) ((Row *)(walk)->rows.data + (index))
#define INODE(status) ((i64)((status)->st_ino & INT64_MAX))
#define NANOSECONDS(time) ((i64)((uint64_t)(time).tv_sec * 1000000000u + (time).tv_nsec))
/* A sparse file may claim any length, so sums wrap and do not overflow. */
#define ADD(sum, more) ((sum) = (i64)((uint64_t)(sum) + (uint64_t)(more)))

static int reserve(Buffer *buffer, size_t more) {
    if (buffer->data && buffer->size + more <= buffer->room) return 1;
    size_t room = (buffer->size + more) * 3 / 2 + 4096;
    char *data = realloc(buffer->data, room);
    if (data) buffer->data = data, buffer->room = room;
    return data != NULL;
}

/* Into reserved room. Gives the offset. */
static size_t append(Buffer *buffer, const void *data, size_t size) {
    memcpy(buffer->data + buffer->size, data, size);
    return (buffer->size += size) - size;
}

static uint64_t *slot_of(Walk *walk, uint64_t key) {
    size_t at = key * 0x9E3779B97F4A7C15u >> 32;
    while (at &= walk->seen_room - 1, walk->seen[at] && walk->seen[at] != key) at++;
    return walk->seen + at;
}

static int is_new(Walk *walk, uint64_t key) {
    uint64_t *slot = slot_of(walk, key);
    if (*slot) return 0;
    *slot = key, walk->seen_count++;
    return 1;
}

static int reserve_seen(Walk *walk, size_t more) {
    size_t old_room = walk->seen_room, room = old_room ? old_room : 1024;
    while ((walk->seen_count + more) * 3 > room * 2) room *= 2;
    if (room == old_room) return 1;
    uint64_t *old = walk->seen, *seen = calloc(room, sizeof *seen);
    if (!seen) return 0;
    walk->seen = seen, walk->seen_room = room;
    for (size_t at = 0; at < old_room; at++)
        if (old[at]) *slot_of(walk, old[at]) = old[at];
    free(old);
    return 1;
}

static size_t path_length(const Row *rows, const char *names, i64 row) {
    size_t length = 1;
    for (; row; row = rows[row].parent) length += 1 + strlen(names + rows[row].name);
    return length;
}

static void write_path(const Row *rows, const char *names, i64 row, char *path, size_t length) {
    path[0] = '.', path[length] = 0;
    for (; row; row = rows[row].parent) {
        size_t size = strlen(names + rows[row].name);
        memcpy(path + (length -= size), names + rows[row].name, size);
        path[--length] = '/';
    }
}

/* Gives 0, IS_MOUNT or an errno. The inode shows that no symlink on the way has led elsewhere. */
static int open_folder(Walk *walk, Reading *reading) {
    int at = walk->root, error = 0;
    for (char *path = reading->path + 1, *cut; path; path = cut ? cut + 1 : NULL) {
        cut = strlen(path) < PATH_MAX ? NULL : memrchr(path, '/', PATH_MAX - 1);
        if (cut) *cut = 0;
        int fd = openat(at, path, (cut ? O_PATH : O_RDONLY) | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (fd < 0) error = errno;
        if (cut) *cut = '/';
        if (at != walk->root) close(at);
        if ((at = fd) < 0) return error;
    }
    struct stat status;
    if (fstat(reading->fd = at, &status)) return errno;
    if (status.st_dev != walk->device) return IS_MOUNT;
    reading->path[reading->path_size++] = '/';
    reading->has_mounts =
        !!memmem(walk->mounts.data, walk->mounts.size, reading->path, reading->path_size);
    return INODE(&status) == reading->inode ? 0 : ESTALE;
}

/* Fewer than BATCH means that the folder has no more. */
static int read_names(Walk *walk, Reading *reading, Entry *entries, int *error) {
    int count = 0;
    while (count < BATCH) {
        if (reading->at == reading->end) {
            long size = syscall(SYS_getdents64, reading->fd, reading->listing, LISTING);
            if (size < 0 && errno == EINTR) continue;
            if (size < 0 && errno != ENOENT) *error = errno;
            if (size <= 0) break;
            reading->at = 0, reading->end = size;
        }
        Dirent *found = (Dirent *)(reading->listing + reading->at);
        reading->at += found->length;
        if (!strcmp(found->name, ".") || !strcmp(found->name, "..")) continue;
        Entry *entry = entries + count++;
        size_t size = strnlen(found->name, LONGEST_NAME - 1);
        memcpy(entry->name, found->name, size);
        entry->name[size] = 0;
        entry->error = found->name[size] ? ENAMETOOLONG : 0;
        entry->listed = found->type == DT_REG ? found->inode & INT64_MAX : 0;
        if (reading->has_mounts) {
            memcpy(reading->path + reading->path_size, entry->name, size + 1);
            size += reading->path_size + 1;
            if (memmem(walk->mounts.data, walk->mounts.size, reading->path, size))
                entry->error = IS_MOUNT;
        }
    }
    return count;
}

static i64 add_row(Walk *walk, i64 parent, const char *name, Row row) {
    row.parent = parent, row.sibling = ROW(walk, parent)->child;
    row.name = append(&walk->names, name, strlen(name) + 1);
    if (*name == '.') row.flags |= DOTTED;
    i64 index = append(&walk->rows, &row, sizeof row) / sizeof row;
    return ROW(walk, parent)->child = index;
}

static void add_problem(Walk *walk, i64 folder, const char *name, int error) {
    if (walk->problems++ < KEPT_PROBLEMS)
        add_row(walk, folder, name, (Row){.flags = PROBLEM, .stamp = error});
}

static void add_upwards(Walk *walk, i64 index, Row sum) {
    for (;; index = ROW(walk, index)->parent) {
        Row *row = ROW(walk, index);
        ADD(row->bytes, sum.bytes), ADD(row->apparent, sum.apparent), ADD(row->hidden, sum.hidden);
        row->files += sum.files;
        if (row->flags & DOTTED) sum.hidden = sum.bytes;
        if (!index) return;
    }
}

static int is_above(Walk *walk, i64 row, i64 inode) {
    while (row && ROW(walk, row)->inode != inode) row = ROW(walk, row)->parent;
    return ROW(walk, row)->inode == inode;
}

static void note_counted_elsewhere(Row *folder, i64 inode) {
    if (!folder->highest || inode < folder->lowest) folder->lowest = inode;
    if (inode > folder->highest) folder->highest = inode;
}

static void count_entry(Walk *walk, i64 index, const Entry *entry, Row *sum) {
    const struct stat *status = &entry->status;
    Row *folder = ROW(walk, index);
    if (entry->error > 0) return add_problem(walk, index, entry->name, entry->error);
    if (!strcmp(entry->name, "pyvenv.cfg") || !strcmp(entry->name, "conda-meta"))
        folder->flags |= ENVIRONMENT;
    if (entry->error == IS_COUNTED) return note_counted_elsewhere(folder, entry->listed);
    if (!entry->error && entry->listed && walk->trust >= 0)
        walk->trust = entry->listed == INODE(status) && status->st_dev == walk->device ? 1 : -1;
    if (entry->error || status->st_dev != walk->device ||
        (S_ISDIR(status->st_mode) && is_above(walk, index, INODE(status)))) {
        add_row(walk, index, entry->name, (Row){.flags = MOUNT});
        return;
    }
    Row row = {.inode = INODE(status), .apparent = status->st_size};
    row.bytes = (i64)((uint64_t)status->st_blocks * 512);
    if (S_ISDIR(status->st_mode)) {
        if (*slot_of(walk, (uint64_t)row.inode + 1)) return;
        row.flags = FOLDER | UNREAD;
        if (NANOSECONDS(status->st_ctim) < walk->settled_before)
            row.stamp = NANOSECONDS(status->st_ctim);
        i64 added = add_row(walk, index, entry->name, row);
        append(&walk->pending, &added, sizeof added);
        pthread_cond_signal(&walk->wake);
    } else {
        if (status->st_nlink > 1) {
            if (!is_new(walk, ~row.inode)) return note_counted_elsewhere(folder, row.inode);
            Link link = {row.inode, folder->link};
            folder->link = append(&walk->links, &link, sizeof link) / sizeof link;
        }
        sum->files++;
        if (row.bytes >= walk->floor) {
            row.flags = LARGE_FILE, row.files = 1, row.stamp = NANOSECONDS(status->st_mtim);
            add_row(walk, index, entry->name, row);
            if (++walk->large_files % FILES_PER_FLOOR == 0) ADD(walk->floor, walk->floor);
        }
    }
    ADD(sum->bytes, row.bytes), ADD(sum->apparent, row.apparent);
    if (entry->name[0] == '.') ADD(sum->hidden, row.bytes);
}

static void count_batch(Walk *walk, i64 index, const Entry *entries, int count, int error) {
    if (!reserve(&walk->rows, (BATCH + 1) * sizeof(Row)) || !reserve_seen(walk, BATCH) ||
        !reserve(&walk->names, (BATCH + 1) * LONGEST_NAME) ||
        !reserve(&walk->links, BATCH * sizeof(Link)) || !reserve(&walk->pending, BATCH * 8)) {
        walk->has_failed = walk->is_over = 1;
        return;
    }
    Row sum = {0}, *folder = ROW(walk, index);
    folder->flags &= ~UNREAD;
    if (error == IS_MOUNT) { /* an automounter answered our open */
        sum.bytes = -folder->bytes, sum.apparent = -folder->apparent;
        folder->flags |= MOUNT;
    } else if (error)
        add_problem(walk, index, "", error);
    for (int at = 0; at < count; at++) count_entry(walk, index, entries + at, &sum);
    add_upwards(walk, index, sum);
    walk->entries += count + 1;
}

/* More of our own folder; else a new one; else a share of another thread's. NULL at the end. */
static Reading *take(Walk *walk, Reading *own) {
    while (!own && !walk->is_over && !walk->pending.size && !walk->offers) {
        if (walk->busy) pthread_cond_wait(&walk->wake, &walk->lock);
        else walk->is_over = 1;
    }
    if (walk->is_over) return NULL;
    if (own || !walk->pending.size) {
        Reading **offer = &walk->offers;
        while (own && *offer != own) offer = &(*offer)->next;
        own = *offer, *offer = own->next;
        own->is_offered = 0, own->users++;
        return own;
    }
    i64 row = *(i64 *)(walk->pending.data + (walk->pending.size -= sizeof row));
    size_t length = path_length(ROW(walk, 0), walk->names.data, row);
    Reading *reading = malloc(sizeof *reading + length + 2 + LONGEST_NAME);
    if (!reading) return walk->has_failed = walk->is_over = 1, NULL;
    memset(reading, 0, offsetof(Reading, listing));
    reading->row = row, reading->inode = ROW(walk, row)->inode, reading->fd = -1;
    reading->users = 1, reading->path[0] = 0, reading->path_size = length + 1;
    write_path(ROW(walk, 0), walk->names.data, row, reading->path + 1, length);
    return reading;
}

static void release(Reading *reading) {
    if (reading && reading->fd >= 0) close(reading->fd);
    free(reading);
}

static int run(Walk *walk, long steps) {
    Entry entries[BATCH];
    Reading *reading, *own = NULL, *finished = NULL;
    pthread_mutex_lock(&walk->lock);
    while ((steps-- > 0 || own) && (reading = take(walk, own))) {
        walk->busy++;
        pthread_mutex_unlock(&walk->lock);
        release(finished);
        int error = reading->fd < 0 ? open_folder(walk, reading) : 0;
        int count = error ? 0 : read_names(walk, reading, entries, &error);
        pthread_mutex_lock(&walk->lock);
        if (count == BATCH) {
            reading->next = walk->offers, walk->offers = reading, reading->is_offered = 1;
            pthread_cond_signal(&walk->wake);
        }
        for (Entry *entry = entries; walk->trust > 0 && entry < entries + count; entry++)
            if (!entry->error && entry->listed && *slot_of(walk, ~entry->listed))
                entry->error = IS_COUNTED;
        pthread_mutex_unlock(&walk->lock);
        for (Entry *entry = entries; entry < entries + count; entry++)
            if (!entry->error && fstatat(reading->fd, entry->name, &entry->status, LSTAT))
                entry->error = errno;
        pthread_mutex_lock(&walk->lock);
        count_batch(walk, reading->row, entries, count, error);
        walk->busy--, reading->users--;
        own = reading->is_offered ? reading : NULL;
        finished = own || reading->users ? NULL : reading;
    }
    if (!walk->busy && !walk->pending.size && !walk->offers) walk->is_over = 1;
    int is_over = walk->is_over;
    if (is_over) pthread_cond_broadcast(&walk->wake);
    pthread_mutex_unlock(&walk->lock);
    release(finished);
    return !is_over;
}

static void destroy(PyObject *capsule) {
    Walk *walk = PyCapsule_GetPointer(capsule, "walk");
    for (Reading *next; walk->offers; walk->offers = next)
        next = walk->offers->next, release(walk->offers);
    free(walk->rows.data), free(walk->names.data), free(walk->links.data);
    free(walk->pending.data), free(walk->mounts.data), free(walk->seen), free(walk);
}

static int copy_in(Buffer *buffer, PyObject *bytes) {
    size_t size = PyByteArray_Size(bytes);
    return reserve(buffer, size) && (append(buffer, PyByteArray_AsString(bytes), size), 1);
}

static PyObject *start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *rows, *names, *links, *pending, *known, *mounts, *capsule;
    int root, trust;
    unsigned long long device;
    long long floor, settled_before;
    if (!PyArg_ParseTuple(arguments, "iKYYYYYYLLi", &root, &device, &mounts, &rows, &names, &links,
                          &pending, &known, &floor, &settled_before, &trust))
        return NULL;
    Walk *walk = malloc(sizeof *walk);
    if (!walk) return PyErr_NoMemory();
    *walk = (Walk){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER,
                   .root = root, .device = device, .floor = floor, .trust = trust,
                   .settled_before = settled_before};
    if (!(capsule = PyCapsule_New(walk, "walk", destroy))) return free(walk), NULL;
    size_t link_count = PyByteArray_Size(links) / sizeof(Link);
    size_t known_count = PyByteArray_Size(known) / sizeof(i64);
    if (!copy_in(&walk->rows, rows) || !copy_in(&walk->names, names) ||
        !copy_in(&walk->links, links) || !copy_in(&walk->pending, pending) ||
        !copy_in(&walk->mounts, mounts) || !reserve_seen(walk, link_count + known_count)) {
        Py_DECREF(capsule);
        return PyErr_NoMemory();
    }
    for (Link *link = (Link *)walk->links.data; link_count--; link++)
        if (link->inode >= 0) is_new(walk, ~link->inode);
    for (uint64_t *inode = (uint64_t *)PyByteArray_AsString(known); known_count--; inode++)
        is_new(walk, *inode + 1);
    return capsule;
}

static PyObject *work(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    long steps, has_more;
    if (!PyArg_ParseTuple(arguments, "Ol", &capsule, &steps)) return NULL;
    Walk *walk = PyCapsule_GetPointer(capsule, "walk");
    if (!walk) return NULL;
    Py_BEGIN_ALLOW_THREADS
    has_more = run(walk, steps);
    Py_END_ALLOW_THREADS
    return PyBool_FromLong(has_more);
}

static PyObject *stop(PyObject *Py_UNUSED(module), PyObject *capsule) {
    Walk *walk = PyCapsule_GetPointer(capsule, "walk");
    if (!walk) return NULL;
    pthread_mutex_lock(&walk->lock);
    walk->is_over = 1;
    pthread_cond_broadcast(&walk->wake);
    pthread_mutex_unlock(&walk->lock);
    return Py_BuildValue("");
}

static PyObject *progress(PyObject *Py_UNUSED(module), PyObject *capsule) {
    Walk *walk = PyCapsule_GetPointer(capsule, "walk");
    if (!walk) return NULL;
    pthread_mutex_lock(&walk->lock);
    long long entries = walk->entries, bytes = ROW(walk, 0)->bytes, files = ROW(walk, 0)->files;
    pthread_mutex_unlock(&walk->lock);
    return Py_BuildValue("LLL", entries, bytes, files);
}

static PyObject *tables(PyObject *Py_UNUSED(module), PyObject *capsule) {
    Walk *walk = PyCapsule_GetPointer(capsule, "walk");
    if (!walk) return NULL;
    pthread_mutex_lock(&walk->lock);
    Buffer *from[] = {&walk->rows, &walk->names, &walk->links};
    PyObject *to[3] = {0};
    int is_sound = !walk->has_failed;
    for (int at = 0; is_sound && at < 3; at++)
        is_sound = !!(to[at] = PyByteArray_FromStringAndSize(from[at]->data, from[at]->size));
    long long floor = walk->floor;
    pthread_mutex_unlock(&walk->lock);
    if (!is_sound) PyErr_NoMemory();
    return Py_BuildValue("NNNL", to[0], to[1], to[2], floor);
}

static int has_changed(int root, const Row *rows, const char *names, i64 index) {
    const Row *row = rows + index;
    int kind = row->flags & KIND;
    if (kind > LARGE_FILE) return kind != DROPPED;
    char path[PATH_MAX];
    struct stat status;
    size_t length = path_length(rows, names, index);
    if (length >= PATH_MAX) return 1;
    write_path(rows, names, index, path, length);
    if (fstatat(root, path, &status, LSTAT) || INODE(&status) != row->inode) return 1;
    if (kind == FOLDER) return !row->stamp || NANOSECONDS(status.st_ctim) != row->stamp;
    return NANOSECONDS(status.st_mtim) != row->stamp || status.st_blocks != row->bytes / 512;
}

static PyObject *changed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *rows, *names;
    const char *indexes;
    Py_ssize_t size, count = 0;
    int root;
    if (!PyArg_ParseTuple(arguments, "iYYy#", &root, &rows, &names, &indexes, &size)) return NULL;
    const Row *table = (Row *)PyByteArray_AsString(rows);
    const char *text = PyByteArray_AsString(names);
    i64 *found = malloc(size + 1);
    if (!found) return PyErr_NoMemory();
    memcpy(found, indexes, size);
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t at = 0; at < size / 8; at++)
        if (has_changed(root, table, text, found[at])) found[count++] = found[at];
    Py_END_ALLOW_THREADS
    PyObject *result = PyBytes_FromStringAndSize((char *)found, count * 8);
    free(found);
    return result;
}

static PyMethodDef methods[] = {
    {"start", start, METH_VARARGS, NULL}, {"work", work, METH_VARARGS, NULL},
    {"stop", stop, METH_O, NULL},         {"progress", progress, METH_O, NULL},
    {"tables", tables, METH_O, NULL},     {"changed", changed, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&definition); }
