// One pass of a fast Walsh transform.
kernel void walsh(global float *out, global const float *in, uint step) {
    uint id = get_global_id(0), first = 2 * step * (id / step) + id % step;
    float a = in[first], b = in[first + step];
    out[first] = a + b;
    out[first + step] = a - b;
}
