#pragma once

#include "kernels/eigen.hpp"
#include "shared/state.hpp"

namespace natevo::detail::NATEVO_ISA {

/// Looks for hills on a few rays from the point where the steps ended. Steps find the nearest
/// minimum, and hills with lower ground behind them show that there are others. One is not enough,
/// since a ray can cross a curved valley; it earns one more ray.
class HillScan {
 public:
  static constexpr Index rays = 2, points_per_ray = 8;

  void begin(double centre_value);
  bool going() const { return !found() && taken_ < (rays + hills_) * points_per_ray; }
  bool found() const { return hills_ > 1; }
  /// The next point: its ray, and its distance in units of the search's first spread.
  Index ray() const { return taken_ / points_per_ray; }
  double distance() const;
  /// A failed evaluation is +inf.
  void observe(double value);
  void visit(StateVisitor& visitor);

 private:
  Index taken_ = 0, hills_ = 0;
  /// The value at the centre and the last one, and whether the values on this ray have risen.
  double centre_ = 0, last_ = 0;
  bool risen_ = false;
};

}  // namespace natevo::detail::NATEVO_ISA
