// Builtins of OpenCL C 2.0 that programs for Beignet call in 1.x, and one of its own. Programs see this file.

#define get_simd_size() get_max_sub_group_size()

#if __OPENCL_C_VERSION__ < 200
#define __PURE __attribute__((overloadable, const))
#define __COLLECTIVE __attribute__((overloadable, convergent))

__PURE size_t get_global_linear_id(void);
__PURE size_t get_local_linear_id(void);
__PURE size_t get_enqueued_local_size(uint);

#define __CTZ(T) __PURE T ctz(T);
#define __CTZ_OF_EACH_WIDTH(T) __CTZ(T) __CTZ(T##2) __CTZ(T##3) __CTZ(T##4) __CTZ(T##8) __CTZ(T##16)
#define __CTZ_OF_EACH_SIGN(T) __CTZ_OF_EACH_WIDTH(T) __CTZ_OF_EACH_WIDTH(u##T)

__COLLECTIVE int work_group_all(int);
__COLLECTIVE int work_group_any(int);
__COLLECTIVE void work_group_barrier(cl_mem_fence_flags);

#define __GROUP_REDUCTIONS(T, name) \
    __COLLECTIVE T work_group_reduce##name(T); \
    __COLLECTIVE T work_group_scan_inclusive##name(T); \
    __COLLECTIVE T work_group_scan_exclusive##name(T);
#define __GROUP(T) \
    __COLLECTIVE T work_group_broadcast(T, size_t); \
    __COLLECTIVE T work_group_broadcast(T, size_t, size_t); \
    __COLLECTIVE T work_group_broadcast(T, size_t, size_t, size_t); \
    __GROUP_REDUCTIONS(T, _add) __GROUP_REDUCTIONS(T, _min) __GROUP_REDUCTIONS(T, _max)

// clang-format off
__CTZ_OF_EACH_SIGN(char) __CTZ_OF_EACH_SIGN(short) __CTZ_OF_EACH_SIGN(int) __CTZ_OF_EACH_SIGN(long)
__GROUP(int) __GROUP(uint) __GROUP(long) __GROUP(ulong) __GROUP(float)

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__GROUP(double)
#pragma OPENCL EXTENSION cl_khr_fp64 : disable
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__GROUP(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
// clang-format on
#endif
