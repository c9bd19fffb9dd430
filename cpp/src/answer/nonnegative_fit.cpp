#include "answer/nonnegative_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace natevo::detail {
namespace {

using Column = std::vector<double>;

/// new part <= least_novelty * length: the weight of such a column would be rounding error.
constexpr double least_novelty = 1e-7;

double inner(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The columns in use, as Q R by modified Gram-Schmidt.
class Basis {
 public:
  std::size_t size() const { return q_.size(); }

  /// Takes from `column` what the basis spans, and returns those coefficients.
  Column project(Column& column) const {
    Column coefficients;
    for (const Column& q : q_) {
      const double along = coefficients.emplace_back(inner(q, column));
      for (std::size_t i = 0; i < q.size(); ++i) column[i] -= along * q[i];
    }
    return coefficients;
  }

  bool add(Column column) {
    const double length = std::sqrt(inner(column, column));
    Column r = project(column);
    const double rest = r.emplace_back(std::sqrt(inner(column, column)));
    if (!(rest > least_novelty * length)) return false;
    for (double& entry : column) entry /= rest;
    q_.push_back(std::move(column));
    r_.push_back(std::move(r));
    return true;
  }

  void keep_first(std::size_t count) {
    q_.resize(count);
    r_.resize(count);
  }

  /// The least-squares weights. It leaves the residual in `target`.
  Column solve(Column& target) const {
    Column weights = project(target);
    for (std::size_t k = size(); k-- > 0;) {
      weights[k] /= r_[k][k];
      for (std::size_t i = 0; i < k; ++i) weights[i] -= weights[k] * r_[k][i];
    }
    return weights;
  }

 private:
  std::vector<Column> q_, r_;
};

}  // namespace

std::vector<double> nonnegative_fit(std::span<const Column> columns,
                                    std::span<const double> target) {
  Column weights(columns.size());
  Column residual(target.begin(), target.end());
  std::vector<std::size_t> used;
  std::vector<bool> taken(columns.size());
  Basis basis;
  for (std::size_t turn = 0; turn < 3 * columns.size(); ++turn) {
    std::size_t next = columns.size();
    double strongest = 0;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (taken[k]) continue;
      const double pull = inner(columns[k], residual) / std::sqrt(inner(columns[k], columns[k]));
      if (pull > strongest) next = k, strongest = pull;
    }
    if (next == columns.size()) break;
    taken[next] = true;
    if (basis.add(columns[next])) used.push_back(next);

    // Goes towards the plain fit, and drops each column whose weight reaches 0 on the way.
    for (bool blocked = true; blocked;) {
      residual.assign(target.begin(), target.end());
      const Column fit = basis.solve(residual);
      double share = 1;
      std::size_t blocker = used.size();
      for (std::size_t i = 0; i < used.size(); ++i) {
        const double until_zero = weights[used[i]] / (weights[used[i]] - fit[i]);
        if (fit[i] < 0 && until_zero <= share) share = until_zero, blocker = i;
      }
      for (std::size_t i = 0; i < used.size(); ++i)
        weights[used[i]] += share * (fit[i] - weights[used[i]]);
      blocked = blocker < used.size();
      if (!blocked) continue;
      weights[used[blocker]] = 0;
      taken[used[blocker]] = used[blocker] == next;
      used.erase(used.begin() + static_cast<std::ptrdiff_t>(blocker));
      basis.keep_first(blocker);
      while (basis.size() < used.size()) {
        if (!basis.add(columns[used[basis.size()]])) return weights;
      }
    }
  }
  return weights;
}

}  // namespace natevo::detail
