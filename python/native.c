// The module gcz._native: gcz.h for Python, with statuses as exceptions. _native.pyi describes it.
// It uses only the stable ABI, so one build serves Python 3.11 and every later version.
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include <stdbool.h>
#include <sys/mman.h>

#include "lib/gcz.h"

typedef struct {
    PyObject base;
    gcz_context *context;
    gcz_job stream_job;
    gcz_status held_failure; // the stream's, until the output that came before it is taken
    bool is_busy;            // the GIL guards this
    PyThreadState *thread;   // the caller, while it has released the GIL
} engine;

// Failures.

static PyObject *bad_file_error, *truncated_error, *too_large_error, *gpu_error;

static PyObject *exception_for(gcz_status status) {
    switch (status) {
    case GCZ_BAD_OPTION:
    case GCZ_BAD_CALL:
        return PyExc_ValueError;
    case GCZ_OUTPUT_FULL:
        return too_large_error;
    case GCZ_NOT_ARCHIVE:
    case GCZ_FOREIGN:
    case GCZ_UNSUPPORTED:
    case GCZ_CORRUPT:
    case GCZ_BAD_REFERENCE:
        return bad_file_error;
    case GCZ_TRUNCATED:
        return truncated_error;
    case GCZ_NO_MEMORY:
        return PyExc_MemoryError;
    case GCZ_NO_GPU:
    case GCZ_GPU_FAILED:
        return gpu_error;
    default:
        return PyExc_OSError;
    }
}

// Raises the context's last failure, unless a signal's handler has raised an exception.
static PyObject *fail(const engine *self, gcz_status status) {
    if (PyErr_Occurred())
        return NULL;
    return PyErr_Format(exception_for(status), "%s", gcz_error(self->context));
}

// Returns false if a filter has turned the warning into an exception.
static bool warn_about(const gcz_job *job) {
    const char *text = NULL;
    if (job->warnings & GCZ_NO_END_MARK)
        text = "the BGZF end-of-file block is missing, so the data may be incomplete";
    if (job->warnings & GCZ_PARTS_MISSING)
        text = "the archive's parts do not add up to their source";
    return !text || PyErr_WarnEx(PyExc_RuntimeWarning, text, 1) == 0;
}

// Threads and signals.

static bool require_idle(const engine *self) {
    if (self->is_busy)
        PyErr_SetString(PyExc_RuntimeError,
                        "another call is using this context; give each thread its own");
    return !self->is_busy;
}

static bool release_gil(engine *self) {
    if (!require_idle(self))
        return false;
    self->is_busy = true;
    self->thread = PyEval_SaveThread();
    return true;
}

static void take_gil(engine *self) {
    PyEval_RestoreThread(self->thread);
    self->is_busy = false;
}

// Runs Python's signal handlers during a long call, and cancels it if one raises an exception.
static int watch_signals(void *user, uint64_t done) {
    (void)done;
    engine *self = user;
    PyEval_RestoreThread(self->thread);
    bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    self->thread = PyEval_SaveThread();
    return has_raised;
}

// Memory.

typedef struct {
    gcz_kind kind;
    char *bytes;
    size_t size;
    void *cuda_stream;
    Py_buffer view; // holds a buffer in place; zeros for a Region
} memory;

static bool take_region(PyObject *region, memory *taken) {
    PyObject *address, *stream, *owner;
    Py_ssize_t size;
    int on_gpu;
    if (!PyArg_ParseTuple(region, "OnpOO", &address, &size, &on_gpu, &stream, &owner))
        return false;
    taken->kind = on_gpu ? GCZ_CUDA : GCZ_MEMORY;
    taken->size = (size_t)size;
    taken->bytes = PyLong_AsVoidPtr(address);
    taken->cuda_stream = PyErr_Occurred() ? NULL : PyLong_AsVoidPtr(stream);
    return !PyErr_Occurred();
}

// Takes a buffer or a Region. Whatever the result, the caller must release `view`.
static bool take_memory(PyObject *object, bool to_write, memory *taken) {
    *taken = (memory){.kind = GCZ_MEMORY};
    if (!PyObject_CheckBuffer(object))
        return take_region(object, taken);

    Py_buffer *view = &taken->view;
    if (PyObject_GetBuffer(object, view, PyBUF_STRIDES) < 0)
        return false;
    if (to_write && view->readonly)
        PyErr_SetString(PyExc_TypeError, "the output is read-only");
    else if (!PyBuffer_IsContiguous(view, 'C'))
        PyErr_SetString(PyExc_BufferError, "the array is not contiguous in C order");
    taken->bytes = view->buf;
    taken->size = (size_t)view->len;
    return !PyErr_Occurred();
}

typedef PyObject *transfer(engine *self, const memory *from, const memory *to, int how);

