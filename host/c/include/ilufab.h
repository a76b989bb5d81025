/* ilufab: block-ILU0 BiCGStab and GMRES for reservoir simulation on FPGA, GPU and CPU.
 *
 * Analyse a pattern once, factorise each new set of values, then solve or apply. Indices are
 * zero-based, and blocks are stored by rows. No call changes an array that it takes as const.
 * A solver serves one call at a time, from any thread.
 *
 * The structs here never change. Later options are set by name, with ilufab_settings_set. */

#ifndef ILUFAB_H
#define ILUFAB_H

/* Written by cbindgen from the crate ilufab-c. */

#include <stdbool.h>
#include <stdint.h>

// How a call ended, as in OPM Flow. After a failure `ilufab_message` says why.
typedef enum IlufabStatus {
  // The call did its work. Whether a solve converged is in its result.
  ILUFAB_STATUS_SUCCESS = 0,
  // `ilufab_analyse` or `ilufab_analyse_with` failed.
  ILUFAB_STATUS_ANALYSIS_FAILED = 1,
  // `ilufab_factorise` or `ilufab_factorise_with` failed. It may be called again with other values.
  ILUFAB_STATUS_PRECONDITIONER_FAILED = 2,
  // Another call failed.
  ILUFAB_STATUS_UNKNOWN_ERROR = 3,
} IlufabStatus;

// A solver on the caller's OpenCL queue. Its values and vectors are `cl_mem` buffers, each of
// exactly the doubles that the array of an `IlufabSolver` has. Nothing is kept of a buffer.
// A call comes after all that the queue holds, and has ended on the device when it returns.
typedef struct IlufabBufferSolver IlufabBufferSolver;

// Options that are set by name. Unlike `IlufabOptions`, they have room for every later one.
typedef struct IlufabSettings IlufabSettings;

// An analysed pattern, with its latest factors.
typedef struct IlufabSolver IlufabSolver;

// The commonest options of a solver; `IlufabSettings` has all. Start from
// `ilufab_default_options`. A null name means the default, which is listed first.
typedef struct IlufabOptions {
  // "sim", "fpga", "gpu", "cpu" or "reference".
  const char *backend;
  // The hardware of "sim": "u280", or another configuration. A bitstream brings its own.
  const char *config;
  // The path of the bitstream, which "fpga" needs.
  const char *xclbin;
  // "ilu0", or another of the command's preconditioners.
  const char *precond;
  // "level" or "color".
  const char *ordering;
  // "f64" or "f32".
  const char *factors;
  // The factor by which the preconditioner's result is multiplied.
  double relaxation;
  // The goal for |b - A x| / |b - A x0|.
  double tol;
  // The most iterations of a solve.
  int32_t max_iter;
  // How many host threads to use; 0 for one on each core.
  int32_t threads;
  // The OpenCL device, as `ilufab devices` numbers them; negative for the best.
  int32_t device;
} IlufabOptions;

// The outcome of a solve. The first five fields are those of OPM Flow.
typedef struct IlufabResult {
  // Iterations, rounded up.
  int32_t iterations;
  // |b - A x| / |b - A x0|, recomputed from x.
  double reduction;
  // Whether that meets the tolerance. If not, `ilufab_message` says why.
  bool converged;
  // The mean reduction in one iteration.
  double conv_rate;
  // The seconds that the solve took on the host.
  double elapsed;
  // Twice the iterations. Those of BiCGStab end in halves.
  uint64_t half_steps;
  // On "sim" and "fpga", the clock cycles since the latest values were given; otherwise 0.
  uint64_t cycles;
} IlufabResult;

// Standard wells, which make the operator A - C^T D^-1 B. All blocks are stored by rows.
typedef struct IlufabWells {
  // The number of wells. If it is 0, the other fields are not read.
  int32_t count;
  // The equations of a well: 4 in a black-oil model.
  int32_t equations;
  // Where each well begins among the perforations, and then where the last one ends.
  const int32_t *starts;
  // The block row of each perforation.
  const int32_t *cells;
  // For each perforation a block of `equations` rows and `block_size` columns.
  const double *b;
  // For each perforation a block of that same shape.
  const double *c;
  // For each well the inverse of D, of `equations` rows and columns.
  const double *d_inverse;
} IlufabWells;

