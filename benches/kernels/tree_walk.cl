// Counts the leaves of a tree of boxes that each query's circle touches, with a private stack.
kernel void tree_walk(global int *hits, global const float4 *boxes, global const float2 *queries, int leaves,
                      float radius) {
    float2 p = queries[get_global_id(0)];
    int stack[32], depth = 0, found = 0;
    stack[depth++] = 1;
    while (depth) {
        int node = stack[--depth];
        float4 box = boxes[node];
        if (any(p + radius < box.lo) || any(p - radius > box.hi))
            continue;
        if (node >= leaves) {
            found += distance(p, box.lo) < radius;
        } else {
            stack[depth++] = 2 * node;
            stack[depth++] = 2 * node + 1;
        }
    }
    hits[get_global_id(0)] = found;
}
