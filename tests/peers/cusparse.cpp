// cuSPARSE's block ILU0 (`bsrilu02`, and `bsrsv2` with levels) in a BiCGStab over cuBLAS. The
// product is that of CSR, which beats `bsrmv`. The steps find their data on the device.
// `from_host` is a whole Newton step, from values and `b` in host memory to `x` there.
//
//     nvcc -O2 -std=c++17 cusparse.cpp -lcusparse -lcublas -lz -o cusparse
#define DISABLE_CUSPARSE_DEPRECATED  // the block routines have no successor

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusparse.h>

#include "system.hpp"

using peer::B;

#define CHECK(call) \
    if (int status = (call)) peer::fail(#call ": status " + std::to_string(status))

constexpr auto PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr auto LEVELS = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
constexpr double ZERO = 0, ONE = 1;
constexpr int BATCH = 10;  // short steps are timed in batches, to leave out the final wait

// Device memory lasts until the process ends.
template <class T>
static T* allocate(size_t count) {
    T* array;
    CHECK(cudaMalloc(&array, count * sizeof(T)));
    return array;
}

template <class T>
static T* upload(const std::vector<T>& host) {
    T* array = allocate<T>(host.size());
    CHECK(cudaMemcpy(array, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return array;
}

static void copy(const double* from, double* to, size_t count) {
    CHECK(cudaMemcpyAsync(to, from, count * sizeof(double), cudaMemcpyDefault));
}

// The seconds of one `step`, queued `times` times and awaited.
template <class Step>
static double seconds(const peer::Run& run, int times, Step step) {
    return run.best([&] {
        for (int i = 0; i < times; ++i) step();
        CHECK(cudaDeviceSynchronize());
    }) / times;
}

struct Vector {
    explicit Vector(size_t length) : values(allocate<double>(length)) {
        CHECK(cusparseCreateDnVec(&handle, length, values, CUDA_R_64F));
    }
    double* values;
    cusparseDnVecDescr_t handle;
};

class Product {
  public:
    Product(cusparseHandle_t sparse, const peer::System& system, cusparseDirection_t direction)
        : sparse_(sparse) {
        const bool by_rows = direction == CUSPARSE_DIRECTION_ROW;
        std::vector<int> starts{0}, columns, sources;
        std::vector<double> values;
        for (int row = 0; row < system.rows; ++row)
            for (int i = 0; i < B; ++i) {
                for (size_t k = system.starts[row]; k < size_t(system.starts[row + 1]); ++k)
                    for (int j = 0; j < B; ++j) {
                        columns.push_back(system.columns[k] * B + j);
                        values.push_back(system.values[(k * B + i) * B + j]);
                        sources.push_back(k * B * B + (by_rows ? i * B + j : j * B + i));
                    }
                starts.push_back(columns.size());
            }
        const size_t length = system.b.size();
        double* own = upload(values);
        CHECK(cusparseCreateSpVec(&values_, values.size(), values.size(), upload(sources), own,
                                  CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
        CHECK(cusparseCreateCsr(&matrix_, length, length, values.size(), upload(starts),
                                upload(columns), own, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
        Vector x(length), y(length);
        size_t bytes;
        CHECK(call(cusparseSpMV_bufferSize, x, y, &bytes));
        work_ = allocate<char>(bytes);
        CHECK(call(cusparseSpMV_preprocess, x, y, work_));
    }

    // Takes new values from blocks that are on the device, so that they cross the bus once.
    void update(const Vector& blocks) const {
        CHECK(cusparseGather(sparse_, blocks.handle, values_));
    }

    void operator()(const Vector& x, const Vector& y) const {
        CHECK(call(cusparseSpMV, x, y, work_));
    }

  private:
    template <class Routine, class Last>
    int call(Routine routine, const Vector& x, const Vector& y, Last last) const {
        return routine(sparse_, PLAIN, &ONE, matrix_, x.handle, &ZERO, y.handle, CUDA_R_64F,
                       CUSPARSE_SPMV_ALG_DEFAULT, last);
    }

    cusparseHandle_t sparse_;
    cusparseSpMatDescr_t matrix_;
    cusparseSpVecDescr_t values_;
    char* work_;
};

class Ilu {
  public:
    Ilu(cusparseHandle_t sparse, const peer::System& system, cusparseDirection_t direction)
        : sparse_(sparse), direction_(direction), rows_(system.rows),
          blocks_(system.columns.size()), starts_(upload(system.starts)),
          columns_(upload(system.columns)), given_(upload(stored(system, direction))),
          factors_(system.values.size()), between_(system.b.size()) {
        std::vector<int> zeros;
        for (int row = 0; row < system.rows; ++row)
            for (int k = system.starts[row]; k < system.starts[row + 1]; ++k)
                for (int i = 0; i < B && system.columns[k] == row; ++i)
                    if (int at = (k * B + i) * B + i; system.values[at] == 0) zeros.push_back(at);
        if (!zeros.empty())
            CHECK(cusparseCreateSpVec(&zeros_, system.values.size(), zeros.size(), upload(zeros),
                                      upload(std::vector<double>(zeros.size(), 1e-15)),
                                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
        restore();
        int bytes, most;
        CHECK(cusparseCreateMatDescr(&whole_));
        CHECK(cusparseCreateBsrilu02Info(&info_));
        CHECK(on_whole(cusparseDbsrilu02_bufferSize, &most));
        for (Side& side : sides_) {
            const bool lower = &side == sides_;
            CHECK(cusparseCreateMatDescr(&side.shape));
            CHECK(cusparseSetMatFillMode(
                side.shape, lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER));
            CHECK(cusparseSetMatDiagType(
                side.shape, lower ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT));
            CHECK(cusparseCreateBsrsv2Info(&side.info));
            CHECK(on_side(cusparseDbsrsv2_bufferSize, side, &bytes));
            most = std::max(most, bytes);
        }
        work_ = allocate<char>(most);
    }

    void analyse() {
        CHECK(on_whole(cusparseDbsrilu02_analysis, LEVELS, work_));
        for (Side& side : sides_) CHECK(on_side(cusparseDbsrsv2_analysis, side, LEVELS, work_));
    }

    // `bsrilu02` works in place, so it starts from a copy of the values.
    void restore() { copy(given_, factors_.values, size_t(blocks_) * B * B), mend(); }
    void factorise() { CHECK(on_whole(cusparseDbsrilu02, LEVELS, work_)); }

    void operator()(const Vector& r, const Vector& z) const {
        sweep(sides_[0], r, between_);
        sweep(sides_[1], between_, z);
    }

    const Vector& blocks() const { return factors_; }

    // `bsrilu02` does not pivot inside a block, so a zero on the diagonal must become tiny.
    void mend() {
        if (zeros_) CHECK(cusparseScatter(sparse_, zeros_, factors_.handle));
    }

    static std::vector<double> stored(const peer::System& system, cusparseDirection_t direction) {
        std::vector<double> values = system.values;
        for (size_t at = 0; at < values.size() && direction == CUSPARSE_DIRECTION_COLUMN; at += B * B)
            for (int i = 0; i < B; ++i)
                for (int j = 0; j < i; ++j) std::swap(values[at + i * B + j], values[at + j * B + i]);
        return values;
    }

  private:
    struct Side {
        cusparseMatDescr_t shape;
        bsrsv2Info_t info;
    };

    template <class Routine, class... Rest>
    int on_whole(Routine routine, Rest... rest) {
        return routine(sparse_, direction_, rows_, blocks_, whole_, factors_.values, starts_,
                       columns_, B, info_, rest...);
    }

    template <class Routine, class... Rest>
    int on_side(Routine routine, const Side& side, Rest... rest) {
        return routine(sparse_, direction_, PLAIN, rows_, blocks_, side.shape, factors_.values,
                       starts_, columns_, B, side.info, rest...);
    }

    void sweep(const Side& side, const Vector& from, const Vector& to) const {
        CHECK(cusparseDbsrsv2_solve(sparse_, direction_, PLAIN, rows_, blocks_, &ONE, side.shape,
                                    factors_.values, starts_, columns_, B, side.info, from.values,
                                    to.values, LEVELS, work_));
    }

    cusparseHandle_t sparse_;
    cusparseDirection_t direction_;
    int rows_, blocks_, *starts_, *columns_;
    double* given_;
    Vector factors_, between_;
    cusparseSpVecDescr_t zeros_ = nullptr;
    cusparseMatDescr_t whole_;
    bsrilu02Info_t info_;
    Side sides_[2];
    char* work_;
};

struct Bicgstab {
    explicit Bicgstab(const std::vector<double>& rhs)
        : n(rhs.size()), b(n), x(n), r(n), p(n), v(n), z(n), t(n) {
        CHECK(cublasCreate(&blas));
        copy(upload(rhs), b.values, n);
    }

    // Returns the iterations, of which each half step is tested.
    double solve(const Product& product, const Ilu& ilu, double tolerance) const {
        CHECK(cudaMemsetAsync(x.values, 0, n * sizeof(double)));
        copy(b.values, r.values, n);
        copy(b.values, p.values, n);
        double rho = dot(b, b);
        const double goal = tolerance * tolerance * rho;
        auto reaches = [&](double step, const Vector& image) {
            add(step, z, x);
            add(-step, image, r);
            return !(dot(r, r) > goal);
        };
        for (int done = 0; done < peer::MAX_ITERATIONS; ++done) {
            ilu(p, z);
            product(z, v);
            const double alpha = rho / dot(b, v);
            if (reaches(alpha, v)) return done + 0.5;
            ilu(r, z);
            product(z, t);
            const double omega = dot(t, r) / dot(t, t);
            if (reaches(omega, t)) return done + 1;
            const double next_rho = dot(b, r), beta = (next_rho / rho) * (alpha / omega);
            add(-omega, v, p);
            CHECK(cublasDscal(blas, n, &beta, p.values, 1));
            add(1, r, p);
            rho = next_rho;
        }
        return peer::MAX_ITERATIONS;
    }

    double dot(const Vector& left, const Vector& right) const {
        double sum;
        CHECK(cublasDdot(blas, n, left.values, 1, right.values, 1, &sum));
        return sum;
    }

    void add(double factor, const Vector& from, const Vector& to) const {
        CHECK(cublasDaxpy(blas, n, &factor, from.values, 1, to.values, 1));
    }

    int n;
    Vector b, x, r, p, v, z, t;
    cublasHandle_t blas;
};

int main(int argc, char** argv) {
    const auto run = peer::Run::from_arguments(argc, argv);
    const auto& system = run.system;
    cusparseHandle_t sparse;
    CHECK(cusparseCreate(&sparse));
    const Bicgstab solver(system.b);

    // Blocks can be stored by rows or by columns. Both are timed, a line for each.
    for (auto direction : {CUSPARSE_DIRECTION_ROW, CUSPARSE_DIRECTION_COLUMN}) {
        const Product product(sparse, system, direction);
        Ilu ilu(sparse, system, direction);
        peer::Result result{};
        result.analyse = seconds(run, 1, [&] { ilu.analyse(); });
        const double restoring = seconds(run, 1, [&] { ilu.restore(); });
        result.factor = seconds(run, 1, [&] { ilu.restore(), ilu.factorise(); }) - restoring;
        result.apply = seconds(run, BATCH, [&] { ilu(solver.b, solver.z); });
        result.product = seconds(run, BATCH, [&] { product(solver.b, solver.v); });
        auto solve = [&] { result.iterations = solver.solve(product, ilu, run.tolerance); };
        result.solve = seconds(run, 1, solve);

        std::vector<double> values = Ilu::stored(system, direction), b = system.b, x(solver.n);
        auto step = [&] {
            copy(values.data(), ilu.blocks().values, values.size());
            copy(b.data(), solver.b.values, b.size());
            product.update(ilu.blocks());
            ilu.mend();
            ilu.factorise();
            solve();
            copy(solver.x.values, x.data(), x.size());
        };
        const double pageable = seconds(run, 1, step);
        for (auto* array : {&values, &b, &x})
            CHECK(cudaHostRegister(array->data(), array->size() * sizeof(double), 0));
        const double pinned = seconds(run, 1, step);
        for (auto* array : {&values, &b, &x}) CHECK(cudaHostUnregister(array->data()));

        result.true_reduction = system.reduction(x.data());
        result.print(direction == CUSPARSE_DIRECTION_ROW ? "cuSPARSE, blocks by rows"
                                                         : "cuSPARSE, blocks by columns",
                     ", \"from_host\": {\"pageable\": " + std::to_string(pageable) +
                         ", \"pinned\": " + std::to_string(pinned) + "}");
    }
}
