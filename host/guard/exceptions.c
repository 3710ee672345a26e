#include "guard/exceptions.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// "GNUCC++" and a zero: the thrown object follows the unwinder's header.
#define PRIMARY_CXX_EXCEPTION 0x474e5543432b2b00u

typedef struct TypeInfo {
    void *const *functions;
    const char *name;
    const struct TypeInfo *base; // Only in a class with one base.
} TypeInfo;

typedef struct Runtime {
    void *(*begin_catch)(void *exception);
    void (*end_catch)(void);
    const TypeInfo *(*current_type)(void);
    char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
    void *const *single_base_functions;
} Runtime;

static bool find_runtime(void *library, Runtime *runtime)
{
    *(void **)&runtime->begin_catch = dlsym(library, "__cxa_begin_catch");
    *(void **)&runtime->end_catch = dlsym(library, "__cxa_end_catch");
    *(void **)&runtime->current_type = dlsym(library, "__cxa_current_exception_type");
    *(void **)&runtime->demangle = dlsym(library, "__cxa_demangle");
    runtime->single_base_functions = dlsym(library, "_ZTVN10__cxxabiv120__si_class_type_infoE");
    return runtime->begin_catch && runtime->end_catch && runtime->current_type &&
           runtime->demangle && runtime->single_base_functions;
}

// std::exception::what, which follows the two destructors in the object's table.
static const char *message_of(const Runtime *runtime, const TypeInfo *type, void *object)
{
    typedef const char *What(void *object);
    while (type->functions == runtime->single_base_functions + 2)
        type = type->base;
    return strcmp(type->name, "St9exception") == 0 ? (*(What ***)object)[2](object) : NULL;
}

static void catch_in_runtime(const Runtime *runtime,
                             struct _Unwind_Exception *exception,
                             char *text,
                             size_t size)
{
    runtime->begin_catch(exception);
    const TypeInfo *type = runtime->current_type();
    char *name = runtime->demangle(type->name + (type->name[0] == '*'), NULL, NULL, NULL);
    bool is_primary = exception->exception_class == PRIMARY_CXX_EXCEPTION;
    const char *message = is_primary ? message_of(runtime, type, exception + 1) : NULL;
    (void)snprintf(text,
                   size,
                   "uncaught C++ exception %s%s%s",
                   name ? name : type->name,
                   message ? ": " : "",
                   message ? message : "");
    free(name);
    runtime->end_catch();
}

void exception_catch(struct _Unwind_Exception *exception, char *text, size_t size)
{
    bool is_cxx = exception->exception_class >> 8 == PRIMARY_CXX_EXCEPTION >> 8;
    void *library = is_cxx ? dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    Runtime runtime;
    if (library && find_runtime(library, &runtime)) {
        catch_in_runtime(&runtime, exception, text, size);
    } else {
        // Rust aborts if its panic is deleted by another language, so that one is left.
        (void)snprintf(text,
                       size,
                       is_cxx ? "uncaught C++ exception" : "uncaught exception or panic");
        if (is_cxx)
            _Unwind_DeleteException(exception);
    }
    if (library)
        dlclose(library);
}
