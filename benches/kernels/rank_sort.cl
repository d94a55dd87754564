// Puts each key where the count of lesser ones says, reading the others a block at a time.
kernel void rank_sort(global uint *out, global const uint *keys, local uint *block) {
    int i = get_global_id(0), size = get_local_size(0), rank = 0;
    uint own = keys[i];
    for (int start = 0; start < get_global_size(0); start += size) {
        barrier(CLK_LOCAL_MEM_FENCE);
        block[get_local_id(0)] = keys[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++)
            rank += block[j] < own || (block[j] == own && start + j < i);
    }
    out[rank] = own;
}
