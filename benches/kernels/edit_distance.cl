#define LENGTH 32
kernel void edit_distance(global int *distances, global const char *words, constant char *wanted) {
    global const char *word = words + get_global_id(0) * LENGTH;
    int row[LENGTH + 1];
    for (int j = 0; j <= LENGTH; j++) row[j] = j;
    for (int i = 1; i <= LENGTH; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= LENGTH; j++) {
            int above = row[j];
            row[j] = min(min(above, row[j - 1]) + 1, diagonal + (word[i - 1] != wanted[j - 1]));
            diagonal = above;
        }
    }
    distances[get_global_id(0)] = row[LENGTH];
}
