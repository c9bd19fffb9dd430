// A libFuzzer harness for the checkpoint reader (docs/platforms.md). An input is a checkpoint
// without its checksum. It needs no corpus, because the mutator starts from real checkpoints.
#include <random>

#include "forgery.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  support::load_and_run({reinterpret_cast<const char*>(data), size});
  return 0;
}

/// Most changes to raw bytes only break the framing, so most mutations stay within one record.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  static const std::vector<std::string> samples = support::sample_bodies();
  std::mt19937 random(seed);
  support::Forgery forgery({reinterpret_cast<const char*>(data), size});
  if (forgery.records.empty() || random() % 16 == 0) {
    forgery = support::Forgery(samples[random() % samples.size()]);
  } else if (random() % 16 == 0) {
    return LLVMFuzzerMutate(data, size, most);
  }
  support::Record& record = forgery.records[random() % forgery.records.size()];
  std::string& payload = record.payload;
  if (payload.empty() || random() % 2 == 0) {
    const std::size_t alteration = random() % support::alteration_count;
    support::alter(record, alteration, random());
  } else {
    LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(payload.data()), payload.size(),
                     payload.size());
  }
  return forgery.body().copy(reinterpret_cast<char*>(data), most);
}
// NOLINTEND(readability-identifier-naming)
