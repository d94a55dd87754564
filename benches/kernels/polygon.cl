// Whether each point is inside a polygon, by the parity of the edges that a ray from it crosses.
kernel void polygon(global uchar *inside, global const float2 *points, global const float2 *corners, int count) {
    float2 p = points[get_global_id(0)];
    bool is_inside = false;
    for (int i = 0, j = count - 1; i < count; j = i++) {
        float2 a = corners[i], b = corners[j];
        if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x)
            is_inside = !is_inside;
    }
    inside[get_global_id(0)] = is_inside;
}
