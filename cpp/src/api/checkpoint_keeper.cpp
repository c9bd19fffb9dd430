#include "api/checkpoint_keeper.hpp"

#include <algorithm>
#include <utility>

#include "checkpoint/records.hpp"
#include "platform/paths.hpp"
#include "run/saving.hpp"
#include "shared/errors.hpp"

namespace natevo::detail {
namespace {

constexpr double seconds_between_attempts = 0.1;

std::chrono::steady_clock::time_point seconds_from_now(double seconds) {
  return std::chrono::steady_clock::now() +
         std::chrono::duration_cast<std::chrono::steady_clock::duration>(
             std::chrono::duration<double>(std::min(seconds, 1e9)));
}

}  // namespace

CheckpointKeeper::CheckpointKeeper(Run& run, std::size_t& digest, const Warn& warn)
    : run_(run), digest_(digest), warn_(warn), lock_(run.problem().options.checkpoint) {
  const std::filesystem::path& path = run.problem().options.checkpoint;
  const auto refuse = [&](const char* reason) {
    throw CheckpointError(text("cannot use ", to_utf8(path), ": another run ", reason,
                               "; give each run a path of its own"));
  };
  if (!lock_.held()) refuse("is using it");
  if (std::filesystem::exists(path) && digest_of(read_file(path, checkpoint_signature)) != digest)
    refuse("has written it since this one read it");
}

std::size_t CheckpointKeeper::digest_of(std::string_view bytes) {
  // The last four bytes are the checksum of the rest.
  return std::hash<std::string_view>()(bytes.substr(std::max<std::size_t>(bytes.size(), 4) - 4));
}

void CheckpointKeeper::begin() {
  save();
  thread_ = std::thread([this] { watch(); });
}

void CheckpointKeeper::note_value() {
  if (!std::exchange(unsaved_, true)) changed_.notify_one();
  if (std::chrono::steady_clock::now() >= next_save_) try_to_save();
  pass_on_warning();
}

void CheckpointKeeper::finish() {
  stop_thread();
  // That the last save failed is news, even if the one before it failed too.
  failing_ = false;
  try_to_save();
  pass_on_warning();
}

void CheckpointKeeper::save() {
  const Options& options = run_.problem().options;
  const double start = steady_seconds();
  // Holds if this attempt fails.
  next_save_ =
      seconds_from_now(std::max(options.checkpoint_interval.value_or(1), seconds_between_attempts));
  const std::string bytes = serialize(run_);
  replace_file(options.checkpoint, bytes);
  digest_ = digest_of(bytes);
  unsaved_ = failing_ = false;
  next_save_ = seconds_from_now(
      options.checkpoint_interval.value_or(std::max(1.0, 50 * (steady_seconds() - start))));
}

void CheckpointKeeper::try_to_save() {
  try {
    save();
  } catch (const std::filesystem::filesystem_error& error) {
    if (std::exchange(failing_, true)) return;
    warning_ = text("cannot write the checkpoint ", to_utf8(error.path1()), ": ",
                    error.code().message(), ". It keeps its last good state",
                    stopping_ ? ", without the end of the run." : " until a later save works.");
  }
}

void CheckpointKeeper::pass_on_warning() {
  if (!warning_.empty()) warn_(std::exchange(warning_, {}));
}

void CheckpointKeeper::watch() {
  std::unique_lock guard(run_.guard());
  while (!stopping_) {
    const Time due = next_save_;
    if (!unsaved_) {
      changed_.wait(guard);
    } else if (std::chrono::steady_clock::now() < due) {
      changed_.wait_until(guard, due);
    } else {
      try {
        try_to_save();
      } catch (...) {  // NOLINT(bugprone-empty-catch)
        // If the cause lasts, the run's own next save meets it, and has a caller to tell.
      }
    }
  }
}

void CheckpointKeeper::stop_thread() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock guard(run_.guard());
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

}  // namespace natevo::detail
