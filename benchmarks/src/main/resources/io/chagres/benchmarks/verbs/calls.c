/* The twin of CallCost.java: takes a number of batches, and prints the median nanoseconds of each call. */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCH = 1024 };

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static int compare(const void *a, const void *b) {
    long x = *(const long *)a, y = *(const long *)b;
    return (x > y) - (x < y);
}

int main(int count, char **arguments) {
    int batches = atoi(arguments[1]);
    long *times = calloc(3 * batches, sizeof(long));
    static char memory[8 * BATCH];
    struct ibv_qp *qp = ibv_create_qp(NULL, NULL);
    struct ibv_cq *cq = ibv_create_cq(NULL, BATCH, NULL, NULL, 0);
    struct ibv_sge buffer = {.length = 8};
    struct ibv_send_wr *bad, request = {
        .sg_list = &buffer, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED};
    struct ibv_wc done;
    for (int batch = 0; batch < batches; batch++) {
        long start = now();
        for (int i = 0; i < BATCH; i++) {
            request.wr_id = i;
            request.wr.rdma.remote_addr = buffer.addr = (uintptr_t)memory + 8 * i;
            if (ibv_post_send(qp, &request, &bad)) return 1;
        }
        long posted = now();
        for (int i = 0; i < BATCH; i++)
            if (ibv_poll_cq(cq, 1, &done) != 1 || done.status != IBV_WC_SUCCESS || done.wr_id != i) return 1;
        long polled = now();
        for (int i = 0; i < BATCH; i++)
            if (ibv_poll_cq(cq, 1, &done) != 0) return 1;
        times[2 * batches + batch] = now() - polled;
        times[batches + batch] = polled - posted;
        times[batch] = posted - start;
    }
    for (int call = 0; call < 3; call++) {
        qsort(times + call * batches, batches, sizeof(long), compare);
        printf("%f\n", times[call * batches + batches / 2] / (double)BATCH);
    }
    return 0;
}
