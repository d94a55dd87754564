// What the wrappers of the SPIR-V reader may use besides OpenCL C.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// From the bits WorkgroupMemory, CrossWorkgroupMemory and ImageMemory of the memory semantics.
#define FENCE(semantics) \
    ((semantics & 0x100 ? CLK_LOCAL_MEM_FENCE : 0) | (semantics & 0x200 ? CLK_GLOBAL_MEM_FENCE : 0) | \
     (semantics & 0x800 ? CLK_IMAGE_MEM_FENCE : 0))

// The scopes CrossDevice and Device are 0 and 1.
#define SCOPE(scope) (scope < 2 ? memory_scope_device : memory_scope_work_group)

// From the bits Acquire to SequentiallyConsistent.
#define ORDER(semantics) (semantics & 0x1e ? memory_order_seq_cst : memory_order_relaxed)

// SPIR-V's integers have no sign, so an image's format tells how to read and write them.
#define IS_SIGNED(image) \
    (get_image_channel_data_type(image) >= CLK_SIGNED_INT8 && get_image_channel_data_type(image) <= CLK_SIGNED_INT32)
