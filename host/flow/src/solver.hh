// The solver that Flow calls: an update for each Newton step, and then an apply.
#pragma once

#include <ilufab/dune-mpi.hh>
#include <opm/common/OpmLog/OpmLog.hpp>
#include <opm/simulators/linalg/PreconditionerWithUpdate.hpp>
#include <optional>

#include "account.hh"
#include "choices.hh"
#include "wells.hh"

namespace FlowIlufab {

using Communication = Dune::OwnerOverlapCopyCommunication<int, int>;

template <class Matrix, class Vector>
class Solver : public Dune::InverseOperator<Vector, Vector> {
    static constexpr int side = Vector::block_type::dimension;
    static_assert(sizeof(typename Matrix::block_type) == side * side * sizeof(double));

  public:
    // What Flow lends. All of it outlives the solver.
    struct Flow {
        const Matrix& matrix;
        // Null if the wells are in the matrix.
        const std::unique_ptr<typename Wells<Vector>::Operator>& wells;
        const Communication& communication;
        std::function<Vector()> trueImpesWeights;
    };

    // Flow's way to ask for an update.
    struct Updater : Dune::PreconditionerWithUpdate<Vector, Vector> {
        Solver& solver;
        explicit Updater(Solver& solver) : solver(solver) {}
        void update() override { solver.update(); }
        void pre(Vector&, Vector&) override {}
        void apply(Vector&, const Vector&) override { throw Refusal("Flow wants the preconditioner alone"); }
        void post(Vector&) override {}
        Dune::SolverCategory::Category category() const override { return solver.category(); }
    } updater{*this};

    Solver(const Flow& flow, const Choices& choices) : flow_(flow), choices_(choices) {
        account.isVerbose = choices.isVerbose;
        const auto& ranks = flow.communication.communicator();
        if (ranks.rank() == 0)
            account.title = choices.describe() + (isShared() ? ", rank 0 of " + std::to_string(ranks.size()) : "");
    }

    // A matrix that has no factors makes Flow cut the time step.
    void update() {
        if (anywhere(!solver_ || !arrays_->hasPattern(flow_.matrix))) analyse();
        if (flow_.wells) {
            const Timed timed(account.pressure);
            if (anywhere(!wells_ || !wells_->keepToCells())) findWells();
            if (choices_.isCpr()) givePressureWells();
        }
        const Timed timed(account.factorise);
        if (ilufab_factorise(solver_.get(), values())) fail<Dune::MatrixBlockError>();
    }

    void apply(Vector& x, Vector& b, Dune::InverseOperatorResult& result) override {
        const Timed timed(account.solve);
        const IlufabExtras extras{{}, wells_ ? &Wells<Vector>::term : nullptr, nullptr, wells_ ? &*wells_ : nullptr};
        IlufabResult ours;
        const auto status = ilufab_solve(solver_.get(), data(b), data(x), &extras, &ours);
        if (wells_) wells_->rethrow();
        if (status) fail<Dune::ISTLError>();
        if (!ours.converged) noteFailure();
        account.add(ours);
        result.iterations = ours.iterations;
        result.reduction = ours.reduction;
        result.converged = ours.converged;
        result.conv_rate = ours.conv_rate;
        result.elapsed = ours.elapsed;
    }

    void apply(Vector&, Vector&, double, Dune::InverseOperatorResult&) override {
        throw Refusal("Flow gives a tolerance of its own for one solve");
    }

    Dune::SolverCategory::Category category() const override {
        return isShared() ? Dune::SolverCategory::overlapping : Dune::SolverCategory::sequential;
    }

  private:
    bool isShared() const { return flow_.communication.communicator().size() > 1; }

    bool anywhere(bool holds) const { return flow_.communication.communicator().max(int(holds)); }

    static double* data(Vector& vector) { return vector.N() ? &vector[0][0] : nullptr; }

    void analyse() try {
        const Timed timed(account.analyse);
        solver_.reset();
        wells_.reset();
        const auto& arrays = arrays_.emplace(flow_.matrix);
        const auto settings = choices_.settings();
        IlufabSolver* solver;
        if (isShared())
            solver = Ilufab::Detail::analysePart(settings, arrays.starts, arrays.columns, side, flow_.communication);
        else if (ilufab_analyse_with(settings.get(), static_cast<std::int32_t>(arrays.rows()), side, arrays.starts.data(),
                                     arrays.columns.data(), nullptr, nullptr, &solver))
            throw Refusal(ilufab_message());
        solver_.reset(solver);
    } catch (const Dune::Exception& error) {
        throw Refusal(error.what());
    }

    void findWells() {
        const auto& cells = wells_.emplace(flow_.wells, arrays_->rows()).cells();
        if (ilufab_set_term_cells(solver_.get(), static_cast<std::int32_t>(cells.size()), cells.data()))
            throw Refusal(ilufab_message());
        if (anywhere(!wells_->keepToCells())) throw Refusal("Flow's wells reach cells that its schedule does not name");
    }

    // Flow makes its wells' equations with weights, so the whole pressure system takes those.
    void givePressureWells() {
        auto weights = flow_.trueImpesWeights();
        const auto wells = wells_->pressureEquations(weights);
        if (anywhere(ilufab_set_pressure_weights(solver_.get(), data(weights)) ||
                     ilufab_set_pressure_wells(solver_.get(), &wells)))
            fail<Dune::MatrixBlockError>();
    }

    // Flow's own blocks if they lie side by side, as it builds them, and else a copy.
    const double* values() {
        const typename Matrix::block_type* first = nullptr;
        for (auto row = flow_.matrix.begin(); row != flow_.matrix.end(); ++row) {
            if (!row->size()) continue;
            if (!first) first = &*row->begin();
            if (&*row->begin() != first + arrays_->starts[row.index()]) return arrays_->take(flow_.matrix);
        }
        return first ? &(*first)[0][0] : nullptr;
    }

    static std::string noteFailure() {
        const auto message = std::string("ilufab: ") + ilufab_message();
        ++account.failures;
        if (!account.title.empty()) Opm::OpmLog::info(message);
        return message;
    }

    template <class Error>
    [[noreturn]] static void fail() {
        const auto message = noteFailure();
        DUNE_THROW(Error, message);
    }

    Flow flow_;
    Choices choices_;
    std::optional<Ilufab::Detail::Arrays<Matrix>> arrays_;
    std::optional<Wells<Vector>> wells_;
    std::unique_ptr<IlufabSolver, decltype(&ilufab_free)> solver_{nullptr, &ilufab_free};
};

}  // namespace FlowIlufab
