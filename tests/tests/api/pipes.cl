// The kernels of pipes.rs.

typedef struct {
    char bytes[7];
} Odd;

// Each of these logs the outcome of each call, and then the number of packets.
kernel void fill(write_only pipe Odd out, global int *log, int count, int first) {
    for (int i = 0; i < count; i++) {
        Odd packet = {{first + i, [6] = -first - i}};
        log[i] = write_pipe(out, &packet) < 0 ? -1 : 0;
    }
    log[count] = get_pipe_max_packets(out) == 5 ? get_pipe_num_packets(out) : -1;
}

kernel void drain(read_only pipe Odd in, global int *log, int count, int unused) {
    for (int i = 0; i < count; i++) {
        Odd packet;
        log[i] = read_pipe(in, &packet) == 0 && packet.bytes[0] == -packet.bytes[6] ? packet.bytes[0] : -1;
    }
    log[count] = is_valid_reserve_id(CLK_NULL_RESERVE_ID) ? -1 : get_pipe_num_packets(in);
}

// Each launch tries to send the packets that have not gone yet.
kernel void produce(write_only pipe int16 out, global int *sent) {
    int16 packet = get_global_id(0);
    if (!sent[packet.x]) sent[packet.x] = write_pipe(out, &packet) == 0;
}

kernel void consume(read_only pipe int16 in, global int *received) {
    int16 packet;
    if (read_pipe(in, &packet) == 0) atomic_add(&received[packet.x], all(packet == packet.x) ? 1 : 100);
}

// Each group moves a run of packets, through the functions that start with PREFIX.
#ifdef RUN
#define JOIN(a, b) a##b
#define EXPANDED(a, b) JOIN(a, b)
#define CALL(name) EXPANDED(PREFIX, name)
#define OWN_PACKETS for (uint i = get_local_id(0); i < RUN; i += get_local_size(0))

kernel void write_runs(write_only pipe int out) {
    reserve_id_t id = CALL(reserve_write_pipe)(out, RUN);
    if (!is_valid_reserve_id(id)) return;
    OWN_PACKETS {
        int packet = 100 * get_group_id(0) + i;
        write_pipe(out, id, i, &packet);
    }
    CALL(commit_write_pipe)(out, id);
}

kernel void read_runs(read_only pipe int in, global int *runs) {
    reserve_id_t id = CALL(reserve_read_pipe)(in, RUN);
    if (!is_valid_reserve_id(id)) return;
    OWN_PACKETS read_pipe(in, id, i, &runs[RUN * get_group_id(0) + i]);
    CALL(commit_read_pipe)(in, id);
}
#endif
