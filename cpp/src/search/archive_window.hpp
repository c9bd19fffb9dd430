#pragma once

#include <vector>

#include "evaluation/archive.hpp"
#include "problem/catalog.hpp"
#include "search/lagrangian.hpp"

namespace natevo::detail {

/// One search's hold on the run's archive: it adds the search's rows, and keeps the method's
/// read-only view of them up to date.
class ArchiveWindow {
 public:
  /// Refers to both.
  ArchiveWindow(const Recipe& recipe, Archive& archive);

  /// The method uses the archive.
  bool wanted() const { return recipe_.plan.archive_rows != nullptr; }
  Index rows_wanted(Index popsize) const;
  const ArchiveView& view() const { return view_; }

  /// Returns the room for the rows' positions. The view is stale until show().
  double* add(const Outcomes& outcomes, std::span<const Index> rows, Index popsize);
  void show(Lagrangian& merit, Index added = 0);
  /// The method has learnt from the added rows.
  void settle() { view_.added = 0; }
  /// For an archive that has been emptied.
  void clear() { fresh_ = 0; }

  /// The archive must have been loaded before.
  void visit(StateVisitor& visitor);

 private:
  void find_linear_constraints();

  const Recipe& recipe_;
  Archive& archive_;
  ArchiveView view_;
  /// The rows that this search has added, and the most that its method has wanted to see.
  Index fresh_ = 0, most_rows_ = 0;
  std::vector<Index> linear_columns_;
  std::vector<double> linear_slopes_;
};

}  // namespace natevo::detail
