// Sums a column by key over the rows that pass a filter, first in local memory.
#define KEYS 64

kernel void group_by(global uint *totals, global const uint *keys, global const uint *amounts, global const float *dates,
                     uint rows) {
    local uint partial[KEYS];
    if (get_local_id(0) < KEYS)
        partial[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint row = get_global_id(0); row < rows; row += get_global_size(0))
        if (dates[row] > 0.25f && dates[row] < 0.5f && amounts[row] < 80)
            atomic_add(&partial[keys[row] % KEYS], amounts[row]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < KEYS)
        atomic_add(&totals[get_local_id(0)], partial[get_local_id(0)]);
}
