/* Minimises Rosenbrock's function by ask and tell, one point at a time. */
#include <natevo/natevo.h>
#include <stdio.h>
#include <stdlib.h>

static double rosenbrock(const double* x) {
  const double valley = x[1] - x[0] * x[0];
  return 100 * valley * valley + (1 - x[0]) * (1 - x[0]);
}

static void check(natevo_error error) {
  if (error == NATEVO_OK) return;
  fprintf(stderr, "%s\n", natevo_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  double x[2] = {-1.2, 1};
  const natevo_options options = {.size = sizeof options, .has_seed = true, .seed = 1};
  natevo_optimizer* optimizer = NULL;
  check(natevo_create(x, 2, &options, &optimizer));

  while (!natevo_stop(optimizer)) {
    const size_t rows = natevo_popsize(optimizer);
    double* values = malloc(rows * sizeof *values);
    if (values == NULL) abort();
    for (size_t row = 0; row < rows; ++row) {
      check(natevo_ask(optimizer, row, 1, x));
      values[row] = rosenbrock(x);
    }
    check(natevo_tell(optimizer, values, rows));
    free(values);
  }

  natevo_summary summary = {.size = sizeof summary};
  check(natevo_result(optimizer, &summary, x));
  printf("%s f(%g, %g) = %g\n", summary.message, x[0], x[1], summary.fun);
  natevo_destroy(optimizer);
  return summary.success && summary.fun < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
