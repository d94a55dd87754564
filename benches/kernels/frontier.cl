// One level of a breadth-first search over a graph with lists of uneven length.
typedef struct {
    int first, count;
} Vertex;

kernel void frontier(global char *reached, global const Vertex *vertices, global const int *edges,
                     global const int *levels, int level, int n) {
    int v = get_global_id(0);
    if (v < n && levels[v] == level)
        for (int e = vertices[v].first; e < vertices[v].first + vertices[v].count; e++)
            if (levels[edges[e]] > level)
                reached[edges[e]] = 1;
}
