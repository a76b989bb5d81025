// dune-istl's block ILU0 and BiCGStab, with `resort` on, which doubles the speed of an apply.
#include <dune/common/fmatrix.hh>
#include <dune/istl/bcrsmatrix.hh>
#include <dune/istl/bvector.hh>
#include <dune/istl/operators.hh>
#include <dune/istl/preconditioners.hh>
#include <dune/istl/solvers.hh>

#include "system.hpp"

using peer::B;
using Matrix = Dune::BCRSMatrix<Dune::FieldMatrix<double, B, B>>;
using Vector = Dune::BlockVector<Dune::FieldVector<double, B>>;
using Ilu = Dune::SeqILU<Matrix, Vector, Vector>;

// dune rounds its own count down; each half step is one apply, so counting those is exact.
struct CountingIlu : Ilu {
    using Ilu::Ilu;
    void apply(Vector& x, const Vector& b) override {
        ++applies;
        Ilu::apply(x, b);
    }
    int applies = 0;
};

static void fill(Matrix& a, const peer::System& system) {
    for (auto row = a.createbegin(); row != a.createend(); ++row)
        for (int k = system.starts[row.index()]; k < system.starts[row.index() + 1]; ++k)
            row.insert(system.columns[k]);
    const double* value = system.values.data();
    for (auto& row : a)
        for (auto& block : row)
            for (auto& line : block)
                for (double& entry : line) entry = *value++;
}

int main(int argc, char** argv) {
    const auto run = peer::Run::from_arguments(argc, argv);
    const auto& system = run.system;
    Matrix a(system.rows, system.rows, system.columns.size(), Matrix::row_wise);
    fill(a, system);
    Vector b(system.rows), x(system.rows), r(system.rows);
    std::copy(system.b.begin(), system.b.end(), &b[0][0]);

    peer::Result result{};
    // SeqILU cannot refactorise, and allocates each time. The routine under it works in place on
    // a copy of the values, so that is timed as well, and the faster of the two counts.
    result.factor = run.best([&] { Ilu(a, 1.0, true); });
    {
        Matrix factors(a);
        result.factor = std::min(result.factor, run.best([&] {
            for (size_t row = 0; row < a.N(); ++row)
                std::copy(a[row].begin(), a[row].end(), factors[row].begin());
            Dune::ILU::blockILU0Decomposition(factors);
        }));
    }

    CountingIlu ilu(a, 1.0, true);
    result.apply = run.best([&] { ilu.apply(x, b); });
    result.product = run.best([&] { a.mv(b, x); });

    Dune::MatrixAdapter<Matrix, Vector, Vector> product(a);
    Dune::BiCGSTABSolver<Vector> solver(product, ilu, run.tolerance, peer::MAX_ITERATIONS, 0);
    result.solve = run.best([&] {
        Dune::InverseOperatorResult outcome;
        ilu.applies = 0;
        x = 0;
        r = b;
        solver.apply(x, r, outcome);
    });
    result.iterations = ilu.applies / 2.0;
    result.true_reduction = system.reduction(&x[0][0]);
    result.print("dune-istl");
}
