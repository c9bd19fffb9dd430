/* The C interface: ask and tell on a vector of numbers, for C99 and for other languages.
 *
 * A function that can fail returns a natevo_error, and natevo_last_error() says why. No exception
 * crosses this interface. One thread at a time may use an optimiser.
 *
 * Later versions add fields to the ends of the structs. The caller sets their `size` fields, so a
 * program that was built against this header keeps working. */
#ifndef NATEVO_NATEVO_H
#define NATEVO_NATEVO_H

/* NOLINTBEGIN(modernize-*, performance-enum-size) */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum natevo_error {
  NATEVO_OK = 0,
  /** After this error or the next, nothing has changed and the run can go on. */
  NATEVO_BAD_ARGUMENT = 1,
  NATEVO_OUT_OF_ORDER = 2,
  NATEVO_BAD_CHECKPOINT = 3,
  NATEVO_FILE_ERROR = 4,
  NATEVO_OUT_OF_MEMORY = 5,
  NATEVO_OTHER_ERROR = 6
} natevo_error;

/** Why a run ended. */
typedef enum natevo_status {
  NATEVO_RUNNING = 0,
  NATEVO_TARGET = 1,
  NATEVO_CONVERGED = 2,
  NATEVO_MAX_EVALS = 3,
  NATEVO_MAX_TIME = 4,
  NATEVO_FLAT = 5,
  NATEVO_STAGNATED = 6,
  NATEVO_DIVERGED = 7,
  NATEVO_NO_FINITE_VALUE = 8
} natevo_status;

/** The fields of natevo::Options (options.hpp). Zero or NULL leaves one out, so start from
 * `natevo_options options = {.size = sizeof options};`. natevo_create copies what they point to. */
typedef struct natevo_options {
  size_t size;
  const char* method;
  /** These three have one entry for each variable. An infinite bound is open. */
  const double* sigma0;
  const double* low;
  const double* high;
  int64_t max_evals;
  double max_time;
  int64_t popsize;
  int threads;
  bool maximize;
  bool noisy;
  /** Zero is a value for target, restarts and seed, so each counts only if its flag is set. */
  bool has_target;
  bool has_restarts;
  bool has_seed;
  double target;
  int64_t restarts;
  uint64_t seed;
  /** Asks that linear_low <= linear x <= linear_high, for a row-major matrix of linear_count rows.
   * Either of the limits may be NULL. */
  const double* linear;
  const double* linear_low;
  const double* linear_high;
  size_t linear_count;
  double tol;
  /** With 2 to 4 the answer is a front. `maximize_each` has a flag for each, or is NULL. */
  size_t objectives;
  const bool* maximize_each;
} natevo_options;

/** The fields of natevo::Summary (result.hpp). */
typedef struct natevo_summary {
  size_t size;
  double fun;
  double fun_error;
  int64_t nfev;
  int64_t nit;
  int64_t failed_evals;
  int64_t restarts;
  uint64_t seed;
  natevo_status status;
  bool success;
  /** Both last until the next natevo_result or natevo_destroy on the optimiser. */
  const char* method;
  const char* message;
  double violation;
} natevo_summary;

/** All that one simulation gives: natevo::Outcome (outcome.hpp). `value` counts only without
 * residuals. A point is feasible where the inequalities are >= 0 and the equalities are 0.
 * With several objectives, `residuals` holds their values. */
typedef struct natevo_outcome {
  double value;
  const double* residuals;
  size_t residual_count;
  const double* inequalities;
  size_t inequality_count;
  const double* equalities;
  size_t equality_count;
} natevo_outcome;

typedef struct natevo_optimizer natevo_optimizer;

/** `options` may be NULL. On an error, `*optimizer` is NULL. */
natevo_error natevo_create(const double* x0, size_t dimension, const natevo_options* options,
                           natevo_optimizer** optimizer);
/** Accepts NULL. */
void natevo_destroy(natevo_optimizer* optimizer);

/** These two return 0 for NULL. The population grows at a restart and in a noisy run. */
size_t natevo_dimension(const natevo_optimizer* optimizer);
size_t natevo_popsize(const natevo_optimizer* optimizer);

/** Writes `count` rows of the current generation, from row `first`: count * dimension numbers. */
natevo_error natevo_ask(natevo_optimizer* optimizer, size_t first, size_t count, double* points);
/** Takes a value for each row of the generation. NaN or +inf marks a failed evaluation. With
 * several objectives, the values of each row follow one another, and `count` counts all. */
natevo_error natevo_tell(natevo_optimizer* optimizer, const double* values, size_t count);
/** The same with residuals or constraints. The first outcome fixes how many there are. */
natevo_error natevo_tell_outcomes(natevo_optimizer* optimizer, const natevo_outcome* outcomes,
                                  size_t count);

/* Single points, whose outcomes may come in any order. Threads may share these five, natevo_stop
 * and natevo_save. */

/** Writes one more point to `x`, however many are out. `seed` may be NULL. */
natevo_error natevo_suggest(natevo_optimizer* optimizer, int64_t* id, double* x, uint32_t* seed);
/** `x` is where the trial was really evaluated, or NULL. An id that is unknown, or has been used,
 * is a NATEVO_BAD_ARGUMENT that changes nothing. */
natevo_error natevo_observe(natevo_optimizer* optimizer, int64_t id, const natevo_outcome* outcome,
                            const double* x);
natevo_error natevo_cancel(natevo_optimizer* optimizer, int64_t id);
/** Sets `count` to the number of trials that are out, and writes up to `capacity` of them, oldest
 * first. `ids` and `points` may each be NULL. */
natevo_error natevo_pending(const natevo_optimizer* optimizer, size_t* count, size_t capacity,
                            int64_t* ids, double* points);
/** Points that were not asked for: count * dimension numbers. Before the first evaluation, the
 * search starts from them. */
natevo_error natevo_add(natevo_optimizer* optimizer, const double* points,
                        const natevo_outcome* outcomes, size_t count);

/** Whether the run should end; true for NULL. natevo_result says why. */
bool natevo_stop(const natevo_optimizer* optimizer);

/** `x` gets the best point, or NaNs if there is none. `summary` and `x` may each be NULL. */
natevo_error natevo_result(natevo_optimizer* optimizer, natevo_summary* summary, double* x);
/** The `count` residuals of the best point, or NaNs if there are none. */
natevo_error natevo_residuals(const natevo_optimizer* optimizer, double* residuals, size_t count);
/** The dimension * dimension covariance of a confirmed least-squares fit, or NaNs. */
natevo_error natevo_covariance(const natevo_optimizer* optimizer, double* covariance);
/** For several objectives: sets `count` to the number of points in the front, and writes up to
 * `capacity` of them and their values. `points` and `values` may each be NULL. */
natevo_error natevo_front(const natevo_optimizer* optimizer, size_t* count, size_t capacity,
                          double* points, double* values);

/** Replaces the file atomically. C++ and Python use the same format. Paths are in UTF-8. */
natevo_error natevo_save(const natevo_optimizer* optimizer, const char* path);
/** On an error, `*optimizer` is NULL. */
natevo_error natevo_load(const char* path, natevo_optimizer** optimizer);

/** The message of this thread's latest error, which lasts until its next one; "" before any. */
const char* natevo_last_error(void);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, performance-enum-size) */

#endif