// The block rows that a rank holds, in a numbering of its own.
//
// Each row of the system is owned by one rank. One that is held but not owned is overlap: the
// preconditioner covers it, with the owner's blocks. The caller's are never read, nor are its
// entries of b and x.
typedef struct IlufabPart {
  // How many rows it holds; that may be 0.
  int32_t block_rows;
  // How many more, numbered after those, it only reads as columns.
  int32_t ghosts;
  // Where each held row begins among the columns, and then where the last one ends.
  const int32_t *row_starts;
  // In any order. An owned row lists all its blocks.
  const int32_t *columns;
  // For each held row and each ghost, the number by which all ranks know it; any will do.
  const uint64_t *ids;
  // For each held row, 0 unless this rank owns it.
  const uint8_t *owned;
} IlufabPart;

// A message to another rank, or room for one from it.
typedef struct IlufabMessage {
  // The other rank.
  int32_t rank;
  // How many words it has; at least 1.
  int64_t length;
  // The words.
  uint64_t *words;
} IlufabMessage;

// The processes that share a system. `ilufab/mpi.h` fills it in from an MPI communicator.
//
// Only the thread that calls the solver calls these functions.
typedef struct IlufabRanks {
  // This process's number, from 0.
  int32_t rank;
  // How many there are.
  int32_t count;
  // Its number among those on its machine, by which it picks a device.
  int32_t rank_on_node;
  // Fills `all` with the `length` words of each rank's `own`, in rank order.
  void (*gather)(void *context, const uint64_t *own, int64_t length, uint64_t *all);
  // Starts the first `receipts` of the messages as receives and the others as sends, and waits
  // for all of them.
  void (*exchange)(void *context,
                   const struct IlufabMessage *messages,
                   int32_t receipts,
                   int32_t count);
  // Is handed to both.
  void *context;
} IlufabRanks;

// Wells and callbacks for one call. All zeros means none.
//
// A callback runs on the calling thread, and must return: no exception and no `longjmp`.
typedef struct IlufabExtras {
  // The back end applies them itself.
  struct IlufabWells wells;
  // A linear term T of the operator: adds T x to y, which is zero on entry, and returns 0.
  // Any other value fails the call. Except on "cpu" the host then drives the loop, which costs
  // transfers. See also `ilufab_set_term_cells`.
  int (*term)(void *context, const double *x, double *y);
  // Sees a solve's progress, and returns 0 to go on. Any other value cancels the solve.
  int (*progress)(void *context, double iterations, double reduction);
  // Is handed to both callbacks.
  void *context;
} IlufabExtras;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Analyses a square pattern of blocks, and sets `*solver`: to null on failure.
//
// The columns of each row rise. `options` may be null for the defaults. Nothing is kept of the
// arguments.
//
// # Safety
// `row_starts` has `block_rows + 1` entries, and `columns` as many as the last of those says.
enum IlufabStatus ilufab_analyse(const struct IlufabOptions *options,
                                 int32_t block_rows,
                                 int32_t block_size,
                                 const int32_t *row_starts,
                                 const int32_t *columns,
                                 struct IlufabSolver **solver);

// `ilufab_analyse` with settings, which may be null for the defaults.
//
// `precond_row_starts` and `precond_columns` are the pattern of the matrix that the preconditioner
// is built from: see `ilufab_factorise_with`. If both are null, it is the operator's.
//
// # Safety
// Each pattern is as for `ilufab_analyse`, and `settings` came from `ilufab_settings_new`.
enum IlufabStatus ilufab_analyse_with(const struct IlufabSettings *settings,
                                      int32_t block_rows,
                                      int32_t block_size,
                                      const int32_t *row_starts,
                                      const int32_t *columns,
                                      const int32_t *precond_row_starts,
                                      const int32_t *precond_columns,
                                      struct IlufabSolver **solver);

// Why this thread's latest call failed, or why its solve did not converge, or that its
// "pressure-index" seems wrong; otherwise empty.
// The text is valid until the thread's next call that returns a status. It counts rows from 1.
const char *ilufab_message(void);

