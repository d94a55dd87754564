
// This follows clang's own header, whose forms of these constants its code generator cannot compile.
#ifdef __opencl_c_pipes
reserve_id_t __null_reserve_id(void);
#undef CLK_NULL_RESERVE_ID
#define CLK_NULL_RESERVE_ID __null_reserve_id()
#endif

#ifdef __opencl_c_device_enqueue
queue_t __null_queue(void);
clk_event_t __null_event(void);
#undef CLK_NULL_QUEUE
#define CLK_NULL_QUEUE __null_queue()
#undef CLK_NULL_EVENT
#define CLK_NULL_EVENT __null_event()
#endif
