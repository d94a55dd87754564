// A matrix of 4-bit weights times a vector, with a group for each row. A block has a scale and 32 weights.
typedef struct {
    ushort scale;
    uchar nibbles[16];
} Block;

kernel void quantised(global float *out, global const Block *matrix, global const float *vector, local float *partial,
                      int columns) {
    int row = get_group_id(0), t = get_local_id(0), size = get_local_size(0);
    float sum = 0;
    for (int column = 2 * t; column < columns; column += 2 * size) {
        global const Block *block = matrix + (row * columns + column) / 32;
        int place = column % 32 / 2, start = column - column % 32;
        float scale = vload_half(0, (global const half *)&block->scale);
        uchar pair = block->nibbles[place];
        sum += scale * (((pair & 15) - 8) * vector[start + place] + ((pair >> 4) - 8) * vector[start + place + 16]);
    }
    partial[t] = sum;
    for (int half_size = size / 2; half_size > 0; half_size >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < half_size)
            partial[t] += partial[t + half_size];
    }
    if (t == 0)
        out[row] = partial[0];
}
