#pragma once

#include <atomic>

#include "arrays.hpp"

namespace natevo::python {

/// A function of natevo._native. It may be called from any thread, without the GIL.
class NativeObjective {
 public:
  /// `wide`: its integers have 64 bits. `data` is its last argument, if it takes one.
  NativeObjective(std::uintptr_t address, bool wide, std::optional<std::uintptr_t> data,
                  bool needs_gil, bool gives_residuals)
      : address_(address),
        wide_(wide),
        needs_gil_(needs_gil),
        gives_residuals_(gives_residuals),
        data_(data) {}

  bool gives_residuals() const { return gives_residuals_; }
  /// For a double f(int n, double* x).
  double value(std::span<const double> x) const;
  /// For an int f(int n, double* x, int room, double* residuals), which returns their number.
  Outcome residuals(std::span<const double> x) const;

  /// Makes the call under way raise `error`, so that its value is never recorded.
  void fail(py::object error);

 private:
  template <class Returned, class... Arguments>
  Returned call(Arguments... arguments) const;

  std::uintptr_t address_;
  bool wide_, needs_gil_, gives_residuals_;
  std::optional<std::uintptr_t> data_;
  std::atomic<bool> failed_ = false;
  py::object error_;
};

}  // namespace natevo::python
