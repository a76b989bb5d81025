// What the CPR drivers share: the weights and the pressure matrix, by ilufab's own rules.
//
// Such a driver takes the pressure's index after the arguments of system.hpp, and then the names of
// the settings to try, or none for all. It prints one JSON object for each.
#pragma once

#include <array>

#include "system.hpp"

namespace peer {

constexpr int CPR_ITERATIONS = 40;  // a setting that needs more is of no interest

using Column = std::array<double, B>;

struct Pressure {
    const System& system;
    int index;
    std::vector<std::string> wanted;
    std::vector<Column> weights, columns;
    std::vector<double> values;  // of the pressure matrix, on the system's pattern

    Pressure(const System& system, int argc, char** argv)
        : system(system), weights(system.rows), columns(system.columns.size()),
          values(system.columns.size()), sums_(system.rows) {
        if (argc < 6) fail(std::string("usage: ") + argv[0] + " A b SECONDS TOLERANCE INDEX [NAME...]");
        index = std::atoi(argv[5]);
        if (index < 0 || index >= B) fail("the pressure's index is outside a block");
        wanted.assign(argv + 6, argv + argc);
        update();
    }

    bool wants(const std::string& name) const {
        return wanted.empty() || std::count(wanted.begin(), wanted.end(), name);
    }

    // One pass over the matrix's values, and one over the pressure's columns.
    void update() {
        const int first = (index + 1) % B, second = (index + 2) % B;
        std::fill(sums_.begin(), sums_.end(), std::array<Column, 2>{});
        for (size_t k = 0; k < columns.size(); ++k) {
            auto& sum = sums_[system.columns[k]];
            for (int i = 0; i < B; ++i) {
                const double* line = &system.values[(k * B + i) * B];
                columns[k][i] = line[index];
                sum[0][i] += line[first];
                sum[1][i] += line[second];
            }
        }
        for (int row = 0; row < system.rows; ++row) {
            // The weights are at right angles to the other two columns of the sum.
            const auto& [u, v] = sums_[row];
            Column w{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
            size_t k = system.starts[row];
            while (system.columns[k] != row) ++k;
            const double largest = std::max({std::abs(w[0]), std::abs(w[1]), std::abs(w[2])});
            const double scale = std::copysign(1 / largest, dot(w, columns[k].data()));
            for (int i = 0; i < B; ++i) weights[row][i] = w[i] * scale;
            for (k = system.starts[row]; k < size_t(system.starts[row + 1]); ++k)
                values[k] = dot(weights[row], columns[k].data());
        }
    }

    static double dot(const Column& a, const double* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

    // b = W r
    void restrict_to(double* b, const double* r) const {
        for (int row = 0; row < system.rows; ++row) b[row] = dot(weights[row], r + row * B);
    }

    // rest = r - A E pressure, which reads a third of the matrix.
    void subtract(double* rest, const double* r, const double* pressure) const {
        for (int row = 0; row < system.rows; ++row) {
            Column sum{r[row * B], r[row * B + 1], r[row * B + 2]};
            for (size_t k = system.starts[row]; k < size_t(system.starts[row + 1]); ++k)
                for (int i = 0; i < B; ++i) sum[i] -= columns[k][i] * pressure[system.columns[k]];
            std::copy(sum.begin(), sum.end(), rest + row * B);
        }
    }

    // x += E pressure
    void add_to(double* x, const double* pressure) const {
        for (int row = 0; row < system.rows; ++row) x[row * B + index] += pressure[row];
    }

  private:
    std::vector<std::array<Column, 2>> sums_;
};

}  // namespace peer