// `ilufab_analyse_with` for the device of `queue`, a `cl_command_queue` that keeps its order.
// The pattern is in host memory, and stores its whole diagonal.
//
// `settings` may be null for the defaults. Otherwise they name the back end "gpu" and no device,
// and keep to "bicgstab", "level", "f64", and "ilu0", "dilu" or "none".
//
// # Safety
// As for `ilufab_analyse_with`; and `queue` is valid. The solver retains it.
enum IlufabStatus ilufab_buffers_analyse(const struct IlufabSettings *settings,
                                         void *queue,
                                         int32_t block_rows,
                                         int32_t block_size,
                                         const int32_t *row_starts,
                                         const int32_t *columns,
                                         struct IlufabBufferSolver **solver);

// Copies the matrix's values within the device, and factorises them.
//
// # Safety
// `values` is a valid `cl_mem`.
enum IlufabStatus ilufab_buffers_factorise(struct IlufabBufferSolver *solver, void *values);

// As `ilufab_solve` with no extras.
//
// # Safety
// Each vector is a valid `cl_mem`.
enum IlufabStatus ilufab_buffers_solve(struct IlufabBufferSolver *solver,
                                       void *b,
                                       void *x,
                                       struct IlufabResult *result);

// As `ilufab_apply`. z may be r.
//
// # Safety
// Each vector is a valid `cl_mem`.
enum IlufabStatus ilufab_buffers_apply(struct IlufabBufferSolver *solver, void *r, void *z);

// As `ilufab_set_goal`.
//
// # Safety
// `solver` came from `ilufab_buffers_analyse`.
enum IlufabStatus ilufab_buffers_set_goal(struct IlufabBufferSolver *solver,
                                          double tol,
                                          int32_t max_iter);

// Frees a solver, and releases its queue. Null is allowed.
//
// # Safety
// `solver` came from `ilufab_buffers_analyse`, is in no call, and is not used again.
void ilufab_buffers_free(struct IlufabBufferSolver *solver);

// The defaults, which are those of the command.
struct IlufabOptions ilufab_default_options(void);

// For "cpr": the weights by which a cell's equations add up to its pressure equation, from the
// next factorisation on. With null they come from the matrix's column sums again.
//
// # Safety
// `weights` is null or has `block_rows * block_size` values, which are copied.
enum IlufabStatus ilufab_set_pressure_weights(struct IlufabSolver *solver, const double *weights);

// For "cpr": well equations that only the pressure system gets, from the next factorisation on,
// in place of earlier ones. Null means none. They are for wells that the operator has as a `term`.
//
// Their blocks have one column. For an extra row and column of the pressure matrix, as in OPM
// Flow's "cprw", `equations` is 1, `b` is the row, `c` the column, and `d_inverse` one over the
// diagonal entry. The column was made with the weights, so set those too.
//
// # Safety
// `wells` is null or as its fields describe it. It is copied.
enum IlufabStatus ilufab_set_pressure_wells(struct IlufabSolver *solver,
                                            const struct IlufabWells *wells);

// For "cpr" and "amg": has the next factorisation find new aggregates from its values. A solve
// whose iterations have risen asks for that by itself.
//
// # Safety
// `solver` came from `ilufab_analyse`.
enum IlufabStatus ilufab_rebuild_hierarchy(struct IlufabSolver *solver);

// Analyses this rank's part of a system, for restricted additive Schwarz, and sets `*solver`: to
// null on failure. `settings` may be null for the defaults.
//
// This call and those that factorise, update, solve or set the goal are then collective, and fail
// on all ranks alike. Values are copied. Vectors have an entry for each held row, and a solve gives
// the overlap of x its owners' values. Wells and a term see those too, and only their result on
// owned rows counts. There is no apply, product or second matrix.
//
// # Safety
// `part` and `ranks` are as their fields describe them, and `settings` came from
// `ilufab_settings_new`. Only the context of `ranks` must outlive the call.
enum IlufabStatus ilufab_analyse_part(const struct IlufabSettings *settings,
                                      const struct IlufabPart *part,
                                      int32_t block_size,
                                      const struct IlufabRanks *ranks,
                                      struct IlufabSolver **solver);

