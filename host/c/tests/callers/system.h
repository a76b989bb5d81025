/* Reads a system as the test wrote it, and stops the program when a check fails. */
#include <ilufab.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, ilufab_message()), exit(1)))

typedef struct {
    int32_t rows, side, length, value_count;
    int32_t *starts, *columns;
    double *values, *b;
} System;

static inline void *read_array(FILE *file, size_t size, size_t count) {
    void *array = malloc(size * count);
    CHECK(array && fread(array, size, count, file) == count);
    return array;
}

static inline System read_system(const char *path) {
    System s;
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(&s.rows, 4, 1, file) && fread(&s.side, 4, 1, file));
    s.starts = (int32_t *)read_array(file, 4, s.rows + 1);
    s.length = s.rows * s.side;
    s.value_count = s.starts[s.rows] * s.side * s.side;
    s.columns = (int32_t *)read_array(file, 4, s.starts[s.rows]);
    s.values = (double *)read_array(file, 8, s.value_count);
    s.b = (double *)read_array(file, 8, s.length);
    fclose(file);
    return s;
}

/* |b - A x|^2 / |b|^2 */
static inline double squared_reduction(System s, const double *x) {
    double left = 0, first = 0;
    for (int row = 0; row < s.length; row++) {
        double r = s.b[row];
        for (int k = s.starts[row / s.side]; k < s.starts[row / s.side + 1]; k++)
            for (int j = 0; j < s.side; j++)
                r -= s.values[(k * s.side + row % s.side) * s.side + j] * x[s.columns[k] * s.side + j];
        left += r * r;
        first += s.b[row] * s.b[row];
    }
    return left / first;
}

static inline void free_system(System s) {
    free(s.starts);
    free(s.columns);
    free(s.values);
    free(s.b);
}
