#include "methods/sweep/secants.hpp"

namespace natevo::detail::NATEVO_ISA {

void Secants::add(const Vector& step, const Vector& change) {
  if (!(step.dot(change) > 0)) return;
  steps_.resize(Eigen::NoChange, most);
  changes_.resize(Eigen::NoChange, most);
  if (count_ == most) {
    --count_;
    for (Index i = 0; i < count_; ++i) {
      steps_.col(i) = steps_.col(i + 1);
      changes_.col(i) = changes_.col(i + 1);
    }
  }
  steps_.col(count_) = step;
  changes_.col(count_++) = change;
}

Vector Secants::step(const Vector& slopes, const Vector& unit) const {
  Vector q = -slopes;
  Vector sy(count_);
  Vector alpha(count_);
  for (Index i = count_ - 1; i >= 0; --i) {
    sy[i] = steps_.col(i).dot(changes_.col(i));
    alpha[i] = steps_.col(i).dot(q) / sy[i];
    q -= alpha[i] * changes_.col(i);
  }
  q = q.cwiseProduct(unit).cwiseProduct(unit);
  if (!empty()) q *= sy[count_ - 1] / changes_.col(count_ - 1).cwiseProduct(unit).squaredNorm();
  for (Index i = 0; i < count_; ++i)
    q += (alpha[i] - changes_.col(i).dot(q) / sy[i]) * steps_.col(i);
  return q;
}

void Secants::visit(StateVisitor& visitor) {
  const StateVisitor::Scope scope(visitor, "secants");
  visitor.index("count", count_, most);
  if (empty()) return;
  steps_.resize(Eigen::NoChange, most);
  changes_.resize(Eigen::NoChange, most);
  visitor("steps", steps_.data(), count_ * steps_.rows());
  visitor("changes", changes_.data(), count_ * changes_.rows());
}

}  // namespace natevo::detail::NATEVO_ISA
