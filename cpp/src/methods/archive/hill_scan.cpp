#include "methods/archive/hill_scan.hpp"

#include <cmath>

namespace natevo::detail::NATEVO_ISA {

void HillScan::begin(double centre_value) {
  *this = {};
  centre_ = last_ = centre_value;
}

double HillScan::distance() const { return 0.05 * std::pow(1.6, real(taken_ % points_per_ray)); }

void HillScan::observe(double value) {
  if (value < HUGE_VAL) {
    // Rounding makes no hill, even in float32.
    const double slack = 1e-6 * std::abs(last_);
    const bool fell = value < last_ - slack;
    hills_ += risen_ && fell ? 1 : 0;
    risen_ = (risen_ && !fell) || value > last_ + slack;
    last_ = value;
  }
  if (++taken_ % points_per_ray == 0) {
    last_ = centre_;
    risen_ = false;
  }
}

void HillScan::visit(StateVisitor& visitor) {
  visitor.index("taken", taken_, (rays + 1) * points_per_ray);
  visitor.index("hills", hills_, 2);
  visitor("centre", centre_);
  visitor("last", last_);
  visitor("risen", risen_);
}

}  // namespace natevo::detail::NATEVO_ISA
