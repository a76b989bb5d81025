// What every peer driver shares: reading the system, timing, and printing the result.
//
// A driver is run as `DRIVER A.mtx[.gz] b.mtx[.gz] [SECONDS [TOLERANCE]]` and prints one JSON
// object with the keys of `ilufab bench --json`. It samples each step for about SECONDS and keeps
// the best time.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace peer {

constexpr int B = 3;  // the block size of the benchmark systems
constexpr int MAX_ITERATIONS = 1000;

[[noreturn]] inline void fail(const std::string& message) {
    std::fprintf(stderr, "%s\n", message.c_str());
    std::exit(2);
}

// The lines of a general, real MatrixMarket file, plain or gzipped, without its comments.
class Lines {
  public:
    explicit Lines(const char* path) : path_(path), file_(gzopen(path, "rb"), gzclose) {
        if (!file_) fail(path_ + ": cannot open");
        gzbuffer(file_.get(), 1 << 20);
        read();
        if (!std::strstr(line_, "real general")) fail(path_ + ": not a real, general matrix");
    }

    template <class... Numbers>
    void next(Numbers&... numbers) {
        do read();
        while (line_[0] == '%');
        const char* at = line_;
        const char* end = line_ + std::strlen(line_);
        (parse(at, end, numbers), ...);
    }

  private:
    void read() {
        if (!gzgets(file_.get(), line_, sizeof line_)) fail(path_ + ": ends early");
    }

    template <class Number>
    void parse(const char*& at, const char* end, Number& number) {
        while (*at == ' ') ++at;
        auto [rest, error] = std::from_chars(at, end, number);
        if (error != std::errc()) fail(path_ + ": cannot read the line " + line_);
        at = rest;
    }

    std::string path_;
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
    char line_[1024];
};

// A x = b in block CSR: sorted columns, row-major blocks.
struct System {
    int rows = 0;
    std::vector<int> starts, columns;
    std::vector<double> values, b;

    System(const char* matrix_path, const char* rhs_path) {
        read_matrix(matrix_path);
        Lines lines(rhs_path);
        long length, width;
        lines.next(length, width);
        if (length != long(rows) * B || width != 1) fail("b does not fit A");
        b.resize(length);
        for (double& value : b) lines.next(value);
    }

    // |b - A x| / |b|, computed here so that no peer is taken at its word.
    double reduction(const double* x) const {
        double residual = 0, norm = 0;
        for (int row = 0; row < rows; ++row)
            for (int i = 0; i < B; ++i) {
                double r = b[row * B + i];
                norm += r * r;
                for (size_t k = starts[row]; k < size_t(starts[row + 1]); ++k)
                    for (int j = 0; j < B; ++j)
                        r -= values[(k * B + i) * B + j] * x[columns[k] * B + j];
                residual += r * r;
            }
        return std::sqrt(residual / norm);
    }

  private:
    struct Block {
        int column;
        double values[B * B];
    };

    void read_matrix(const char* path) {
        Lines lines(path);
        long height, width, entries;
        lines.next(height, width, entries);
        if (height != width || height % B) fail("A is not square with 3x3 blocks");
        rows = height / B;
        std::vector<std::vector<Block>> blocks(rows);
        for (long i, j; entries--;) {
            double value;
            lines.next(i, j, value);
            if (--i < 0 || --j < 0 || i >= height || j >= width) fail("an entry lies outside A");
            auto& row = blocks[i / B];
            auto block = std::partition_point(row.begin(), row.end(),
                                              [&](const Block& b) { return b.column < j / B; });
            if (block == row.end() || block->column != j / B)
                block = row.insert(block, Block{int(j / B), {}});
            block->values[i % B * B + j % B] += value;
        }
        starts.push_back(0);
        for (const auto& row : blocks) {
            for (const Block& block : row) {
                columns.push_back(block.column);
                values.insert(values.end(), block.values, block.values + B * B);
            }
            starts.push_back(columns.size());
        }
    }
};

struct Run {
    System system;
    double seconds_per_step, tolerance;

    static Run from_arguments(int argc, char** argv) {
        if (argc < 3) fail(std::string("usage: ") + argv[0] + " A b [SECONDS [TOLERANCE]]");
        return {System(argv[1], argv[2]), argc > 3 ? std::atof(argv[3]) : 1.0,
                argc > 4 ? std::atof(argv[4]) : 1e-6};
    }

    // The shortest time that `step` takes.
    template <class Step>
    double best(Step step) const {
        double shortest = INFINITY, spent = 0;
        do {
            auto start = std::chrono::steady_clock::now();
            step();
            std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
            shortest = std::min(shortest, took.count());
            spent += took.count();
        } while (spent < seconds_per_step);
        return shortest;
    }
};

struct Result {
    double analyse, factor, apply, product, solve;  // seconds
    double iterations, true_reduction;

    // `more` holds further members of the object, each after a comma.
    void print(const char* backend, const std::string& more = "") const {
        std::printf(
            "{\"backend\": \"%s\", \"iterations\": %g, \"true_reduction\": %g, \"seconds\": "
            "{\"analyse\": %g, \"factor\": %g, \"apply\": %g, \"product\": %g, \"iteration\": %g, "
            "\"solve\": %g, \"solution\": %g}%s}\n",
            backend, iterations, true_reduction, analyse, factor, apply, product,
            solve / iterations, solve, factor + solve, more.c_str());
    }
};

}  // namespace peer
