#pragma once

#include "kernels/eigen.hpp"
#include "shared/state.hpp"

namespace natevo::detail::NATEVO_ISA {

constexpr Index quadratic_terms(Index d) { return (d + 1) * (d + 2) / 2; }

/// The coordinates z = (u - origin) whitening, for rows u of Chart::place.
struct Frame {
  Array<double> origin;
  Matrix whitening;
  /// z A is a step in the caller's coordinates.
  Matrix A;
  /// Chart::settled. Frames that differ in it are no affine images of each other.
  Array<double> settled;

  Matrix locate(const ConstMatrixMap& points) const;
};

/// The Cholesky factor of the kernel matrix of weighted points. Further points cost the square of
/// their number in place of the cube, as long as the earlier ones keep their frame and weights.
///
/// The state is the frame, the weights and where each batch of points ends. The factor follows from
/// those and the points, to the bit.
class KernelFactor {
 public:
  /// The columns outside the kernel: z, then 1, |z|^2 and the round bowl.
  static constexpr Index free_columns(Index d) { return d + 3; }

  /// By then the frame and the weights of the first batch are stale.
  static constexpr Index most_points(Index first_batch) { return first_batch + first_batch / 5; }

  /// `spare` columns are for the caller.
  KernelFactor(Index dimension, Index spare);

  void begin(const Frame& frame);
  void clear() { batches_ = built_ = 0; }
  bool has_room(Index points) const;
  void add(const Array<double>& weights);
  /// Takes all the points so far. Returns false, and is cleared, if the kernel is singular.
  bool factorise(const ConstMatrixMap& points);

  Index size() const { return ends_[batches_]; }
  const Frame& frame() const { return frame_; }
  auto weights() const { return w.head(size()); }
  /// [R, the free columns times R'^-1, the spare columns], for the kernel matrix R'R.
  MatrixMap columns() { return {M_.data(), size(), M_.cols()}; }
  /// The derivatives at z of the model with these dual coefficients, and those of the free columns.
  void differentiate(const Vector& dual, const Vector& beta, const Vector& z, Vector& g,
                     Matrix& H) const;

  /// A batch may have up to `most` points.
  void visit(StateVisitor& visitor, Index most);

 private:
  static constexpr Index most_batches = 16;

  bool underdetermined() const { return ends_[1] < quadratic_terms(d); }
  void prepare();
  void place(const ConstMatrixMap& points, Index first);
  void assemble_kernel(Index first, Index last);
  void assemble_free_columns(Index first, Index last);

  Index d, spare_;
  Frame frame_;
  Array<double> w;
  Index batches_ = 0;
  Index ends_[most_batches + 1] = {};

  /// The batches that are in the factor.
  Index built_ = 0;
  Matrix Z_, Zt_;
  Array<double> zz;
  /// The caller's axes as columns, scaled to a mean length of 1, and their squared lengths.
  Matrix A_;
  Array<double> aa;
  /// One column per point: the squares of its coordinates for the caller, each over its variance.
  Matrix Ut_;
  Matrix M_;
};

}  // namespace natevo::detail::NATEVO_ISA
