// The operations that the library is written over. The front end turns each into a constant or an IR instruction.
//
// Plain OpenCL C operators, clang's atomic builtins and the builtins that give these LLVM intrinsics are primitives
// too: fma, sqrt, fabs, copysign, minnum, maxnum, floor, ceil, trunc, roundeven, ctpop, ctlz, cttz, bswap, bitreverse,
// fshl, fshr, abs, the integer minima and maxima, and saturating addition and subtraction. `fmuladd` becomes whichever
// of fma and a multiplication and addition is faster on the target.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define PURE __attribute__((const))
#define OVERLOAD __attribute__((overloadable))
#define CONVERGENT __attribute__((convergent))

// Traits of the target, which are constants before any optimisation.
PURE bool __cruller_has_fast_fma(void); // fma is fused, in hardware
PURE bool __cruller_has_fp64(void);
PURE bool __cruller_has_math_unit(void); // all six estimates below exist, and are as good as Gen's
PURE bool __cruller_has_scale(void);     // scale, exponent and mantissa below exist
PURE bool __cruller_has_sampler(void);   // the image instructions below exist
PURE bool __cruller_has_textures(void);  // image_sample exists for some read-only 2D images, in the order of memory
PURE bool __cruller_only_textures(void); // it does for all those of the launch
PURE int __cruller_estimate_bits(void);  // the correct bits of the recip and rsqrt estimates
PURE bool __cruller_relaxed_math(void);  // the program was built with -cl-fast-relaxed-math
PURE uint __cruller_max_group_size(void);
PURE uint __cruller_usual_sub_group_size(void); // of a kernel that requires none

// The memory in which a launch leaves messages for the driver.
PURE global void *__cruller_print_buffer(void);

// The work-item's place. `local_size` is that of its own group, which is smaller at the edge of a non-uniform range.
#define PER_DIMENSION(name) \
    PURE size_t __cruller_##name##_0(void); \
    PURE size_t __cruller_##name##_1(void); \
    PURE size_t __cruller_##name##_2(void);
PER_DIMENSION(global_id)
PER_DIMENSION(local_id)
PER_DIMENSION(group_id)
PER_DIMENSION(global_size)
PER_DIMENSION(local_size)
PER_DIMENSION(enqueued_local_size)
PER_DIMENSION(group_count)
PER_DIMENSION(global_offset)
PURE uint __cruller_dimensions(void);

// A sub-group is a run of `sub_group_size` work-items in the order of their linear local ids. The last may be short.
PURE uint __cruller_sub_group_size(void);
PURE uint __cruller_sub_group_id(void);
PURE uint __cruller_lane(void);

// Each waits for the whole group or sub-group, and orders all of its memory accesses.
CONVERGENT void __cruller_barrier(cl_mem_fence_flags spaces);
CONVERGENT void __cruller_sub_group_barrier(void);
// Orders the work-item's accesses as other work-items of its group, or of the whole device, see them.
void __cruller_group_fence(cl_mem_fence_flags spaces);
void __cruller_device_fence(cl_mem_fence_flags spaces);

// Operations over the active lanes of a sub-group.
CONVERGENT uint __cruller_ballot(bool vote);                // bit n is the vote of lane n
CONVERGENT uint __cruller_shuffle(uint value, uint lane);   // the value of that lane; undefined if it is not active
CONVERGENT uint __cruller_broadcast(uint value, uint lane); // the same, where all active lanes name one lane

// Local memory for the work-group functions: a word for each sub-group that the group can have, and one more.
PURE local ulong *__cruller_group_scratch(void);

// Where a generic pointer points.
PURE bool __cruller_is_local(const generic void *pointer);
PURE bool __cruller_is_private(const generic void *pointer);

// Division and roots are correctly rounded in the library. These are as inexact as a program's own may be.
PURE float __cruller_approximate_fdiv(float a, float b);
PURE float __cruller_approximate_sqrt(float x);

// The IR's operations of these names, where `has_scale` says so.
#define PER_FORMAT(type) \
    PURE OVERLOAD type __cruller_scale(type x, type whole) __asm__("__cruller_scale." #type); \
    PURE OVERLOAD type __cruller_exponent(type x) __asm__("__cruller_exponent." #type); \
    PURE OVERLOAD type __cruller_mantissa(type x) __asm__("__cruller_mantissa." #type);
PER_FORMAT(float)
PER_FORMAT(double)

PURE ulong __cruller_umul_hi(ulong a, ulong b); // the high half of the product

// Hardware estimates, which are never folded. Those of fewer than 14 bits may take subnormal numbers for zero.
PURE float __cruller_estimate_recip(float x);
PURE float __cruller_estimate_rsqrt(float x);
PURE float __cruller_estimate_exp2(float x);
PURE float __cruller_estimate_log2(float x);
PURE float __cruller_estimate_sin(float x);
PURE float __cruller_estimate_cos(float x);

// An image's handle. Without a hardware sampler it points to a `cruller_program::cpu::Image`.
typedef global const void *image_handle;
#define DECLARE_HANDLES(type) \
    PURE OVERLOAD image_handle __cruller_image(read_only type image); \
    PURE OVERLOAD image_handle __cruller_image(write_only type image); \
    PURE OVERLOAD image_handle __cruller_image(read_write type image);
PURE uint __cruller_sampler_bits(sampler_t sampler);

// An image's format, as CLK_ values. Launch facts make these constants.
PURE uint __cruller_image_order(image_handle image);
PURE uint __cruller_image_data_type(image_handle image);
PURE uint __cruller_image_width(image_handle image);
PURE uint __cruller_image_height(image_handle image);
PURE uint __cruller_image_depth(image_handle image); // or the number of array layers

// The hardware's image access. Coordinates are as OpenCL C orders them, the layer last; unused ones are zero. A pixel
// is four floats or four integers, as the image's format has it, passed as bits.
uint4 __cruller_image_sample(image_handle image, uint sampler, float x, float y, float z);
uint4 __cruller_image_load(image_handle image, int x, int y, int z);
void __cruller_image_store(image_handle image, int x, int y, int z, uint4 pixel);
// The same for a 2D image whose rows are seen as 32-bit words, whatever its format.
uint4 __cruller_raw_image_load(image_handle image, int x, int y, int z);
void __cruller_raw_image_store(image_handle image, int x, int y, int z, uint4 word);
