// Code written for a CPU: a few work-items, each with a long run of explicit vectors.
kernel void chunk_moments(global float16 *out, global const float16 *in, uint length) {
    float16 sum = 0, squares = 0, most = 0;
    for (size_t i = get_global_id(0) * length; i < (get_global_id(0) + 1) * length; i++) {
        float16 v = in[i];
        sum += v, squares = mad(v, v, squares), most = max(most, v);
    }
    out[get_global_id(0)] = sum / length + sqrt(squares) + most;
}
