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
    double determinant = 0, terms = 0, entries = 0;
    FOR(j, B) FOR(i, B) {
#define NEAR(down, right) a[(i + down) % B * B + (j + right) % B]
        double plus = B == 3 ? NEAR(1, 1) * NEAR(2, 2) : i == j ? NEAR(1, 1) : 0;
        double minus = B == 3 ? NEAR(1, 2) * NEAR(2, 1) : i == j ? 0 : NEAR(1, 1);
        inverse[j * B + i] = plus - minus;
        entries += fabs(a[i * B + j]);
        if (i == 0) {
            determinant += a[j] * (plus - minus);
            terms += fabs(a[j]) * (fabs(plus) + fabs(minus));
        }
    }
    double reciprocal = 1 / determinant;
    FOR(e, BB) inverse[e] *= reciprocal;
    return fabs(determinant) > 1e-3 * terms && terms > 1e-90 && entries < 1e30;
}

// Gauss-Jordan elimination with scaled partial pivoting.
INLINE bool by_elimination(const double block[BB], double inverse[BB]) {
    // A row of the block, of the inverse, of the magnitudes summed into each entry; and its scale.
    enum { INVERSE = B, TERMS = 2 * B, SCALE = 3 * B };
    double rows[B][SCALE + 1];
    FOR(i, B) {
        rows[i][SCALE] = 0;
        FOR(j, B) {
            rows[i][j] = block[i * B + j];
            rows[i][INVERSE + j] = i == j;
            rows[i][TERMS + j] = fabs(rows[i][j]);
            rows[i][SCALE] = fmax(rows[i][SCALE], fabs(rows[i][j]));
        }
    }
    for (int k = 0; k < B; k++) {
        int best = -1;
        double best_merit = -1;
        for (int i = k; i < B; i++) {
            double size = fabs(rows[i][k]), merit = size / rows[i][SCALE];
            if (size > 4 * DBL_EPSILON * rows[i][TERMS + k] && merit > best_merit) {
                best = i;
                best_merit = merit;
            }
        }
        if (best < 0) return false;

        double pivot[SCALE + 1], reciprocal = 1 / rows[best][k];
        FOR(j, SCALE + 1) {
            pivot[j] = rows[best][j] * (j < TERMS ? reciprocal : fabs(reciprocal));
            rows[best][j] = rows[k][j];
            rows[k][j] = pivot[j];
        }
        for (int i = 0; i < B; i++) {
            double factor = rows[i][k];
            if (i != k) FOR(j, SCALE) rows[i][j] += (j < TERMS ? -factor : fabs(factor)) * pivot[j];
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
