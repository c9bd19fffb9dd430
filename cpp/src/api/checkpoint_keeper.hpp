#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <string>
#include <thread>

#include "platform/files.hpp"
#include "run/run.hpp"

namespace natevo::detail {

/// Keeps a run's checkpoint file up to date while minimize runs, and other runs away from it.
///
/// A value is saved as it arrives if a save is due. Else a thread saves it when the interval is
/// over, so that it does not wait for the next value. That thread holds Run::guard() while it
/// saves.
class CheckpointKeeper {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// `digest` stands for the file as this run last read or wrote it, and is kept current. Throws
  /// CheckpointError if another run has the file, or has written it since. Refers to its arguments.
  CheckpointKeeper(Run& run, std::size_t& digest, const Warn& warn);
  CheckpointKeeper(const CheckpointKeeper&) = delete;
  CheckpointKeeper& operator=(const CheckpointKeeper&) = delete;
  ~CheckpointKeeper() { stop_thread(); }

  static std::size_t digest_of(std::string_view bytes);

  /// Saves, and throws if it cannot. Later failures only warn, since the run is worth more.
  void begin();
  /// The caller holds the guard.
  void note_value();
  /// The caller does not hold the guard.
  void finish();

 private:
  using Time = std::chrono::steady_clock::time_point;

  void save();
  void try_to_save();
  void pass_on_warning();
  void watch();
  void stop_thread();

  Run& run_;
  std::size_t& digest_;
  const Warn& warn_;
  FileLock lock_;
  Time next_save_;
  bool unsaved_ = false, failing_ = false, stopping_ = false;
  std::string warning_;
  std::condition_variable_any changed_;
  std::thread thread_;
};

}  // namespace natevo::detail
