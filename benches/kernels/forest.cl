// The mean of a forest of decision trees, each a complete tree in an array.
kernel void forest(global float *out, global const float *rows, global const uint *features,
                   global const float *values, int trees, int depth) {
    global const float *row = rows + 24 * get_global_id(0);
    float sum = 0;
    for (int tree = 0; tree < trees; tree++) {
        int first = tree << (depth + 1), node = 1;
        while (node < 1 << depth)
            node = 2 * node + (row[features[first + node]] > values[first + node]);
        sum += values[first + node];
    }
    out[get_global_id(0)] = sum / trees;
}
