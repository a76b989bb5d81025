// dune_settings SYSTEM: GMRES and a second matrix, beside dune-istl's own, on 3 x 3 blocks.
#include <dune/istl/bcrsmatrix.hh>
#include <dune/istl/bvector.hh>
#include <dune/istl/operators.hh>
#include <dune/istl/preconditioners.hh>
#include <dune/istl/solvers.hh>
#include <ilufab/dune.hh>

#include "system.h"

using Matrix = Dune::BCRSMatrix<Dune::FieldMatrix<double, 3, 3>>;
using Vector = Dune::BlockVector<Dune::FieldVector<double, 3>>;

// Without the blocks that cross the plane x = `cut` of a grid 10 cells wide, as between subdomains.
static Matrix matrixOf(const System& s, int cut) {
    Matrix a(s.rows, s.rows, 8, 0.5, Matrix::implicit);
    for (int row = 0; row < s.rows; ++row)
        for (int k = s.starts[row]; k < s.starts[row + 1]; ++k)
            if ((s.columns[k] % 10 < cut) == (row % 10 < cut)) std::copy_n(s.values + 9 * k, 9, &a.entry(row, s.columns[k])[0][0]);
    a.compress();
    return a;
}

static int iterations(Dune::InverseOperator<Vector, Vector>& solver, const Matrix& a, const Vector& b) {
    Dune::InverseOperatorResult result;
    Vector x(b.N()), r = b;
    x = 0;
    solver.apply(x, r, result);
    r = b;
    a.mmv(x, r);
    CHECK(result.converged && r.two_norm() <= 1.01e-4 * b.two_norm());
    return result.iterations;
}

// Checks `ours` against dune-istl's right-preconditioned GMRES on `a`, with the factors of `p`.
static void compare(Ilufab::Solver<Matrix, Vector>& ours, const Matrix& a, const Matrix& p, const Vector& b) {
    Dune::MatrixAdapter<Matrix, Vector, Vector> product(a);
    Dune::SeqILU<Matrix, Vector, Vector> ilu(p, 1.0);
    Dune::RestartedFlexibleGMResSolver<Vector> theirs(product, ilu, 1e-4, 20, 1000, 0);
    const int expected = iterations(theirs, a, b), found = iterations(ours, a, b);
    printf("dune-istl %d, ilufab %d iterations\n", expected, found);
    CHECK(expected > 10 && std::abs(found - expected) <= expected / 10);
}

int main(int, char** argv) {
    const System s = read_system(argv[1]);
    Matrix a = matrixOf(s, 0), sparser = matrixOf(s, 5);
    Vector b(s.rows);
    std::copy_n(s.b, s.length, &b[0][0]);
    auto settings = Ilufab::Settings().set("backend", "cpu").set("method", "gmres");
    settings.set("restart", "20").set("tol", "1e-4");

    Ilufab::Solver<Matrix, Vector> own(a, settings), other(a, sparser, settings);
    compare(own, a, a, b);
    compare(other, a, sparser, b);
    Matrix later = a;
    for (auto row = later.begin(); row != later.end(); ++row) (*row)[row.index()] *= 1.001;
    own.updateOperator(later);
    compare(own, later, a, b);
    own.update(a, later);
    compare(own, a, later, b);

    try {
        settings.set("method", "cg");
    } catch (const Dune::ISTLError& error) {
        return std::string(error.what()).find("bicgstab, gmres") == std::string::npos;
    }
    return 1;
}
