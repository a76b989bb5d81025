// Flow's well operator, whose matrices are out of reach, as a term on the perforated cells and as
// equations of the pressure system.
#pragma once

#include <ilufab.h>

#include <dune/istl/bcrsmatrix.hh>
#include <exception>
#include <opm/simulators/linalg/WellOperators.hpp>
#include <vector>

#include "account.hh"

namespace FlowIlufab {

template <class Vector>
class Wells {
    static constexpr int side = Vector::block_type::dimension;

  public:
    using Operator = Opm::LinearOperatorExtra<Vector, Vector>;

    // Flow tells of its wells' cells, over the whole schedule, only as the pattern of a pressure
    // matrix that has a row for each well after those of the cells.
    Wells(const std::unique_ptr<Operator>& flows, std::size_t rows) : flows_(flows), x_(rows), y_(rows) {
        const std::size_t all = rows + flows->getNumberOfExtraEquations();
        // That is room for one entry in each row, and for as many again as 8 perforations of each cell.
        equations_.setBuildMode(Equations::implicit);
        equations_.setImplicitBuildModeParameters(1, 16);
        equations_.setSize(all, all);
        flows->addWellPressureEquationsStruct(equations_);
        equations_.compress();
        for (std::size_t cell = 0; cell < rows; ++cell)
            if (equations_[cell].size()) cells_.push_back(static_cast<std::int32_t>(cell));
        x_ = 0;
    }

    const std::vector<std::int32_t>& cells() const { return cells_; }

    // Whether the operator still keeps to those cells. A deck's actions may perforate others.
    bool keepToCells() {
        x_ = 1;
        y_ = 0;
        flows_->apply(x_, y_);
        x_ = 0;
        for (const auto cell : cells_) y_[cell] = 0;
        return y_.two_norm2() == 0;
    }

    // The wells' rows and columns of the pressure matrix, as `cprw` adds them. They are valid until
    // the next call.
    IlufabWells pressureEquations(const Vector& weights) {
        equations_ = 0;
        flows_->addWellPressureEquations(equations_, weights, false);
        starts_ = {0};
        perforated_.clear();
        for (auto* values : {&rows_, &columns_, &inverses_}) values->clear();
        for (std::size_t well = x_.N(); well < equations_.N(); ++well) {
            const double inverse = 1 / equations_[well][well][0][0];
            if (!std::isfinite(inverse)) continue;
            for (auto entry = equations_[well].begin(); entry.index() < x_.N(); ++entry) {
                const double inRow = (*entry)[0][0], inColumn = equations_[entry.index()][well][0][0];
                if (inRow == 0 && inColumn == 0) continue;
                perforated_.push_back(static_cast<std::int32_t>(entry.index()));
                rows_.push_back(inRow);
                columns_.push_back(inColumn);
            }
            starts_.push_back(static_cast<std::int32_t>(perforated_.size()));
            inverses_.push_back(inverse);
        }
        const auto count = static_cast<std::int32_t>(inverses_.size());
        return {count, 1, starts_.data(), perforated_.data(), rows_.data(), columns_.data(), inverses_.data()};
    }

    // As IlufabExtras::term.
    static int term(void* context, const double* x, double* y) noexcept {
        auto& wells = *static_cast<Wells*>(context);
        try {
            wells.apply(x, y);
            return 0;
        } catch (...) {
            wells.failure_ = std::current_exception();
            return 1;
        }
    }

    // Throws what the operator threw.
    void rethrow() {
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

  private:
    using Equations = typename Operator::PressureMatrix;

    void apply(const double* x, double* y) {
        const Timed timed(account.wells);
        for (const auto cell : cells_) {
            for (int i = 0; i < side; ++i) x_[cell][i] = *x++;
            y_[cell] = 0;
        }
        flows_->apply(x_, y_);
        for (const auto cell : cells_) y = std::copy_n(&y_[cell][0], side, y);
    }

    // Flow puts a new operator here whenever it asks for a new solver.
    const std::unique_ptr<Operator>& flows_;
    Equations equations_;
    std::vector<std::int32_t> cells_;
    std::vector<std::int32_t> starts_, perforated_;
    std::vector<double> rows_, columns_, inverses_;
    Vector x_, y_;
    std::exception_ptr failure_;
};

}  // namespace FlowIlufab
