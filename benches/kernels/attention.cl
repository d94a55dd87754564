// Causal attention with a running softmax. Each work-item has a query.
#define WIDTH 32

kernel void attention(global float *out, global const float *queries, global const float *keys,
                      global const float *values) {
    size_t i = get_global_id(0), head = get_global_id(1) * get_global_size(0) * WIDTH;
    float query[WIDTH], mixed[WIDTH], peak = -INFINITY, total = 0;
    for (int d = 0; d < WIDTH; d++)
        query[d] = queries[head + i * WIDTH + d], mixed[d] = 0;
    for (size_t j = 0; j <= i; j++) {
        float score = 0;
        for (int d = 0; d < WIDTH; d++)
            score += query[d] * keys[head + j * WIDTH + d];
        float higher = fmax(peak, score), fade = exp(peak - higher), weight = exp(score - higher);
        for (int d = 0; d < WIDTH; d++)
            mixed[d] = mixed[d] * fade + weight * values[head + j * WIDTH + d];
        total = total * fade + weight, peak = higher;
    }
    for (int d = 0; d < WIDTH; d++)
        out[head + i * WIDTH + d] = mixed[d] / total;
}
