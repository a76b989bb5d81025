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
#include <string>
#include <utility>
#include <vector>

namespace Ilufab {
namespace Detail {

inline void check(IlufabStatus status) {
    if (status == ILUFAB_STATUS_PRECONDITIONER_FAILED)
        DUNE_THROW(Dune::MatrixBlockError, "ilufab: " << ilufab_message());
    if (status != ILUFAB_STATUS_SUCCESS) DUNE_THROW(Dune::ISTLError, "ilufab: " << ilufab_message());
}

}  // namespace Detail

// Options by name, as in Settings().set("method", "gmres").set("restart", "50").
class Settings {
  public:
    explicit Settings(const IlufabOptions& options = ilufab_default_options()) {
        IlufabSettings* settings;
        Detail::check(ilufab_settings_new(&options, &settings));
        settings_.reset(settings);
    }

    // Takes the command's names. An unknown key or value throws Dune::ISTLError with the known ones.
    Settings& set(const std::string& key, const std::string& value) & {
        Detail::check(ilufab_settings_set(settings_.get(), key.c_str(), value.c_str()));
        return *this;
    }
    Settings set(const std::string& key, const std::string& value) && { return std::move(set(key, value)); }

    const IlufabSettings* get() const { return settings_.get(); }

  private:
    std::unique_ptr<IlufabSettings, decltype(&ilufab_settings_free)> settings_{nullptr, &ilufab_settings_free};
};

namespace Detail {

// A matrix in the arrays of the C interface.
template <class M>
struct Arrays {
    using Block = std::decay_t<decltype(Dune::Impl::asMatrix(std::declval<typename M::block_type&>()))>;
    static constexpr int side = Block::rows;
    static_assert(side == Block::cols, "the blocks must be square");

    explicit Arrays(const M& a) {
        if (a.N() != a.M()) DUNE_THROW(Dune::ISTLError, "ilufab: the matrix is not square");
        if (a.N() > INT32_MAX || a.nonzeroes() > INT32_MAX)
            DUNE_THROW(Dune::ISTLError, "ilufab: the matrix is too large for 32-bit indices");
        for (const auto& row : a) {
            for (auto block = row.begin(); block != row.end(); ++block)
                columns.push_back(static_cast<std::int32_t>(block.index()));
            starts.push_back(static_cast<std::int32_t>(columns.size()));
        }
    }

    // Copies the values of a matrix with this pattern.
    const double* take(const M& a) {
        if (!hasPattern(a)) DUNE_THROW(Dune::ISTLError, "ilufab: the pattern has changed");
        values.resize(columns.size() * side * side);
        auto value = values.begin();
        for (const auto& row : a)
            for (const auto& block : row)
                for (int i = 0; i < side; ++i)
                    for (int j = 0; j < side; ++j) *value++ = Dune::Impl::asMatrix(block)[i][j];
        return values.data();
    }

    bool hasPattern(const M& a) const {
        if (a.N() != rows()) return false;
        for (auto row = a.begin(); row != a.end(); ++row) {
            std::size_t at = starts[row.index()];
            if (at + row->size() != std::size_t(starts[row.index() + 1])) return false;
            for (auto block = row->begin(); block != row->end(); ++block)
                if (block.index() != std::size_t(columns[at++])) return false;
        }
        return true;
    }

    std::size_t rows() const { return starts.size() - 1; }

    std::vector<std::int32_t> starts{0}, columns;
    std::vector<double> values;
};

// A solver of the C interface, with the copy of the values that it borrows.
template <class M>
class Handle {
    static constexpr int side = Arrays<M>::side;

  public:
    // `p`, unless it is null, is the matrix that the preconditioner is built from.
    Handle(const M& a, const M* p, const Settings& settings) : a_(a) {
        if (p) p_ = std::make_unique<Arrays<M>>(*p);
        if (p_ && p_->rows() != a_.rows()) DUNE_THROW(Dune::ISTLError, "ilufab: the two matrices differ in size");
        IlufabSolver* solver;
        check(ilufab_analyse_with(settings.get(), static_cast<std::int32_t>(a_.rows()), side, a_.starts.data(),
                                  a_.columns.data(), p_ ? p_->starts.data() : nullptr,
                                  p_ ? p_->columns.data() : nullptr, &solver));
        solver_.reset(solver);
        p ? update(a, *p) : update(a);
    }

    // One rank's part, which `analyse(arrays)` makes the solver of.
    template <class Analyse>
    Handle(const M& a, Analyse analyse) : a_(a) {
        solver_.reset(analyse(a_));
        update(a);
    }

    void update(const M& a) { check(ilufab_factorise(solver(), a_.take(a))); }

    void update(const M& a, const M& p) {
        if (!p_) p_ = std::make_unique<Arrays<M>>(a_);
        const double* precond = p_->take(p);
        check(ilufab_factorise_with(solver(), a_.take(a), precond));
    }

    void updateOperator(const M& a) { check(ilufab_update_operator(solver(), a_.take(a))); }

    IlufabSolver* solver() const { return solver_.get(); }

