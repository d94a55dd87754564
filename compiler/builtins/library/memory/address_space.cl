// Where generic pointers point. Clang turns to_global and its kin into calls of these unmangled names.
#include "library.h"

HELPER bool is_global(const generic void *p) { return !__cruller_is_local(p) & !__cruller_is_private(p); }

global void *__to_global(generic void *p) { return is_global(p) ? (global void *)p : NULL; }
local void *__to_local(generic void *p) { return __cruller_is_local(p) ? (local void *)p : NULL; }
private
void *__to_private(generic void *p) { return __cruller_is_private(p) ? (private void *)p : NULL; }

HELPER cl_mem_fence_flags fence_of(const generic void *p) {
    return __cruller_is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(generic void *p) { return fence_of(p); }
BUILTIN cl_mem_fence_flags get_fence(const generic void *p) { return fence_of(p); }
