/* natevo.h, compiled as strict C99. It writes files in the current folder. */
#include <math.h>
#include <natevo/natevo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DIMENSION = 3, MOST_ROWS = 512 };

static int checks = 0;
static int failures = 0;

static void check(bool holds, const char* text, int line) {
  ++checks;
  if (holds) return;
  ++failures;
  printf("line %d: %s is false; the last error is: %s\n", line, text, natevo_last_error());
}

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_OK(call) CHECK((call) == NATEVO_OK)
#define CHECK_ERROR(code, part, call) CHECK((call) == (code) && strstr(natevo_last_error(), part))

static const double x0[DIMENSION] = {3, 3, 3};

static double sphere(const double* x) {
  double sum = 0;
  for (int i = 0; i < DIMENSION; ++i) sum += (x[i] - 1) * (x[i] - 1);
  return sum;
}

static double hill(const double* x) { return -sphere(x); }

static double failing(const double* x) { return x[0] * NAN; }

/* Runs until the optimiser stops, for at most so many generations, and writes the best point. */
static natevo_summary run(natevo_optimizer* optimizer, double (*objective)(const double*),
                          int generations, double* best) {
  static double points[MOST_ROWS * DIMENSION];
  static double values[MOST_ROWS];
  for (int i = 0; i < generations && !natevo_stop(optimizer); ++i) {
    const size_t rows = natevo_popsize(optimizer);
    if (rows > MOST_ROWS) abort();
    CHECK_OK(natevo_ask(optimizer, 0, rows, points));
    for (size_t row = 0; row < rows; ++row) values[row] = objective(points + row * DIMENSION);
    CHECK_OK(natevo_tell(optimizer, values, rows));
  }
  natevo_summary summary = {.size = sizeof summary};
  CHECK_OK(natevo_result(optimizer, &summary, best));
  return summary;
}

static natevo_optimizer* create(natevo_options options) {
  natevo_optimizer* optimizer = NULL;
  options.size = sizeof options;
  options.has_seed = true;
  CHECK_OK(natevo_create(x0, DIMENSION, &options, &optimizer));
  return optimizer;
}

static void test_defaults(void) {
  natevo_optimizer* optimizer = NULL;
  double x[DIMENSION];
  CHECK_OK(natevo_create(x0, DIMENSION, NULL, &optimizer));
  CHECK(natevo_dimension(optimizer) == DIMENSION);
  const natevo_summary summary = run(optimizer, sphere, 100000, x);
  CHECK(summary.status == NATEVO_CONVERGED && summary.success);
  CHECK(summary.fun < 1e-12 && summary.fun == sphere(x));
  CHECK(strstr(summary.message, "Converged"));
  natevo_destroy(optimizer);
}

static void test_options(void) {
  const double low[] = {2, -INFINITY, 3};
  const double high[] = {INFINITY, INFINITY, 3};
  double x[DIMENSION];
  natevo_optimizer* optimizer = create((natevo_options){.method = "xNES",
                                                        .low = low,
                                                        .high = high,
                                                        .popsize = 14,
                                                        .maximize = true,
                                                        .has_target = true,
                                                        .target = -5.000001});
  natevo_summary summary = run(optimizer, hill, 100000, x);
  CHECK(summary.status == NATEVO_TARGET && summary.fun == hill(x));
  CHECK(x[0] >= 2 && x[2] == 3);
  CHECK(strcmp(summary.method, "xnes") == 0 && summary.seed == 0);
  CHECK(summary.nfev == 14 * summary.nit);
  natevo_destroy(optimizer);

  const double sigma0[] = {1e-9, 1, 1};
  optimizer = create((natevo_options){.sigma0 = sigma0, .max_evals = 25, .popsize = 10});
  summary = run(optimizer, sphere, 100000, x);
  CHECK(summary.status == NATEVO_MAX_EVALS && summary.nfev == 20 && !summary.success);
  CHECK(fabs(x[0] - 3) < 1e-6);
  natevo_destroy(optimizer);

  optimizer = create((natevo_options){.has_restarts = true, .restarts = 1, .threads = 2});
  CHECK(run(optimizer, sphere, 100000, NULL).restarts == 1);
  natevo_destroy(optimizer);

  optimizer = create((natevo_options){.max_time = 1e-9, .noisy = true});
  summary = run(optimizer, sphere, 100000, NULL);
  CHECK(summary.status == NATEVO_MAX_TIME && summary.fun_error > 0);
  natevo_destroy(optimizer);
}

static void test_nothing_but_failures(void) {
  double x[DIMENSION] = {0};
  natevo_optimizer* optimizer = create((natevo_options){0});
  const natevo_summary summary = run(optimizer, failing, 100000, x);
  CHECK(summary.status == NATEVO_NO_FINITE_VALUE && summary.failed_evals == summary.nfev);
  CHECK(isnan(summary.fun) && isnan(x[0]));
  natevo_destroy(optimizer);
}

