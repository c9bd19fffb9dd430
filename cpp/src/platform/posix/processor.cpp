#include "platform/processor.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace natevo::detail {
namespace {

int allowed_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// The cores' worth of time that one control group may use, in either version of the interface.
double group_quota(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  // Where there is no limit, the first has "max" and the second -1.
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
}

/// The least quota of this process's control groups and of those above them.
double process_quota() {
  double least = HUGE_VAL;
  std::ifstream lines("/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string name;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, name)) {
    std::filesystem::path group = "/sys/fs/cgroup/" + controllers;
    least = std::min(least, group_quota(group));
    for (const auto& part : std::filesystem::path(name).relative_path())
      least = std::min(least, group_quota(group /= part));
  }
  return least;
}

}  // namespace

int usable_cores() {
  static const double quota = std::ceil(process_quota());
  return static_cast<int>(std::min<double>(allowed_cores(), quota));
}

#ifdef __x86_64__
bool runs_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

bool runs_avx512() {
  return runs_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl");
}
#endif

}  // namespace natevo::detail