// Holds the input and the output of a method while `work` is done with them.
static PyObject *with_memory(engine *self, PyObject *arguments, transfer *work) {
    PyObject *input, *output, *result = NULL;
    int how;
    Py_ssize_t start = 0;
    if (!PyArg_ParseTuple(arguments, "iOO|n", &how, &input, &output, &start))
        return NULL;
    memory from = {0}, to = {0};
    if (take_memory(input, false, &from) && take_memory(output, true, &to)) {
        if ((size_t)start > from.size) {
            PyErr_SetString(PyExc_BufferError, "the input shrank while it was in use");
        } else {
            from.bytes = start ? from.bytes + start : from.bytes;
            from.size -= (size_t)start;
            result = work(self, &from, &to, how);
        }
    }
    PyBuffer_Release(&from.view);
    PyBuffer_Release(&to.view);
    return result;
}

// Most of the time to fill new memory goes into page faults, and huge pages need far fewer.
static PyObject *allocate(PyObject *module, PyObject *argument) {
    (void)module;
    const size_t huge_page = (size_t)2 << 20;
    size_t size = PyLong_AsSize_t(argument);
    PyObject *bytes = PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (bytes && size >= 2 * huge_page) {
        char *start = PyBytes_AsString(bytes);
        size_t skipped = -(uintptr_t)start % huge_page;
        madvise(start + skipped, (size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
    }
    return bytes;
}

static PyObject *has_buffer(PyObject *module, PyObject *object) {
    (void)module;
    return PyBool_FromLong(PyObject_CheckBuffer(object));
}

static PyObject *size_on_host(PyObject *module, PyObject *object) {
    (void)module;
    memory taken;
    if (take_memory(object, false, &taken) && taken.kind == GCZ_CUDA)
        PyErr_SetString(PyExc_TypeError, "a GPU array can only be the input of compress(), or the "
                                         "out of decompress()");
    PyBuffer_Release(&taken.view);
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(taken.size);
}

// The methods of Engine.

static PyObject *engine_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    engine *self = (engine *)PyType_GenericNew(type, arguments, keywords);
    if (!self)
        return NULL;
    self->context = gcz_create();
    if (!self->context) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    gcz_watch(self->context, watch_signals, self);
    return &self->base;
}

static void engine_free(engine *self) {
    PyTypeObject *type = Py_TYPE(&self->base);
    if (self->context) {
        gcz_watch(self->context, NULL, NULL);
        PyThreadState *thread = PyEval_SaveThread();
        gcz_free(self->context);
        PyEval_RestoreThread(thread);
    }
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *engine_set(engine *self, PyObject *arguments) {
    const char *name, *value;
    if (!PyArg_ParseTuple(arguments, "sy", &name, &value) || !release_gil(self))
        return NULL;
    gcz_status status = gcz_set(self->context, name, value);
    take_gil(self);
    return status == GCZ_OK ? Py_NewRef(Py_None) : fail(self, status);
}

static PyObject *engine_bound(engine *self, PyObject *input) {
    memory from;
    bool is_taken = take_memory(input, false, &from);
    PyBuffer_Release(&from.view);
    if (!is_taken || !require_idle(self))
        return NULL;
    size_t bound = gcz_compress_bound(self->context, from.size);
    return bound ? PyLong_FromSize_t(bound) : fail(self, GCZ_BAD_OPTION);
}

static PyObject *engine_content_size(engine *self, PyObject *input) {
    memory from;
    uint64_t size = GCZ_SIZE_UNKNOWN;
    if (take_memory(input, false, &from) && release_gil(self)) {
        gcz_status status = gcz_content_size(self->context, from.bytes, from.size, &size);
        take_gil(self);
        if (status != GCZ_OK)
            fail(self, status);
    }
    PyBuffer_Release(&from.view);
    if (PyErr_Occurred())
        return NULL;
    return size == GCZ_SIZE_UNKNOWN ? Py_NewRef(Py_None) : PyLong_FromUnsignedLongLong(size);
}

// A job names its input's format even if it fails, as it does on the start of an archive.
static PyObject *engine_format_of(engine *self, PyObject *start) {
    memory from;
    gcz_job job = {.action = GCZ_TEST};
    if (take_memory(start, false, &from) && release_gil(self)) {
        job.from = (gcz_input){.kind = GCZ_MEMORY, .bytes = from.bytes, .size = from.size};
        gcz_run(self->context, &job);
        take_gil(self);
    }
    PyBuffer_Release(&from.view);
    if (PyErr_Occurred())
        return NULL;
    if (!job.format)
        return fail(self, job.status);
    bool is_known = job.status != GCZ_NOT_ARCHIVE && job.status != GCZ_FOREIGN;
    return is_known ? PyUnicode_FromString(job.format) : Py_NewRef(Py_None);
}

static PyObject *run_job(engine *self, const memory *from, const memory *to, int action) {
    gcz_job job = {
        .action = (gcz_action)action,
        .from = {from->kind, -1, from->bytes, from->size, from->cuda_stream, {0}},
        .to = {to->kind, -1, to->bytes, to->size, to->cuda_stream, {0}},
    };
    if (!release_gil(self))
        return NULL;
    gcz_status status = gcz_run(self->context, &job);
    take_gil(self);
    if (status != GCZ_OK || PyErr_Occurred())
        return fail(self, status);
    return warn_about(&job) ? PyLong_FromUnsignedLongLong(job.bytes_out) : NULL;
}

static PyObject *engine_run(engine *self, PyObject *arguments) {
    return with_memory(self, arguments, run_job);
}

static PyObject *engine_begin(engine *self, PyObject *arguments) {
    int action, fd = -1;
    unsigned long long offset = 0;
    if (!PyArg_ParseTuple(arguments, "i|Ki", &action, &offset, &fd) || !release_gil(self))
        return NULL;
    self->held_failure = GCZ_OK;
    // This also abandons the stream before, which must be done before its job is overwritten.
    gcz_status status = gcz_prepare(self->context, (gcz_action)action, 0, true);
    if (status == GCZ_OK) {
        if (fd >= 0)
            lseek(fd, 0, SEEK_SET);
        self->stream_job = (gcz_job){
            .action = (gcz_action)action,
            .flags = offset ? GCZ_RANGE : 0,
            .from = {.kind = fd < 0 ? GCZ_STREAM : GCZ_FD, .fd = fd},
            .to = {.kind = GCZ_STREAM},
            .offset = offset,
            .length = offset ? UINT64_MAX - offset : 0,
        };
        status = gcz_stream_begin(self->context, &self->stream_job);
    }
    take_gil(self);
    return status != GCZ_OK || PyErr_Occurred() ? fail(self, status) : Py_NewRef(Py_None);
}

static PyObject *step_stream(engine *self, const memory *from, const memory *to, int flush) {
    gcz_buffers buffers = {from->bytes, from->size, to->bytes, to->size};
    if (!release_gil(self))
        return NULL;
    gcz_status status = self->held_failure;
    if (status == GCZ_OK)
        status = gcz_stream(self->context, &buffers, (gcz_flush)flush);
    take_gil(self);
    // Bytes that may be wrong are dropped, because the caller may never ask for more.
    if (status < 0 && buffers.output_size < to->size && self->stream_job.bytes_unchecked == 0) {
        self->held_failure = status;
        status = GCZ_NEEDS_OUTPUT;
    }
    if (status < 0 || PyErr_Occurred())
        return fail(self, status);
    if (status == GCZ_OK && !warn_about(&self->stream_job))
        return NULL;
    return Py_BuildValue("inn", status, (Py_ssize_t)(from->size - buffers.input_size),
                         (Py_ssize_t)(to->size - buffers.output_size));
}

static PyObject *engine_stream(engine *self, PyObject *arguments) {
    return with_memory(self, arguments, step_stream);
}

// The module.

static PyMethodDef engine_methods[] = {
    {"set", (PyCFunction)engine_set, METH_VARARGS, NULL},
    {"bound", (PyCFunction)engine_bound, METH_O, NULL},
    {"content_size", (PyCFunction)engine_content_size, METH_O, NULL},
    {"format_of", (PyCFunction)engine_format_of, METH_O, NULL},
    {"run", (PyCFunction)engine_run, METH_VARARGS, NULL},
    {"begin", (PyCFunction)engine_begin, METH_VARARGS, NULL},
    {"stream", (PyCFunction)engine_stream, METH_VARARGS, NULL},
    {0},
};
static PyType_Slot engine_slots[] = {
    {Py_tp_new, engine_new},
    {Py_tp_dealloc, engine_free},
    {Py_tp_methods, engine_methods},
    {0},
};
static PyType_Spec engine_spec = {"gcz._native.Engine", sizeof(engine), 0, Py_TPFLAGS_DEFAULT,
                                  engine_slots};

static PyMethodDef functions[] = {
    {"allocate", allocate, METH_O, NULL},
    {"has_buffer", has_buffer, METH_O, NULL},
    {"size_on_host", size_on_host, METH_O, NULL},
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gcz._native", .m_size = -1,
                                 .m_methods = functions};

static bool import_exceptions(void) {
    PyObject *errors = PyImport_ImportModule("gcz._errors");
    if (!errors)
        return false;
    bad_file_error = PyObject_GetAttrString(errors, "BadGczFile");
    truncated_error = PyObject_GetAttrString(errors, "TruncatedError");
    too_large_error = PyObject_GetAttrString(errors, "TooLargeError");
    gpu_error = PyObject_GetAttrString(errors, "GpuError");
    Py_DECREF(errors);
    return !PyErr_Occurred();
}

#define ADD_CONSTANT(name) PyModule_AddIntConstant(module, #name, GCZ_##name)

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *type = import_exceptions() ? PyType_FromSpec(&engine_spec) : NULL;
    PyObject *module = type ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddObjectRef(module, "Engine", type) ||
                   PyModule_AddStringConstant(module, "VERSION", gcz_version()) ||
                   ADD_CONSTANT(COMPRESS) || ADD_CONSTANT(DECOMPRESS) || ADD_CONSTANT(CONTINUE) ||
                   ADD_CONSTANT(FLUSH) || ADD_CONSTANT(FINISH) || ADD_CONSTANT(OK) ||
                   ADD_CONSTANT(NEEDS_INPUT) || ADD_CONSTANT(NEEDS_OUTPUT)))
        Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