static void test_checkpoints(void) {
  const char* path = "c_interface.natevo";
  natevo_optimizer* original = create((natevo_options){.method = "snes"});
  natevo_optimizer* loaded = NULL;
  run(original, sphere, 10, NULL);
  CHECK_OK(natevo_save(original, path));
  CHECK_OK(natevo_load(path, &loaded));
  const natevo_summary resumed = run(loaded, sphere, 10, NULL);
  CHECK(resumed.nit == 20 && resumed.fun == run(original, sphere, 10, NULL).fun);
  natevo_destroy(loaded);

  FILE* file = fopen(path, "a");
  CHECK(file != NULL && fputc('!', file) != EOF);
  CHECK(file != NULL && fclose(file) == 0);
  CHECK_ERROR(NATEVO_BAD_CHECKPOINT, "checksum", natevo_load(path, &loaded));
  CHECK(loaded == NULL);
  CHECK(remove(path) == 0);
  CHECK_ERROR(NATEVO_FILE_ERROR, path, natevo_load(path, &loaded));
  CHECK_ERROR(NATEVO_FILE_ERROR, "missing/run", natevo_save(original, "missing/run"));
  natevo_destroy(original);
}

static void test_misuse(void) {
  natevo_optimizer* optimizer = NULL;
  natevo_options options = {.method = "cma"};
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "options.size is 0", natevo_create(x0, 3, &options, &optimizer));
  options.size = sizeof options;
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "\"cma\"", natevo_create(x0, 3, &options, &optimizer));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "x0 is NULL", natevo_create(NULL, 3, NULL, &optimizer));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "x0 is empty", natevo_create(x0, 0, NULL, &optimizer));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "dimension", natevo_create(x0, SIZE_MAX, NULL, &optimizer));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "optimizer is NULL", natevo_create(x0, 3, NULL, NULL));
  CHECK(optimizer == NULL && natevo_stop(NULL) && natevo_popsize(NULL) == 0);
  natevo_destroy(NULL);

  double buffer[4 * DIMENSION] = {0};
  natevo_summary unsized = {0};
  optimizer = create((natevo_options){.method = "xnes", .popsize = 4});
  CHECK_ERROR(NATEVO_OUT_OF_ORDER, "ask", natevo_tell(optimizer, buffer, 4));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "count", natevo_ask(optimizer, 0, SIZE_MAX, buffer));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "rows", natevo_ask(optimizer, 1, 4, buffer));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "points is NULL", natevo_ask(optimizer, 0, 4, NULL));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "summary.size", natevo_result(optimizer, &unsized, NULL));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "path is NULL", natevo_save(optimizer, NULL));
  CHECK_OK(natevo_ask(optimizer, 0, 4, buffer));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "3 values", natevo_tell(optimizer, buffer, 3));
  CHECK(run(optimizer, sphere, 2, NULL).nfev == 8);
  natevo_destroy(optimizer);
}

/* The least of (x0 - 1)^2 + (x1 - 1)^2 + (x2 - 1)^2 with x0 >= 2 and x1 + x2 <= 0 is 3. */
static void test_outcomes(void) {
  static const double row[DIMENSION] = {0, 1, 1};
  static const double most = 0;
  static double points[MOST_ROWS * DIMENSION];
  static double outputs[MOST_ROWS][DIMENSION + 1];
  static natevo_outcome outcomes[MOST_ROWS];
  natevo_optimizer* optimizer =
      create((natevo_options){.linear = row, .linear_high = &most, .linear_count = 1});
  double residuals[DIMENSION];
  CHECK_OK(natevo_residuals(optimizer, residuals, DIMENSION));
  CHECK(isnan(residuals[0]));
  for (int generation = 0; generation < 2000 && !natevo_stop(optimizer); ++generation) {
    const size_t rows = natevo_popsize(optimizer);
    if (rows > MOST_ROWS) abort();
    CHECK_OK(natevo_ask(optimizer, 0, rows, points));
    for (size_t k = 0; k < rows; ++k) {
      for (size_t i = 0; i < DIMENSION; ++i) outputs[k][i] = points[k * DIMENSION + i] - 1;
      outputs[k][DIMENSION] = points[k * DIMENSION] - 2;
      outcomes[k] = (natevo_outcome){.residuals = outputs[k],
                                     .residual_count = DIMENSION,
                                     .inequalities = &outputs[k][DIMENSION],
                                     .inequality_count = 1};
    }
    if (generation == 3) {
      outcomes[0].residual_count = 2;
      CHECK_ERROR(NATEVO_BAD_ARGUMENT, "2 residuals",
                  natevo_tell_outcomes(optimizer, outcomes, rows));
      outcomes[0].residual_count = DIMENSION;
    }
    CHECK_OK(natevo_tell_outcomes(optimizer, outcomes, rows));
  }
  const natevo_summary summary = run(optimizer, sphere, 0, NULL);
  CHECK(summary.success && fabs(summary.fun - 3) < 1e-6 && summary.violation <= 1e-8);
  CHECK_OK(natevo_residuals(optimizer, residuals, DIMENSION));
  CHECK(fabs(residuals[0] - 1) < 1e-3 && fabs(residuals[1] + 1) < 1e-3);
  /* One direction is free, (0, 1, -1), and the residuals' variance is 3 / (3 - 1). */
  double covariance[DIMENSION * DIMENSION];
  CHECK_OK(natevo_covariance(optimizer, covariance));
  CHECK(fabs(covariance[0]) < 1e-6 && fabs(covariance[DIMENSION + 2] + 0.75) < 1e-6);
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "count is 2", natevo_residuals(optimizer, residuals, 2));
  natevo_destroy(optimizer);
}

