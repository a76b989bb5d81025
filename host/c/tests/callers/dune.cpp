// dune SYSTEM: sets the adapter beside dune-istl's own ILU0, on a system of 3 x 3 blocks.
#include <dune/istl/bcrsmatrix.hh>
#include <dune/istl/bvector.hh>
#include <dune/istl/operators.hh>
#include <dune/istl/preconditioners.hh>
#include <dune/istl/solvers.hh>
#include <ilufab/dune.hh>

#include "system.h"

template <class Matrix>
static Matrix matrixOf(const System& s) {
    Matrix a(s.rows, s.rows, s.starts[s.rows], Matrix::row_wise);
    for (auto row = a.createbegin(); row != a.createend(); ++row)
        for (int k = s.starts[row.index()]; k < s.starts[row.index() + 1]; ++k) row.insert(s.columns[k]);
    const double* value = s.values;
    for (auto& row : a)
        for (auto& block : row)
            for (int at = 0; at < s.side * s.side; ++at) Dune::Impl::asMatrix(block)[at / s.side][at % s.side] = *value++;
    return a;
}

template <class Exception, class Work>
static bool throws(Work work) {
    try {
        work();
    } catch (const Exception&) {
        return true;
    }
    return false;
}

static void besideSeqIlu(const System& s, const IlufabOptions& options) {
    using Matrix = Dune::BCRSMatrix<Dune::FieldMatrix<double, 3, 3>>;
    using Vector = Dune::BlockVector<Dune::FieldVector<double, 3>>;
    auto a = matrixOf<Matrix>(s);
    Vector b(s.rows);
    std::copy_n(s.b, s.length, &b[0][0]);

    const auto iterations = [&](Dune::InverseOperator<Vector, Vector>&& solver) {
        Dune::InverseOperatorResult result;
        Vector x(s.rows), r = b;
        x = 0;
        solver.apply(x, r, result);
        r = b;
        a.mmv(x, r);
        CHECK(result.converged && r.two_norm() <= 1.01 * options.tol * b.two_norm());
        return result.iterations;
    };
    Dune::MatrixAdapter<Matrix, Vector, Vector> product(a);
    const auto with = [&](Dune::Preconditioner<Vector, Vector>& m) {
        return iterations(Dune::BiCGSTABSolver<Vector>(product, m, options.tol, options.max_iter, 0));
    };
    Dune::SeqILU<Matrix, Vector, Vector> theirs(a, 1.0);
    Ilufab::Preconditioner<Matrix, Vector> ours(a, options);
    const int expected = with(theirs), found = with(ours);
    const int whole = iterations(Ilufab::Solver<Matrix, Vector>(a, options));
    printf("SeqILU %d, Ilufab::Preconditioner %d, Ilufab::Solver %d iterations\n", expected, found, whole);
    CHECK(expected > 5 && std::abs(found - expected) <= 1 && std::abs(whole - expected) <= 2);

    Vector before(s.rows), after(s.rows), tooShort(1);
    ours.apply(before, b);
    ours.update(a *= 2);
    ours.apply(after, b);
    CHECK(after.axpy(-0.5, before).two_norm() == 0);
    CHECK(throws<Dune::ISTLError>([&] { ours.apply(tooShort, b); }));
    CHECK(throws<Dune::MatrixBlockError>([&] { ours.update(a *= 0); }));
}

static void scalarsWithWellsAndATerm(const IlufabOptions& options) {
    using Matrix = Dune::BCRSMatrix<double>;
    using Vector = Dune::BlockVector<double>;
    int32_t starts[] = {0, 1, 2}, cells[] = {0, 1}, swapped[] = {1, 0}, ends[] = {0, 2};
    double values[] = {3, 3}, wellB[] = {1, 2}, wellC[] = {1, 1}, half = 0.5;
    Ilufab::Solver<Matrix, Vector> solver(matrixOf<Matrix>({2, 1, 2, 2, starts, cells, values, nullptr}), options);
    solver.setWells({1, 1, ends, cells, wellB, wellC, &half});
    solver.setTerm([](const Vector& x, Vector& y) { y += x; });
    Dune::InverseOperatorResult result;
    Vector x{0, 0}, b{1.5, 5.5};
    solver.apply(x, b, 1e-12, result);
    CHECK(result.converged && std::abs(x[0] - 1) + std::abs(x[1] - 2) < 1e-10);

    solver.setTerm([](const Vector&, Vector&) { throw 7; });
    CHECK(throws<int>([&] { solver.apply(x, b, result); }));
    const auto other = matrixOf<Matrix>({2, 1, 2, 2, starts, swapped, values, nullptr});
    CHECK(throws<Dune::ISTLError>([&] { solver.update(other); }));
}

int main(int, char** argv) {
    auto options = ilufab_default_options();
    options.backend = "cpu";
    besideSeqIlu(read_system(argv[1]), options);
    scalarsWithWellsAndATerm(options);
}
