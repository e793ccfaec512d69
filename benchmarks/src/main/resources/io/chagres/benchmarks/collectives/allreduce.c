/* The peer of AllReduce.java. Each argument is FLOATSxCALLSxCALLS_TO_WARM_UP. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void repeat(float *data, int floats, int calls) {
    for (int i = 0; i < calls; i++) {
        MPI_Allreduce(MPI_IN_PLACE, data, floats, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    int rank, floats, calls, warm;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i < argc && sscanf(argv[i], "%dx%dx%d", &floats, &calls, &warm) == 3; i++) {
        float *data = calloc(floats, sizeof *data);
        if (data == NULL) {
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
        repeat(data, floats, warm);
        double start = MPI_Wtime();
        repeat(data, floats, calls);
        if (rank == 0) {
            printf("figure %d %f\n", floats, (MPI_Wtime() - start) * 1e6 / calls);
        }
        free(data);
    }
    return MPI_Finalize();
}
