// The flux of a gas through the four faces of each cell of an unstructured mesh, in double precision.
typedef struct {
    double density, energy, pressure, speed;
    double3 momentum;
} Gas;

Gas gas(global const double *state, int cell, int n) {
    Gas g = {.density = state[cell], .energy = 4 + state[cell + 4 * n]};
    g.momentum = (double3)(state[cell + n], state[cell + 2 * n], state[cell + 3 * n]);
    double3 velocity = g.momentum / g.density;
    g.pressure = 0.4 * (g.energy - 0.5 * g.density * dot(velocity, velocity));
    g.speed = length(velocity) + sqrt(1.4 * g.pressure / g.density);
    return g;
}

kernel void flux(global double *out, global const double *state, global const int *neighbours,
                 global const double *normals, int n) {
    int cell = get_global_id(0);
    if (cell >= n)
        return;
    Gas own = gas(state, cell, n);
    double mass = 0;
    double3 force = 0;
    for (int face = 0; face < 4; face++) {
        int other = neighbours[cell + face * n];
        double3 normal = vload3(cell + face * n, normals);
        if (other < 0) {
            force += normal * own.pressure;
            continue;
        }
        Gas next = gas(state, other, n);
        double viscosity = -0.1 * length(normal) * (own.speed + next.speed);
        mass += viscosity * (own.density - next.density) + 0.5 * dot(normal, own.momentum + next.momentum);
        force += viscosity * (own.momentum - next.momentum) + 0.5 * normal * (own.pressure + next.pressure);
    }
    out[cell] = mass, out[cell + n] = force.x, out[cell + 2 * n] = force.y, out[cell + 3 * n] = force.z;
}
