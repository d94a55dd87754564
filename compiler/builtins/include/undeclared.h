// Builtins that clang does not declare under -fdeclare-opencl-builtins. Programs see this file.

#ifdef cl_intel_subgroups
#define __COLLECTIVE __attribute__((overloadable, convergent))

#define __SHUFFLES(T) \
    __COLLECTIVE T intel_sub_group_shuffle(T, uint); \
    __COLLECTIVE T intel_sub_group_shuffle_xor(T, uint); \
    __COLLECTIVE T intel_sub_group_shuffle_down(T, T, uint); \
    __COLLECTIVE T intel_sub_group_shuffle_up(T, T, uint);
#define __BROADCAST(T) __COLLECTIVE T intel_sub_group_broadcast(T, uint);
#define __UP_TO_8(F, T) F(T) F(T##2) F(T##3) F(T##4) F(T##8)
#define __VECTOR_SHUFFLES(T) __UP_TO_8(__SHUFFLES, T) __SHUFFLES(T##16)

#define __REDUCTIONS(T, name) \
    __COLLECTIVE T intel_sub_group_reduce##name(T); \
    __COLLECTIVE T intel_sub_group_scan_inclusive##name(T); \
    __COLLECTIVE T intel_sub_group_scan_exclusive##name(T);
#define __NARROW(T) \
    __VECTOR_SHUFFLES(T) __UP_TO_8(__BROADCAST, T) __REDUCTIONS(T, _add) __REDUCTIONS(T, _min) __REDUCTIONS(T, _max)

#define __IMAGE_BLOCK(T, suffix, readable, writable) \
    __COLLECTIVE T intel_sub_group_block_read##suffix(readable image2d_t, int2); \
    __COLLECTIVE void intel_sub_group_block_write##suffix(writable image2d_t, int2, T);
#if __OPENCL_C_VERSION__ == CL_VERSION_2_0 || defined(__opencl_c_read_write_images)
#define __READ_WRITE_BLOCK(T, suffix) __IMAGE_BLOCK(T, suffix, __read_write, __read_write)
#else
#define __READ_WRITE_BLOCK(T, suffix)
#endif
#define __BLOCK(T, n, suffix) \
    __COLLECTIVE T##n intel_sub_group_block_read##suffix##n(const __global T *); \
    __COLLECTIVE void intel_sub_group_block_write##suffix##n(__global T *, T##n); \
    __IMAGE_BLOCK(T##n, suffix##n, __read_only, __write_only) __READ_WRITE_BLOCK(T##n, suffix##n)
#define __BLOCKS(T, suffix) __BLOCK(T, , suffix) __BLOCK(T, 2, suffix) __BLOCK(T, 4, suffix) __BLOCK(T, 8, suffix)

// clang-format off
__VECTOR_SHUFFLES(int) __VECTOR_SHUFFLES(uint) __VECTOR_SHUFFLES(float) __SHUFFLES(long) __SHUFFLES(ulong)
__NARROW(char) __NARROW(uchar) __NARROW(short) __NARROW(ushort)
__BLOCKS(uint, ) __BLOCKS(uint, _ui) __BLOCKS(ulong, _ul)
__BLOCKS(uchar, _uc) __BLOCK(uchar, 16, _uc) __BLOCKS(ushort, _us) __BLOCK(ushort, 16, _us)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__SHUFFLES(double)
#pragma OPENCL EXTENSION cl_khr_fp64 : disable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
// clang-format on
#endif
