// minimize, ask and tell, and the kernels, used as they are meant to be.
#include <numeric>

#include "checks.hpp"

namespace support {

TEST_CASE("every method reaches a target") {
  for_each_method([](natevo::Options options) {
    options.target = 1e-8;
    const natevo::Result result = natevo::minimize(sphere, Vector(4, 3.0), options);
    CHECK(result.status == natevo::Status::target);
    CHECK(result.success);
    CHECK(result.fun <= 1e-8);
    CHECK(result.fun == sphere(result.x));
    CHECK(result.method == options.method.name());
    CHECK(result.history.evaluations.back() == result.nfev);
  });
}

TEST_CASE("the defaults converge without a budget") {
  const natevo::Result result = natevo::minimize(sphere, {3, -2, 0}, {.seed = 1});
  CHECK(natevo::to_string(result.status) == "converged");
  CHECK(result.success);
  CHECK(result.fun < 1e-16);
}

TEST_CASE("maximize mirrors minimize and keeps the sign") {
  for_each_method([](natevo::Options options) {
    options.max_evals = 200;
    const natevo::Result low = natevo::minimize(sphere, {3, 3}, options);
    const natevo::Result high =
        natevo::maximize([](Point x) { return -sphere(x); }, {3, 3}, options);
    CHECK(high.x == low.x);
    CHECK(high.fun == -low.fun);
    CHECK(high.history.best.back() == -low.history.best.back());
  });
}

TEST_CASE("a batch objective gives the same run as a plain one") {
  for_each_method([](natevo::Options options) {
    options.max_evals = 301;
    options.popsize = 8;
    std::int64_t calls = 0;
    const auto batch = [&](natevo::MatrixView points, std::span<double> values) {
      ++calls;
      for (std::size_t i = 0; i < points.rows; ++i) values[i] = sphere(points[i]);
    };
    const natevo::Result result = natevo::minimize(batch, {3, 3, 3}, options);
    CHECK(same(result, natevo::minimize(sphere, {3, 3, 3}, options)));
    CHECK(calls < result.nfev / 2);
  });
}

TEST_CASE("an evaluator may report rows in any order, a few at a time") {
  const natevo::Options options{.max_evals = 200, .popsize = 4, .seed = 1};
  natevo::Minimizer minimizer({3, 3, 3}, options);
  minimizer.run_batches([](natevo::Batch& batch) {
    Vector x(3);
    batch.points(batch.size() - 1, std::span(x));
    batch.report(batch.size() - 1, sphere(x));
  });
  CHECK(same(minimizer.optimizer().result(), natevo::minimize(sphere, {3, 3, 3}, options)));
}

TEST_CASE("a callback sees each generation and can end the run") {
  std::vector<std::int64_t> generations;
  natevo::Options options{.seed = 1};
  options.callback = [&](const natevo::Result& result) {
    generations.push_back(result.nit);
    CHECK(result.fun == sphere(result.x));
    return result.nit == 3;
  };
  const natevo::Result result = natevo::minimize(sphere, {3, 3}, options);
  CHECK(generations == std::vector<std::int64_t>{1, 2, 3});
  CHECK(result.status == natevo::Status::callback);
  CHECK_FALSE(result.success);
}

TEST_CASE("max_time ends a run") {
  const natevo::Result result = natevo::minimize(rastrigin, {3, 3}, {.max_time = 0.02, .seed = 1});
  CHECK(result.status == natevo::Status::max_time);
}

TEST_CASE("a generation has the same points however it is asked for") {
  for_each_method([](natevo::Options options) {
    options.bounds = {{0, 4}};
    natevo::Optimizer optimizer(Vector(19, 3.0), options);
    advance(optimizer, sphere, 3);
    const natevo::Matrix points = optimizer.ask();
    Vector row(19);
    for (std::size_t i = points.rows; i-- > 0;) {
      optimizer.ask(i, std::span(row));
      CHECK(std::ranges::equal(row, points[i]));
    }
    CHECK(optimizer.ask().data == points.data);
  });
}

TEST_CASE("float32 reaches a target") {
  for_each_method(
      [](natevo::Options options) {
        options.dtype = natevo::Dtype::float32;
        options.target = 1e-6;
        const natevo::Result result = natevo::minimize(sphere, Vector(5, 3.0), options);
        CHECK(result.success);
        CHECK(result.fun == sphere(result.x));
      },
      float32_methods());
}

TEST_CASE("the four steps agree with sums written out") {
  natevo::Matrix covariance(2, 2);
  covariance.data = {4, 1, 1, 2};
  const natevo::Gaussian gaussian(Vector{1, -1}, covariance);
  // Fewer samples than the 5 parameters take the dual solve, and more the primal.
  for (const std::size_t n : {3, 37}) {
    const natevo::Matrix points = gaussian.sample(n, 1);
    const natevo::Matrix S = gaussian.score(points);
    const Vector f = evaluate(sphere, points);
    const Vector gradient = natevo::search_gradient(S, f);
    const natevo::Matrix F = natevo::fisher_matrix(S);
    const Vector step = natevo::natural_gradient(S, f, 0.5);
    const auto mean_of = [&](const auto& term) {
      double sum = 0;
      for (std::size_t k = 0; k < n; ++k) sum += term(k);
      return doctest::Approx(sum / static_cast<double>(n)).epsilon(1e-12);
    };
    for (std::size_t i = 0; i < S.columns; ++i) {
      CHECK(gradient[i] == mean_of([&](std::size_t k) { return S[k][i] * f[k]; }));
      for (std::size_t j = 0; j < S.columns; ++j) {
        CHECK(F[i][j] == mean_of([&](std::size_t k) { return S[k][i] * S[k][j]; }));
      }
      CHECK(std::inner_product(step.begin(), step.end(), F[i].begin(), 0.5 * step[i]) ==
            doctest::Approx(gradient[i]).epsilon(1e-10));

      const auto log_pdf_after = [&](double shift) {
        natevo::Gaussian moved = gaussian;
        Vector theta = moved.parameters();
        theta[i] += shift;
        moved.set_parameters(theta);
        return moved.log_pdf(points)[0];
      };
      CHECK(S[0][i] == doctest::Approx((log_pdf_after(1e-6) - log_pdf_after(-1e-6)) / 2e-6));
    }
  }
  const natevo::Matrix few = gaussian.score(gaussian.sample(3, 1));
  CHECK_REJECTED("singular", natevo::natural_gradient(few, Vector{1, 2, 3}));
}

TEST_CASE("the normal stream has the right moments and can be entered at any row") {
  Vector table(std::size_t{1000} * 37);
  natevo::standard_normal({.seed = 7}, 37, std::span(table));
  for (const auto& [power, expected, variance] : {std::array{1, 0, 1}, {2, 1, 2}, {4, 3, 96}}) {
    double sum = 0;
    for (const double z : table) sum += std::pow(z, power);
    const auto n = static_cast<double>(table.size());
    CHECK(std::abs(sum / n - expected) < 4 * std::sqrt(variance / n));
  }
  Vector last(37);
  natevo::standard_normal({.seed = 7}, 37, std::span(last), 999);
  CHECK(std::ranges::equal(last, Point(table).last(37)));
}

TEST_CASE("the widest available instruction set is used, unless a narrower one is named") {
  const natevo::BuildInfo info = natevo::build_info();
  const char* named = std::getenv("NATEVO_INSTRUCTION_SET");
  const bool usable = named != nullptr && std::ranges::count(info.available, named) > 0;
  CHECK(info.instruction_set == (usable ? named : info.available.back()));
  MESSAGE(info.compiler, ", Eigen ", info.eigen, ", ", info.instruction_set);
}

}  // namespace support
