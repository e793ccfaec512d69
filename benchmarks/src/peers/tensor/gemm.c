/* cblas_sgemm into a standing output, as a worker of bin/bench tensor.
 * The arguments are the .npy file of values, then libraries, OpenBLAS last. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROW_MAJOR = 101, AS_IS = 111, ROUNDS = 5, NPY_HEADER = 128 };

typedef void gemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(gemm *sgemm, FILE *values, int n, double microseconds) {
    size_t size = (size_t)n * n;
    float *a = aligned_alloc(64, 3 * size * sizeof(float));
    if (!a || fseek(values, NPY_HEADER, SEEK_SET) || fread(a, sizeof(float), 2 * size, values) != 2 * size) exit(1);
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
    double total = 0;
    for (size_t i = 0; i < size; i++) total += a[2 * size + i];
    free(a);
    qsort(times, ROUNDS, sizeof(double), ascending);
    printf("time %f %f\n", times[ROUNDS / 2], total);
}

int main(int count, char **arguments) {
    void *library = NULL;
    for (int i = 2; i < count; i++) library = dlopen(arguments[i], RTLD_NOW);
    gemm *sgemm = library ? (gemm *)dlsym(library, "cblas_sgemm") : NULL;
    if (!sgemm) {
        puts(count > 2 ? dlerror() : "no OpenBLAS is loaded");
        return 1;
    }
    FILE *values = fopen(arguments[1], "rb");
    if (!values) return 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (int milliseconds, n; scanf("%d %*s %d%*[^\n]", &milliseconds, &n) == 2;)
        measure(sgemm, values, n, milliseconds * 1e3);
    return 0;
}
