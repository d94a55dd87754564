// Partial sums of a dense layer with 16 outputs, reduced down the columns of a local tile.
kernel void forward_layer(global float *partial, global const float *inputs, global const float *weights,
                          local float *shared_inputs, local float *products) {
    int x = get_local_id(0), y = get_local_id(1), block = get_group_id(1);
    if (x == 0)
        shared_inputs[y] = inputs[16 * block + y + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    products[16 * y + x] = weights[17 * (16 * block + y + 1) + x + 1] * shared_inputs[y];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = 2; span <= 16; span *= 2) {
        if (y % span == 0)
            products[16 * y + x] += products[16 * (y + span / 2) + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (x == 0)
        partial[16 * block + y] = products[y];
}
