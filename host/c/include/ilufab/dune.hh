// ilufab as a preconditioner and as a solver of dune-istl, for a BCRSMatrix of doubles or of square
// blocks of doubles.
#ifndef ILUFAB_DUNE_HH
#define ILUFAB_DUNE_HH

#include <ilufab.h>

#include <algorithm>
#include <cstdint>
#include <dune/common/scalarmatrixview.hh>
#include <dune/common/scalarvectorview.hh>
#include <dune/istl/istlexception.hh>
#include <dune/istl/preconditioner.hh>
#include <dune/istl/solver.hh>
#include <exception>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace Ilufab {
namespace Detail {

inline void check(IlufabStatus status) {
    if (status == ILUFAB_STATUS_PRECONDITIONER_FAILED)
        DUNE_THROW(Dune::MatrixBlockError, "ilufab: " << ilufab_message());
    if (status != ILUFAB_STATUS_SUCCESS) DUNE_THROW(Dune::ISTLError, "ilufab: " << ilufab_message());
}

// A solver of the C interface, with the copy of the values that it borrows.
template <class M>
class Factors {
    using Block = std::decay_t<decltype(Dune::Impl::asMatrix(std::declval<typename M::block_type&>()))>;
    static constexpr int side = Block::rows;
    static_assert(side == Block::cols, "the blocks must be square");

  public:
    Factors(const M& a, const IlufabOptions& options) {
        if (a.N() != a.M()) DUNE_THROW(Dune::ISTLError, "ilufab: the matrix is not square");
        if (a.N() > INT32_MAX || a.nonzeroes() > INT32_MAX)
            DUNE_THROW(Dune::ISTLError, "ilufab: the matrix is too large for 32-bit indices");
        for (const auto& row : a) {
            for (auto block = row.begin(); block != row.end(); ++block)
                columns_.push_back(static_cast<std::int32_t>(block.index()));
            starts_.push_back(static_cast<std::int32_t>(columns_.size()));
        }
        IlufabSolver* solver;
        const auto rows = static_cast<std::int32_t>(a.N());
        check(ilufab_analyse(&options, rows, side, starts_.data(), columns_.data(), &solver));
        solver_.reset(solver);
        values_.resize(columns_.size() * side * side);
        update(a);
    }

    void update(const M& a) {
        if (!hasPattern(a)) DUNE_THROW(Dune::ISTLError, "ilufab: the pattern has changed");
        auto value = values_.begin();
        for (const auto& row : a)
            for (const auto& block : row)
                for (int i = 0; i < side; ++i)
                    for (int j = 0; j < side; ++j) *value++ = Dune::Impl::asMatrix(block)[i][j];
        check(ilufab_factorise(solver(), values_.data()));
    }

    IlufabSolver* solver() const { return solver_.get(); }

    // The values of a BlockVector, which lie side by side.
    template <class X>
    auto* data(X& vector) const {
        static_assert(sizeof(vector[0]) == side * sizeof(double), "the vector's blocks do not suit the matrix");
        if (vector.N() != starts_.size() - 1)
            DUNE_THROW(Dune::ISTLError, "ilufab: the vector's length does not suit the matrix");
        return &Dune::Impl::asVector(vector[0])[0];
    }

  private:
    bool hasPattern(const M& a) const {
        if (a.N() != starts_.size() - 1) return false;
        for (auto row = a.begin(); row != a.end(); ++row) {
            std::size_t at = starts_[row.index()];
            if (at + row->size() != std::size_t(starts_[row.index() + 1])) return false;
            for (auto block = row->begin(); block != row->end(); ++block)
                if (block.index() != std::size_t(columns_[at++])) return false;
        }
        return true;
    }

    std::vector<std::int32_t> starts_{0}, columns_;
    std::vector<double> values_;
    std::unique_ptr<IlufabSolver, decltype(&ilufab_free)> solver_{nullptr, &ilufab_free};
};

}  // namespace Detail

// Block ILU0 or DILU on any back end, in the place of Dune::SeqILU.
template <class M, class X>
class Preconditioner : public Dune::Preconditioner<X, X> {
  public:
    // Analyses and factorises. A singular pivot throws Dune::MatrixBlockError.
    Preconditioner(const M& a, const IlufabOptions& options) : factors_(a, options) {}

    // Factorises new values on the same pattern.
    void update(const M& a) { factors_.update(a); }

    void pre(X&, X&) override {}
    void apply(X& v, const X& d) override {
        Detail::check(ilufab_apply(factors_.solver(), factors_.data(d), factors_.data(v)));
    }
    void post(X&) override {}
    Dune::SolverCategory::Category category() const override { return Dune::SolverCategory::sequential; }

  private:
    Detail::Factors<M> factors_;
};

// The whole preconditioned BiCGStab on any back end, in the place of Dune::BiCGSTABSolver.
template <class M, class X>
class Solver : public Dune::InverseOperator<X, X> {
  public:
    // Analyses and factorises. A singular pivot throws Dune::MatrixBlockError.
    Solver(const M& a, const IlufabOptions& options)
        : factors_(a, options), tol_(options.tol), maxIter_(options.max_iter) {}

    // Factorises new values on the same pattern.
    void update(const M& a) { factors_.update(a); }

    // The wells of later solves, each of which reads their arrays anew.
    void setWells(const IlufabWells& wells) { wells_ = wells; }

    // A further linear term of the operator: term(x, y) adds T x to y. The host then drives the loop.
    void setTerm(std::function<void(const X&, X&)> term) { term_ = std::move(term); }

    // Starts from the x given, and leaves b as it is.
    void apply(X& x, X& b, Dune::InverseOperatorResult& result) override { apply(x, b, tol_, result); }

    void apply(X& x, X& b, double reduction, Dune::InverseOperatorResult& result) override {
        result.clear();
        Detail::check(ilufab_set_goal(factors_.solver(), reduction, maxIter_));
        const auto length = term_ ? x.N() : 0;
        TermCall call{*this, X(length), X(length), nullptr};
        const IlufabExtras extras{wells_, term_ ? &TermCall::run : nullptr, nullptr, &call};
        IlufabResult ours;
        const auto status = ilufab_solve(factors_.solver(), factors_.data(b), factors_.data(x), &extras, &ours);
        if (call.failure) std::rethrow_exception(call.failure);
        Detail::check(status);
        result.iterations = ours.iterations;
        result.reduction = ours.reduction;
        result.converged = ours.converged;
        result.conv_rate = ours.conv_rate;
        result.elapsed = ours.elapsed;
    }

    Dune::SolverCategory::Category category() const override { return Dune::SolverCategory::sequential; }

  private:
    // Carries the term's vectors, and its exception, across the C interface.
    struct TermCall {
        Solver& solver;
        X x, y;
        std::exception_ptr failure;

        static int run(void* context, const double* x, double* y) noexcept {
            auto& call = *static_cast<TermCall*>(context);
            try {
                std::copy_n(x, call.x.dim(), call.solver.factors_.data(call.x));
                call.y = 0;
                call.solver.term_(call.x, call.y);
                std::copy_n(call.solver.factors_.data(call.y), call.x.dim(), y);
                return 0;
            } catch (...) {
                call.failure = std::current_exception();
                return 1;
            }
        }
    };

    Detail::Factors<M> factors_;
    double tol_;
    std::int32_t maxIter_;
    IlufabWells wells_{};
    std::function<void(const X&, X&)> term_;
};

}  // namespace Ilufab

#endif
