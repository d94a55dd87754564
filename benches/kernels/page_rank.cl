// A step of PageRank on a graph whose lists are padded to one length and stored by column.
kernel void page_rank(global float *next, global const float *ranks, global const int *sources,
                      global const int *degrees, int width, int n) {
    int v = get_global_id(0);
    if (v < n) {
        float sum = 0;
        for (int k = 0; k < width; k++) {
            int source = sources[k * n + v];
            if (source >= 0)
                sum += ranks[source] / (degrees[source] + 1);
        }
        next[v] = 0.15f / n + 0.85f * sum;
    }
}
