#pragma once

#include <vector>

#include "natevo/result.hpp"
#include "search/sampler.hpp"

namespace natevo::detail {

/// Keeps every generation until it is full, then every second, every fourth, and so on.
class HistoryLog {
 public:
  /// In the user's sign.
  struct Entry {
    Index generation = 0, evaluations = 0;
    double best = 0, median = 0;
  };

  explicit HistoryLog(const Problem& problem);

  void add(const Entry& entry, const Sampler& sampler);
  History history(const Sampler& sampler) const;
  void visit(StateVisitor& visitor);

 private:
  void append(std::vector<double>& rows, const Sampler& sampler) const;

  bool typed_;
  /// A row is the four numbers of an Entry, the step size, and the traced part of the mean.
  std::size_t width_;
  std::vector<double> rows_;
  Index stride_ = 1;
  Entry latest_;
};

}  // namespace natevo::detail
