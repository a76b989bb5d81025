// A chain of cells on several ranks, in the layout of a simulator: owners first, and overlap rows
// that hold nothing of use. The ranks are those of a communicator that leaves out world's rank 0.
#define HAVE_MPI 1
#define OMPI_SKIP_MPICXX 1

#include <cmath>
#include <cstdio>
#include <dune/istl/bcrsmatrix.hh>
#include <dune/istl/bvector.hh>
#include <ilufab/dune-mpi.hh>

using Matrix = Dune::BCRSMatrix<Dune::FieldMatrix<double, 2, 2>>;
using Vector = Dune::BlockVector<Dune::FieldVector<double, 2>>;
using Communication = Dune::OwnerOverlapCopyCommunication<int, int>;
using Attribute = Dune::OwnerOverlapCopyAttributeSet;

constexpr int owned = 20;

static Dune::FieldVector<double, 2> answer(int cell) { return {std::sin(cell), 1.0 + cell}; }

static void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "not so: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void solve(MPI_Comm comm) {
    Communication communication(comm);
    const int first = communication.communicator().rank() * owned, all = communication.communicator().size() * owned;
    std::vector<int> cells;
    for (int cell = first; cell < first + owned; ++cell) cells.push_back(cell);
    for (int cell : {first + owned, first - 1})
        if (0 <= cell && cell < all) cells.push_back(cell);

    const int held = cells.size();
    Matrix a(held, held, 3, 1.0, Matrix::implicit);
    Vector b(held), x(held);
    b = 0, x = 0;
    communication.indexSet().beginResize();
    for (int row = 0; row < held; ++row) {
        communication.indexSet().add(cells[row], {std::size_t(row), row < owned ? Attribute::owner : Attribute::copy, true});
        for (int column = 0; column < held; ++column) {
            if (std::abs(cells[row] - cells[column]) > 1) continue;
            auto& block = a.entry(row, column);
            block = {{-1, 0.1}, {0, -1}};
            if (row == column) block = {{2.1, 0.3}, {-0.2, 2.2}};
            if (row >= owned) block = NAN;
            block.umv(answer(cells[column]), b[row]);
        }
    }
    communication.indexSet().endResize();
    a.compress();

    const auto settings = Ilufab::Settings().set("backend", "cpu").set("tol", "1e-12");
    Ilufab::ParallelSolver<Matrix, Vector> solver(a, communication, settings);
    Dune::InverseOperatorResult result;
    solver.apply(x, b, result);
    require(result.converged && result.iterations > 1, "it iterates to the goal");
    for (int row = 0; row < held; ++row) require((x[row] - answer(cells[row])).two_norm() < 1e-8, "x is the answer");

    if (first == owned) a = 0;
    try {
        solver.update(a);
        require(false, "one rank's zero pivot fails on all");
    } catch (const Dune::MatrixBlockError&) {
        std::puts("solved, and then refused");
    }
}

int main(int argc, char** argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &comm);
    if (rank > 0) solve(comm);
    MPI_Comm_free(&comm);
    MPI_Finalize();
}
