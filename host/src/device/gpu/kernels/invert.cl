// The inverse of a pivot block, by the rules of factor/invert.rs, so that both refuse the same.

// Fused multiply-adds would turn a pivot that cancels on the host into a tiny one here.
#pragma OPENCL FP_CONTRACT OFF

INLINE bool all_finite(const double block[BB]) {
    bool finite = true;
    FOR(e, BB) finite &= isfinite(block[e]) != 0;
    return finite;
}

INLINE void multiply(const double a[BB], const double b[BB], double product[BB]) {
    FOR(i, B) FOR(j, B) {
        double sum = a[i * B] * b[j];
        FOR(k, B - 1) sum += a[i * B + k + 1] * b[(k + 1) * B + j];
        product[i * B + j] = sum;
    }
}

// The short way for 2x2 and 3x3 blocks; false where it would be less accurate than pivoting.
INLINE bool by_cofactors(const double a[BB], double inverse[BB]) {
    double determinant = 0, terms = 0;
    bool small = true;
    FOR(j, B) FOR(i, B) {
#define NEAR(down, right) a[(i + down) % B * B + (j + right) % B]
        double plus = B == 3 ? NEAR(1, 1) * NEAR(2, 2) : i == j ? NEAR(1, 1) : 0;
        double minus = B == 3 ? NEAR(1, 2) * NEAR(2, 1) : i == j ? 0 : NEAR(1, 1);
        inverse[j * B + i] = plus - minus;
        small &= fabs(a[i * B + j]) < 1e30;
        if (i == 0) {
            determinant += a[j] * (plus - minus);
            terms += fabs(a[j]) * (fabs(plus) + fabs(minus));
        }
    }
    double reciprocal = 1 / determinant;
    FOR(e, BB) inverse[e] *= reciprocal;
    return fabs(determinant) > 1e-3 * terms && terms > 1e-90 && small;
}

// Where a row of the elimination holds that of the inverse, and the magnitudes summed into each entry.
enum { INVERSE = B, TERMS = 2 * B, WIDTH = 3 * B };

// About 16 (1023 + log2 |entry|). For zero and noise it is so low that any sum with it is negative.
INLINE int rough_log(double entry, double terms) {
    return fabs(entry) > 4 * DBL_EPSILON * terms ? (int)(as_ulong(fabs(entry)) >> 48) : -(1 << 20);
}

// The row whose entry in column k is in the largest term of the determinant of the rows and
// columns from k on. Negative if every term is zero or noise.
INLINE int pivot_row(double rows[B][WIDTH], int k) {
    // For each set of rows, the logarithm of the largest term in as many of the last columns.
    int largest[1 << B], all = (1 << (B - k)) - 1, best = -1;
    largest[0] = 0;
    for (int set = 1; set <= all; set++) {
        int column = B - popcount(set), most = INT_MIN;
        for (int i = k; i < B; i++) {
            int bit = 1 << (i - k);
            if (!(set & bit)) continue;
            int term = rough_log(rows[i][column], rows[i][TERMS + column]) + largest[set ^ bit];
            if (term > most) {
                most = term;
                best = i;
            }
        }
        largest[set] = most;
    }
    return largest[all] < 0 ? -1 : best;
}

// Gauss-Jordan elimination with row exchanges.
INLINE bool by_elimination(const double block[BB], double inverse[BB]) {
    double rows[B][WIDTH];
    FOR(i, B) FOR(j, B) {
        rows[i][j] = block[i * B + j];
        rows[i][INVERSE + j] = i == j;
        rows[i][TERMS + j] = fabs(rows[i][j]);
    }
    for (int k = 0; k < B; k++) {
        int best = pivot_row(rows, k);
        if (best < 0) return false;

        double pivot[WIDTH], reciprocal = 1 / rows[best][k];
        FOR(j, WIDTH) {
            pivot[j] = rows[best][j] * (j < TERMS ? reciprocal : fabs(reciprocal));
            rows[best][j] = rows[k][j];
            rows[k][j] = pivot[j];
        }
        for (int i = 0; i < B; i++) {
            double factor = rows[i][k];
            if (i != k) FOR(j, WIDTH) rows[i][j] += (j < TERMS ? -factor : fabs(factor)) * pivot[j];
        }
    }
    FOR(i, B) FOR(j, B) inverse[i * B + j] = rows[i][INVERSE + j];
    return all_finite(inverse);
}

// False if the block is singular within rounding, or its inverse is not finite.
INLINE bool invert(const double block[BB], double inverse[BB]) {
    if (B == 1) {
        inverse[0] = 1 / block[0];
        return isfinite(inverse[0]) && inverse[0] != 0;
    }
    return (B <= 3 && by_cofactors(block, inverse)) || by_elimination(block, inverse);
}
