/* cblas_sgemm into a standing output, as a worker of bin/bench tensor. The arguments are libraries, OpenBLAS last. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROW_MAJOR = 101, AS_IS = 111, ROUNDS = 5 };

typedef void gemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double measure(gemm *sgemm, int n, double microseconds) {
    size_t size = (size_t)n * n;
    float *a = aligned_alloc(64, 3 * size * sizeof(float));
    for (size_t i = 0; i < 3 * size; i++) a[i] = 0.5f + (float)rand() / (float)RAND_MAX;
    int batch = n <= 64 ? 1000 : 1;
    double times[ROUNDS];
    for (int round = -ROUNDS; round < ROUNDS; round++) {
        double start = now();
        long calls = 0;
        for (; now() - start < microseconds; calls += batch)
            for (int i = 0; i < batch; i++)
                sgemm(ROW_MAJOR, AS_IS, AS_IS, n, n, n, 1, a, n, a + size, n, 0, a + 2 * size, n);
        if (round >= 0) times[round] = (now() - start) / calls;
    }
    free(a);
    qsort(times, ROUNDS, sizeof(double), ascending);
    return times[ROUNDS / 2];
}

int main(int count, char **arguments) {
    void *library = NULL;
    for (int i = 1; i < count; i++) library = dlopen(arguments[i], RTLD_NOW);
    gemm *sgemm = library ? (gemm *)dlsym(library, "cblas_sgemm") : NULL;
    if (!sgemm) {
        puts(count > 1 ? dlerror() : "no OpenBLAS is loaded");
        return 1;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (int milliseconds, n; scanf("%d %d%*[^\n]", &milliseconds, &n) == 2;)
        printf("time %f\n", measure(sgemm, n, milliseconds * 1e3));
    return 0;
}
