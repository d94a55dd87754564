typedef struct { float x, y, z, vx, vy, vz, mass; } Particle;

kernel void particles(global Particle *out, global const Particle *in, float dt, uint n) {
    uint i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n) return;
    Particle p = in[i];
    p.vy -= 9.8f * dt;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
    if (p.y < 0.1f) {
        p.y = 0.2f - p.y;
        p.vy *= -p.mass;
    }
    out[i] = p;
}
