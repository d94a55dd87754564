// {"options":"-cl-std=CL3.0","oracle":"Language","range":{"dimensions":1,"offset":[0,0,0],"global":[8,1,1],"local":[8,1,1]},"arguments":[{"Buffer":[32,"Noise"]}],"suspect":{"Cpu":{"simd":"Avx2","effort":"Full","told":63,"tiling":null,"aligned":false}}}
kernel void test(global int *out) {
    local atomic_int leader;
    int me = get_local_id(0);
    atomic_store_explicit(&leader, me, memory_order_relaxed, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    int loaded = atomic_load_explicit(&leader, memory_order_relaxed, memory_scope_work_group);
    out[me] = loaded - atomic_fetch_or_explicit(&leader, 0, memory_order_relaxed, memory_scope_work_group);
}
