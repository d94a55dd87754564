// Solves Kepler's equation by Newton's method, in double precision.
kernel void kepler(global double *anomalies, global const double2 *orbits, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        double mean = 2 * M_PI * orbits[i].x, eccentricity = 0.9 * orbits[i].y, anomaly = M_PI, change;
        do {
            change = (anomaly - eccentricity * sin(anomaly) - mean) / (1 - eccentricity * cos(anomaly));
            anomaly -= change;
        } while (fabs(change) > 1e-10);
        anomalies[i] = anomaly;
    }
}
