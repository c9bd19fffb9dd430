// A libFuzzer harness for the checkpoint reader (docs/platforms.md). An input is a checkpoint
// without its checksum. It needs no corpus, because the mutator starts from real checkpoints.
#include <random>

#include "forgery.hpp"

namespace {

/// minimize reads parts of the state that ask and tell never do. It resumes only its own problem,
/// which many of the samples share.
void resume(std::string_view body) {
  static const support::Folder folder;
  const support::Forgery forgery(body);
  const std::string method = forgery.payload("problem/method/name") + forgery.payload("method");
  const std::string noisy = forgery.payload("problem/noisy") + forgery.payload("noisy");
  const natevo::Options options{.method = std::string_view(method),
                                .noisy = noisy.starts_with('\1'),
                                .max_evals = 100,
                                .checkpoint = folder / "run",
                                .verify = false};
  support::write(options.checkpoint, support::sealed(std::string(body)));
  try {
    natevo::minimize(support::sphere, {3, 3}, options);
  } catch (const natevo::CheckpointError&) {
    // Another problem's file, or a counter forged so near its limit that it cannot be saved again.
    return;
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view body(reinterpret_cast<const char*>(data), size);
  if (support::load_and_run(body)) resume(body);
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