// Sets `*settings` to new ones, or to null on failure. They start from `options`, which may be
// null for the defaults.
//
// # Safety
// Each name in `options` is null or a C string.
enum IlufabStatus ilufab_settings_new(const struct IlufabOptions *options,
                                      struct IlufabSettings **settings);

// Sets the option that the command calls `--key`, to a value as the command takes it, such as
// "method" to "gmres" or "restart" to "50".
//
// An unknown key or value changes nothing, and the message lists the known ones.
//
// # Safety
// `settings` came from `ilufab_settings_new`, and the others are C strings.
enum IlufabStatus ilufab_settings_set(struct IlufabSettings *settings,
                                      const char *key,
                                      const char *value);

// Frees settings. Null is allowed, and solvers that were made from them live on.
//
// # Safety
// `settings` came from `ilufab_settings_new`, and is not used again.
void ilufab_settings_free(struct IlufabSettings *settings);

// Factorises the matrix that has these blocks, in the order of `columns`.
//
// # Safety
// The values are not copied, and every answer is checked against them: they must stay in place
// until others are given. If they change there, the next solve takes them as
// `ilufab_update_operator` would.
enum IlufabStatus ilufab_factorise(struct IlufabSolver *solver, const double *values);

// `ilufab_factorise`, with the preconditioner built from another matrix than the operator.
//
// # Safety
// `values` are as for `ilufab_factorise`. `precond_values` has a block for each of the
// preconditioner's pattern, and nothing is kept of it.
enum IlufabStatus ilufab_factorise_with(struct IlufabSolver *solver,
                                        const double *values,
                                        const double *precond_values);

// Replaces the operator's values, and keeps the latest factors as the preconditioner.
//
// # Safety
// `values` are as for `ilufab_factorise`.
enum IlufabStatus ilufab_update_operator(struct IlufabSolver *solver, const double *values);

// Solves A x = b, starting from the x given. `extras` may be null.
//
// A solve that does not converge still succeeds: see `result->converged`, which is false after
// any failure too. x stays finite.
//
// # Safety
// Each vector has `block_rows * block_size` values.
enum IlufabStatus ilufab_solve(struct IlufabSolver *solver,
                               const double *b,
                               double *x,
                               const struct IlufabExtras *extras,
                               struct IlufabResult *result);

// z = w M^-1 r, where w is the relaxation: the preconditioner alone. z may be r.
//
// # Safety
// Each vector has `block_rows * block_size` values.
enum IlufabStatus ilufab_apply(struct IlufabSolver *solver, const double *r, double *z);

// y = A x on the back end, with the wells and the term of `extras`, which may be null. y may be x.
//
// # Safety
// Each vector has `block_rows * block_size` values.
enum IlufabStatus ilufab_product(struct IlufabSolver *solver,
                                 const double *x,
                                 double *y,
                                 const struct IlufabExtras *extras);

// Changes the tolerance and the iteration limit of later solves.
//
// # Safety
// `solver` came from `ilufab_analyse`.
enum IlufabStatus ilufab_set_goal(struct IlufabSolver *solver, double tol, int32_t max_iter);

// Says that the term of later calls touches only these block rows, such as the cells of wells.
// Its x and y then hold just those, in this order, and "cpu" keeps its full speed. A negative
// `count` means all rows again.
//
// # Safety
// `cells` has `count` entries. They are copied.
enum IlufabStatus ilufab_set_term_cells(struct IlufabSolver *solver,
                                        int32_t count,
                                        const int32_t *cells);

// Gives the tolerance and the iteration limit of later solves.
//
// # Safety
// `solver` came from `ilufab_analyse`.
enum IlufabStatus ilufab_get_goal(struct IlufabSolver *solver, double *tol, int32_t *max_iter);

// Frees a solver. Null is allowed.
//
// # Safety
// `solver` came from `ilufab_analyse`, is in no call, and is not used again.
void ilufab_free(struct IlufabSolver *solver);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ILUFAB_H */
