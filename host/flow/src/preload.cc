// The functions that take the place of Flow's own, when this library is preloaded.

#define HAVE_MPI 1
#define OMPI_SKIP_MPICXX 1

#include "solver.hh"

namespace Opm::detail {

// The layout of Flow 2022.10's class. Its header cannot be included, since Debian leaves out others
// that it needs.
template <class Matrix, class Vector, class Comm>
struct FlexibleSolverInfo {
    void create(const Matrix&, bool, const PropertyTree&, std::size_t, std::function<Vector()>, Comm&);

    std::unique_ptr<Dune::InverseOperator<Vector, Vector>> solver;
    std::unique_ptr<Dune::AssembledLinearOperator<Matrix, Vector, Vector>> unusedOperator;
    std::unique_ptr<LinearOperatorExtra<Vector, Vector>> wells;
    Dune::PreconditionerWithUpdate<Vector, Vector>* updater;
};

// Flow calls this for the first Newton step, and in place of an update whenever --cpr-reuse-setup
// says. The solver stays, with its analysis.
template <class Matrix, class Vector, class Comm>
void FlexibleSolverInfo<Matrix, Vector, Comm>::create(const Matrix& matrix, bool, const PropertyTree& options,
                                                      std::size_t pressureIndex, std::function<Vector()> weights,
                                                      Comm& communication) {
    using namespace FlowIlufab;
    if (!solver) {
        const typename Solver<Matrix, Vector>::Flow flow{matrix, wells, communication, weights};
        auto made = std::make_unique<Solver<Matrix, Vector>>(flow, Choices(options, pressureIndex));
        updater = &made->updater;
        solver = std::move(made);
    }
    updater->update();
}

#define FOR_BLOCKS_OF(n)                                                                       \
    template struct FlexibleSolverInfo<Dune::BCRSMatrix<MatrixBlock<double, n, n>>,            \
                                       Dune::BlockVector<Dune::FieldVector<double, n>>, FlowIlufab::Communication>
FOR_BLOCKS_OF(1);
FOR_BLOCKS_OF(2);
FOR_BLOCKS_OF(3);
FOR_BLOCKS_OF(4);
FOR_BLOCKS_OF(5);
FOR_BLOCKS_OF(6);

}  // namespace Opm::detail

// The solver has threads, and only Flow's main one calls MPI.
extern "C" int MPI_Init(int* argc, char*** argv) {
    int provided;
    return MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
}

// The programs that MPI and OpenCL start have no use for this library. The launcher put it first.
[[gnu::constructor]] static void leaveChildrenAlone() {
    if (const char* all = std::getenv("LD_PRELOAD"))
        if (const char* others = std::strchr(all, ':')) setenv("LD_PRELOAD", std::string(others + 1).c_str(), 1);
}