static void test_trials(void) {
  natevo_optimizer* optimizer = create((natevo_options){.has_target = true, .target = 1e-8});
  CHECK_OK(natevo_add(optimizer, x0, &(natevo_outcome){.value = sphere(x0)}, 1));
  int64_t ids[3];
  double points[3][DIMENSION];
  for (int k = 0; k < 3; ++k) CHECK_OK(natevo_suggest(optimizer, &ids[k], points[k], NULL));
  size_t count = 0;
  int64_t oldest = -1;
  CHECK_OK(natevo_pending(optimizer, &count, 1, &oldest, NULL));
  CHECK(count == 3 && oldest == ids[0]);
  for (int turn = 0; turn < 10000 && !natevo_stop(optimizer); ++turn) {
    const int k = turn * 2 % 3;
    const natevo_outcome outcome = {.value = sphere(points[k])};
    CHECK_OK(natevo_observe(optimizer, ids[k], &outcome, NULL));
    CHECK_OK(natevo_suggest(optimizer, &ids[k], points[k], NULL));
  }
  CHECK(natevo_stop(optimizer));
  CHECK_OK(natevo_cancel(optimizer, ids[0]));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "not pending", natevo_cancel(optimizer, ids[0]));
  CHECK_ERROR(NATEVO_BAD_ARGUMENT, "outcome", natevo_observe(optimizer, ids[1], NULL, NULL));
  natevo_destroy(optimizer);
}

static void test_front(void) {
  static double points[MOST_ROWS * DIMENSION];
  static double values[MOST_ROWS * 2];
  const bool flags[2] = {false, true};
  const natevo_options options = {.size = sizeof options,
                                  .max_evals = 300,
                                  .has_seed = true,
                                  .objectives = 2,
                                  .maximize_each = flags};
  natevo_optimizer* optimizer = NULL;
  CHECK_OK(natevo_create(x0, DIMENSION, &options, &optimizer));
  while (!natevo_stop(optimizer)) {
    const size_t rows = natevo_popsize(optimizer);
    CHECK_OK(natevo_ask(optimizer, 0, rows, points));
    for (size_t i = 0; i < rows; ++i) {
      values[2 * i] = sphere(points + i * DIMENSION);
      values[2 * i + 1] = -pow(points[i * DIMENSION] - 2, 2);
    }
    CHECK_ERROR(NATEVO_BAD_ARGUMENT, "objectives", natevo_tell(optimizer, values, rows));
    CHECK_OK(natevo_tell(optimizer, values, 2 * rows));
  }
  size_t count = 0;
  CHECK_OK(natevo_front(optimizer, &count, MOST_ROWS, points, values));
  CHECK(count > 20 && values[0] < 0.01 && values[2 * count - 1] > -0.01);
  CHECK(values[0] == sphere(points));

  int64_t id = 0;
  const double best[2] = {-1, 1};
  const natevo_outcome outcome = {.residuals = best, .residual_count = 2};
  CHECK_OK(natevo_suggest(optimizer, &id, points, NULL));
  CHECK_OK(natevo_observe(optimizer, id, &outcome, NULL));
  CHECK_OK(natevo_front(optimizer, &count, 0, NULL, NULL));
  CHECK(count == 1);
  natevo_destroy(optimizer);
}

/* A program that was built against the first header has shorter structs. */
static void test_earlier_structs(void) {
  const natevo_options options = {.size = offsetof(natevo_options, seed) + sizeof(uint64_t),
                                  .linear_count = 99};
  natevo_summary summary = {.size = offsetof(natevo_summary, violation), .violation = -1};
  natevo_optimizer* optimizer = NULL;
  CHECK_OK(natevo_create(x0, DIMENSION, &options, &optimizer));
  CHECK_OK(natevo_result(optimizer, &summary, NULL));
  CHECK(summary.status == NATEVO_RUNNING && summary.violation == -1);
  natevo_destroy(optimizer);
}

int main(void) {
  CHECK(strlen(natevo_last_error()) == 0);
  test_defaults();
  test_options();
  test_nothing_but_failures();
  test_checkpoints();
  test_outcomes();
  test_trials();
  test_front();
  test_earlier_structs();
  test_misuse();
  printf("%d checks, %d failed\n", checks, failures);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
