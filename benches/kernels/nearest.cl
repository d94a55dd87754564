// The eight least distances from each query to a set of points, kept sorted by insertion.
#define KEPT 8

kernel void nearest(global float *out, global const float8 *queries, global const float8 *points, int count) {
    float8 query = queries[get_global_id(0)];
    float best[KEPT];
    for (int k = 0; k < KEPT; k++)
        best[k] = MAXFLOAT;
    for (int i = 0; i < count; i++) {
        float8 d = query - points[i];
        float square = dot(d.lo, d.lo) + dot(d.hi, d.hi);
        if (square < best[KEPT - 1]) {
            int k = KEPT - 1;
            for (; k > 0 && best[k - 1] > square; k--)
                best[k] = best[k - 1];
            best[k] = square;
        }
    }
    for (int k = 0; k < KEPT; k++)
        out[get_global_id(0) * KEPT + k] = sqrt(best[k]);
}
