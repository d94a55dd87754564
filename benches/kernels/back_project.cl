// Tomography: each pixel sums what every projection saw of it, between two detectors.
kernel void back_project(global float *picture, global const float *projections, int angles, int detectors) {
    int n = get_global_size(0);
    float x = get_global_id(0) - 0.5f * n, y = get_global_id(1) - 0.5f * n, sum = 0;
    for (int a = 0; a < angles; a++) {
        float angle = M_PI_F * a / angles, place = x * cos(angle) + y * sin(angle) + 0.5f * detectors;
        int i = (int)place;
        if (place >= 0 && i < detectors - 1)
            sum += mix(projections[a * detectors + i], projections[a * detectors + i + 1], place - i);
    }
    picture[get_global_id(1) * n + get_global_id(0)] = sum;
}