    // The values of a BlockVector, which lie side by side.
    template <class X>
    auto* data(X& vector) const {
        static_assert(sizeof(vector[0]) == side * sizeof(double), "the vector's blocks do not suit the matrix");
        if (vector.N() != a_.rows())
            DUNE_THROW(Dune::ISTLError, "ilufab: the vector's length does not suit the matrix");
        return vector.N() ? &Dune::Impl::asVector(vector[0])[0] : nullptr;
    }

  private:
    Arrays<M> a_;
    std::unique_ptr<Arrays<M>> p_;
    std::unique_ptr<IlufabSolver, decltype(&ilufab_free)> solver_{nullptr, &ilufab_free};
};

}  // namespace Detail

// Block ILU0, or another preconditioner, on any back end, in the place of Dune::SeqILU.
template <class M, class X>
class Preconditioner : public Dune::Preconditioner<X, X> {
  public:
    // Analyses and factorises. A singular pivot throws Dune::MatrixBlockError.
    Preconditioner(const M& a, const Settings& settings) : handle_(a, nullptr, settings) {}
    Preconditioner(const M& a, const IlufabOptions& options) : Preconditioner(a, Settings(options)) {}

    // Factorises new values on the same pattern.
    void update(const M& a) { handle_.update(a); }

    void pre(X&, X&) override {}
    void apply(X& v, const X& d) override {
        Detail::check(ilufab_apply(handle_.solver(), handle_.data(d), handle_.data(v)));
    }
    void post(X&) override {}
    Dune::SolverCategory::Category category() const override { return Dune::SolverCategory::sequential; }

  private:
    Detail::Handle<M> handle_;
};

// The whole preconditioned solve on any back end, in the place of Dune::BiCGSTABSolver or
// Dune::RestartedGMResSolver.
template <class M, class X>
class Solver : public Dune::InverseOperator<X, X> {
  public:
    // Analyses and factorises. A singular pivot throws Dune::MatrixBlockError.
    Solver(const M& a, const Settings& settings) : Solver(a, nullptr, settings) {}
    Solver(const M& a, const IlufabOptions& options) : Solver(a, Settings(options)) {}

    // With the preconditioner built from `p`, whose pattern may differ.
    Solver(const M& a, const M& p, const Settings& settings) : Solver(a, &p, settings) {}

    // Factorises new values on the same patterns.
    void update(const M& a) { handle_.update(a); }
    void update(const M& a, const M& p) { handle_.update(a, p); }

    // Takes new values of the operator, and keeps the factors.
    void updateOperator(const M& a) { handle_.updateOperator(a); }

    // The wells of later solves, each of which reads their arrays anew.
    void setWells(const IlufabWells& wells) { wells_ = wells; }

    // A further linear term of the operator: term(x, y) adds T x to y.
    // Except on "cpu", the host then drives the loop.
    void setTerm(std::function<void(const X&, X&)> term) { term_ = std::move(term); }

    // Starts from the x given, and leaves b as it is.
    void apply(X& x, X& b, Dune::InverseOperatorResult& result) override { apply(x, b, tol_, result); }

    void apply(X& x, X& b, double reduction, Dune::InverseOperatorResult& result) override {
        result.clear();
        Detail::check(ilufab_set_goal(handle_.solver(), reduction, maxIter_));
        const auto length = term_ ? x.N() : 0;
        TermCall call{*this, X(length), X(length), nullptr};
        const IlufabExtras extras{wells_, term_ ? &TermCall::run : nullptr, nullptr, &call};
        IlufabResult ours;
        const auto status = ilufab_solve(handle_.solver(), handle_.data(b), handle_.data(x), &extras, &ours);
        if (call.failure) std::rethrow_exception(call.failure);
        Detail::check(status);
        result.iterations = ours.iterations;
        result.reduction = ours.reduction;
        result.converged = ours.converged;
        result.conv_rate = ours.conv_rate;
        result.elapsed = ours.elapsed;
    }

    Dune::SolverCategory::Category category() const override { return Dune::SolverCategory::sequential; }

  protected:
    template <class Analyse>
    Solver(std::in_place_t, const M& a, Analyse analyse) : handle_(a, analyse) {
        Detail::check(ilufab_get_goal(handle_.solver(), &tol_, &maxIter_));
    }

  private:
    Solver(const M& a, const M* p, const Settings& settings) : handle_(a, p, settings) {
        Detail::check(ilufab_get_goal(handle_.solver(), &tol_, &maxIter_));
    }

    // Carries the term's vectors, and its exception, across the C interface.
    struct TermCall {
        Solver& solver;
        X x, y;
        std::exception_ptr failure;

        static int run(void* context, const double* x, double* y) noexcept {
            auto& call = *static_cast<TermCall*>(context);
            try {
                std::copy_n(x, call.x.dim(), call.solver.handle_.data(call.x));
                call.y = 0;
                call.solver.term_(call.x, call.y);
                std::copy_n(call.solver.handle_.data(call.y), call.x.dim(), y);
                return 0;
            } catch (...) {
                call.failure = std::current_exception();
                return 1;
            }
        }
    };

    Detail::Handle<M> handle_;
    double tol_;
    std::int32_t maxIter_;
    IlufabWells wells_{};
    std::function<void(const X&, X&)> term_;
};

}  // namespace Ilufab

#endif
