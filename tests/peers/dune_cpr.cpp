// CPR from dune-istl's parts: its AMG on the pressure, its block ILU0 and its BiCGStab.
//
// The two levels are joined here, since dune's TwoLevelMethod copies two vectors and multiplies by
// the whole matrix between the stages. A Newton step keeps the aggregates, as ilufab's does.
#include <dune/common/fmatrix.hh>
#include <dune/istl/bcrsmatrix.hh>
#include <dune/istl/bvector.hh>
#include <dune/istl/paamg/amg.hh>
#include <dune/istl/paamg/fastamg.hh>
#include <dune/istl/solvers.hh>
#include <utility>

#include "pressure.hpp"

using peer::B;
template <int N> using MatrixOf = Dune::BCRSMatrix<Dune::FieldMatrix<double, N, N>>;
template <int N> using VectorOf = Dune::BlockVector<Dune::FieldVector<double, N>>;
template <int N> using OperatorOf = Dune::MatrixAdapter<MatrixOf<N>, VectorOf<N>, VectorOf<N>>;
template <int N> using IluOf = Dune::SeqILU<MatrixOf<N>, VectorOf<N>, VectorOf<N>>;
template <int N> using PreconditionerOf = Dune::Preconditioner<VectorOf<N>, VectorOf<N>>;
using Ssor = Dune::SeqSSOR<MatrixOf<1>, VectorOf<1>, VectorOf<1>>;

template <int N> static MatrixOf<N> matrix(const peer::System& system, const std::vector<double>& values) {
    MatrixOf<N> a(system.rows, system.rows, system.columns.size(), MatrixOf<N>::row_wise);
    for (auto row = a.createbegin(); row != a.createend(); ++row)
        for (int k = system.starts[row.index()]; k < system.starts[row.index() + 1]; ++k)
            row.insert(system.columns[k]);
    std::copy(values.begin(), values.end(), &a[0][0][0][0]);
    return a;
}

// SeqILU cannot refactorise. As in dune.cpp, the faster of its constructor and of the routine under
// it counts.
template <int N> static double ilu_seconds(const peer::Run& run, const MatrixOf<N>& a) {
    MatrixOf<N> factors(a);
    return std::min(run.best([&] { IluOf<N>(a, 1.0, true); }), run.best([&] {
        for (size_t row = 0; row < a.N(); ++row) std::copy(a[row].begin(), a[row].end(), factors[row].begin());
        Dune::ILU::blockILU0Decomposition(factors);
    }));
}

// ILU0 with `resort` as a smoother. It lists its matrices, which a Newton step must factorise.
struct IluSmoother : IluOf<1> {
    static inline std::vector<const MatrixOf<1>*> matrices;
    explicit IluSmoother(const MatrixOf<1>& a) : IluOf<1>(a, 1.0, true) { matrices.push_back(&a); }
};

template <> struct Dune::Amg::ConstructionTraits<IluSmoother> {
    using Arguments = DefaultConstructionArgs<IluSmoother>;
    static auto construct(Arguments& arguments) { return std::make_shared<IluSmoother>(arguments.getMatrix()); }
};

struct Cpr : PreconditionerOf<B> {
    const peer::Pressure& pressure;
    PreconditionerOf<1>& cycle;
    IluOf<B>& ilu;
    VectorOf<1> p, weighted;
    VectorOf<B> rest;
    int applies = 0;

    Cpr(const peer::Pressure& pressure, PreconditionerOf<1>& cycle, IluOf<B>& ilu)
        : pressure(pressure), cycle(cycle), ilu(ilu), p(pressure.system.rows), weighted(p.N()), rest(p.N()) {
        p = weighted = 0;
        cycle.pre(p, weighted);
    }
    void apply(VectorOf<B>& x, const VectorOf<B>& r) override {
        ++applies;
        pressure.restrict_to(&weighted[0][0], &r[0][0]);
        p = 0;
        cycle.apply(p, weighted);
        pressure.subtract(&rest[0][0], &r[0][0], &p[0][0]);
        ilu.apply(x, rest);
        pressure.add_to(&x[0][0], &p[0][0]);
    }
    void pre(VectorOf<B>&, VectorOf<B>&) override {}
    void post(VectorOf<B>&) override {}
    Dune::SolverCategory::Category category() const override { return Dune::SolverCategory::sequential; }
};

int main(int argc, char** argv) {
    const auto run = peer::Run::from_arguments(argc, argv);
    const auto& system = run.system;
    peer::Pressure pressure(system, argc, argv);
    const auto a = matrix<B>(system, system.values);
    auto scalar = matrix<1>(system, pressure.values);
    OperatorOf<B> product(a);
    OperatorOf<1> scalar_product(scalar);
    VectorOf<B> b(system.rows), x(system.rows), r(system.rows);
    std::copy(system.b.begin(), system.b.end(), &b[0][0]);
    IluOf<B> ilu(a, 1.0, true);
    const double second_stage = ilu_seconds<B>(run, a);

    const auto measure = [&](const std::string& name, auto& amg) {
        peer::Result result{};
        result.factor = second_stage + run.best([&] {
            pressure.update();
            std::copy(pressure.values.begin(), pressure.values.end(), &scalar[0][0][0][0]);
            amg.recalculateHierarchy();
        });
        for (const auto* level : std::exchange(IluSmoother::matrices, {}))
            result.factor += ilu_seconds<1>(run, *level);
        Cpr cpr(pressure, amg, ilu);
        Dune::BiCGSTABSolver<VectorOf<B>> solver(product, cpr, run.tolerance, peer::CPR_ITERATIONS, 0);
        result.solve = run.best([&] {
            Dune::InverseOperatorResult outcome;
            cpr.applies = 0;
            x = 0;
            r = b;
            solver.apply(x, r, outcome);
        });
        result.iterations = cpr.applies / 2.0;
        result.true_reduction = system.reduction(&x[0][0]);
        result.print(name.c_str());
    };

    using namespace Dune::Amg;
    for (const int largest : {3, 6})
        for (const double damping : {1.0, 1.6}) {
            CoarsenCriterion<SymmetricCriterion<MatrixOf<1>, FirstDiagonal>> criterion(25, 50);
            criterion.setDefaultValuesIsotropic(2);
            criterion.setMinAggregateSize(largest * 2 / 3);
            criterion.setMaxAggregateSize(largest);
            criterion.setProlongationDampingFactor(damping);
            criterion.setNoPreSmoothSteps(1);
            criterion.setNoPostSmoothSteps(1);
            criterion.setDebugLevel(0);
            const auto suffix = "-" + std::to_string(largest) + (damping > 1 ? "-scaled" : "");
            if (const auto name = "dune-ilu0" + suffix; pressure.wants(name)) {
                AMG<OperatorOf<1>, VectorOf<1>, IluSmoother> amg(scalar_product, criterion);
                measure(name, amg);
            }
            if (const auto name = "dune-ssor" + suffix; pressure.wants(name)) {
                AMG<OperatorOf<1>, VectorOf<1>, Ssor> amg(scalar_product, criterion);
                measure(name, amg);
            }
            if (const auto name = "dune-fast" + suffix; pressure.wants(name)) {
                FastAMG<OperatorOf<1>, VectorOf<1>> amg(scalar_product, criterion, criterion, false);
                measure(name, amg);
            }
        }
}
