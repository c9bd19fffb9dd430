#pragma once

#include <cstdint>

#include "shared/index.hpp"

namespace natevo::detail {

/// Walks over the state of a run, to save it or to load it: each part lists its state once.
/// Loading fills the memory that it is shown, and fails unless type and count match. A field that
/// the file lacks keeps its value, so a new field needs no new format.
class StateVisitor {
 public:
  /// The numbers are part of the checkpoint format.
  enum class Type : std::uint8_t { byte = 0, int64 = 1, float32 = 2, float64 = 3 };

  /// While it lives, names are within the folder `name`.
  class Scope {
   public:
    Scope(StateVisitor& visitor, const char* name);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    StateVisitor& visitor_;
  };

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
  /// The count of an array in the file; `current` when saving, or if the file lacks it.
  virtual Index count_of(const char* name, Index current) = 0;
  virtual bool loading() const = 0;
  /// The state stays in this process, so nothing needs to vouch for it.
  virtual bool in_memory() const;

 protected:
  virtual void enter(const char* name) = 0;
  virtual void leave() = 0;
};

}  // namespace natevo::detail
