#pragma once

#include <cstdint>

#include "shared/index.hpp"

namespace natevo::detail {

/// Walks over the state of a run, to save it or to load it: each part lists its state once.
/// Loading fills the memory that it is shown, and fails unless name, type and count match.
class StateVisitor {
 public:
  /// The numbers are part of the checkpoint format.
  enum class Type : std::uint8_t { byte = 0, int64 = 1, float32 = 2, float64 = 3 };

  virtual ~StateVisitor();

  void operator()(const char* name, double* data, Index count);
  void operator()(const char* name, float* data, Index count);
  void operator()(const char* name, double& value);
  void operator()(const char* name, bool& value);
  /// A count or a position. Loading fails unless 0 <= value <= most, so it is safe as an index.
  void index(const char* name, Index& value, Index most);
  /// A count that only grows.
  void counter(const char* name, Index& value);

  virtual void array(const char* name, Type type, void* data, Index count) = 0;
  /// The count of the next array: `current` when saving, the one in the file when loading.
  virtual Index next_count(Index current) = 0;
  virtual bool loading() const = 0;
};

}  // namespace natevo::detail
