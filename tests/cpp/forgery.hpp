// Takes checkpoints apart and seals them again with a right checksum, so that altered contents get
// as far as the code that has to judge them. It shares no code with the library.
#pragma once

#include <array>
#include <cstring>

#include "support.hpp"

namespace support {

struct Record {
  std::string name;
  /// 0: bytes, 1: int64, 2: float32, 3: float64.
  std::uint8_t type = 0;
  std::string payload;

  std::size_t element_size() const { return std::array<std::size_t, 4>{1, 8, 4, 8}[type % 4]; }
  std::size_t count() const { return payload.size() / element_size(); }
};

constexpr std::size_t header_size = 12;
constexpr std::size_t checksum_size = 4;

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// Appends zlib's CRC-32.
inline std::string sealed(std::string bytes) {
  static const auto table = [] {
    std::array<std::uint32_t, 256> made{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      made[byte] = byte;
      for (int bit = 0; bit < 8; ++bit)
        made[byte] = (made[byte] >> 1U) ^ (made[byte] % 2 * 0xEDB88320U);
    }
    return made;
  }();
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) crc = (crc >> 8U) ^ table[(crc ^ byte) % 256];
  return bytes += bytes_of(~crc);
}

/// A checkpoint without its checksum.
struct Forgery {
  std::string header;
  /// As many as are whole.
  std::vector<Record> records;

  explicit Forgery(std::string_view body) : header(body.substr(0, header_size)) {
    body.remove_prefix(header.size());
    while (!body.empty()) {
      const std::size_t length = static_cast<unsigned char>(body[0]);
      if (body.size() < length + 10) break;
      Record record{
          std::string(body.substr(1, length)), static_cast<std::uint8_t>(body[length + 1]), {}};
      std::uint64_t count = 0;
      std::memcpy(&count, &body[length + 2], sizeof count);
      body.remove_prefix(length + 10);
      if (count > body.size() / record.element_size()) break;
      record.payload = body.substr(0, count * record.element_size());
      body.remove_prefix(record.payload.size());
      records.push_back(std::move(record));
    }
  }

  /// Of the first record with this name.
  std::string payload(std::string_view name) const {
    const auto found = std::ranges::find(records, name, &Record::name);
    return found == records.end() ? "" : found->payload;
  }

  std::string body() const {
    std::string bytes = header;
    for (const Record& record : records) {
      bytes += static_cast<char>(record.name.size());
      bytes += record.name;
      bytes += static_cast<char>(record.type);
      bytes += bytes_of<std::uint64_t>(record.count());
      bytes += record.payload;
    }
    return bytes;
  }
};

constexpr std::size_t alteration_count = 12;

/// Puts an awkward value in one element of the record, or changes its length.
inline void alter(Record& record, std::size_t alteration, std::size_t element) {
  const std::size_t size = record.element_size();
  if (alteration == 0 || record.payload.empty()) {
    record.payload.append(size, '\0');
    if (alteration == 0) return;
  }
  if (alteration == 1) return record.payload.resize(record.payload.size() - size);
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  constexpr std::array<std::int64_t, 10> integers{0,  1,  2,           3,    5,
                                                  64, -1, most / 1024, most, -most - 1};
  constexpr std::array<double, 10> reals{0,     -1,     0.5,      1e-320,    1e30,
                                         1e300, -1e300, infinity, -infinity, not_a_number};
  const double real = reals[alteration - 2];
  const std::array values{bytes_of(static_cast<char>(integers[alteration - 2])),
                          bytes_of(integers[alteration - 2]), bytes_of(static_cast<float>(real)),
                          bytes_of(real)};
  record.payload.replace(element % record.count() * size, size, values[record.type % 4]);
}

inline void advance_front(natevo::Optimizer& optimizer, int generations) {
  for (int generation = 0; generation < generations; ++generation) {
    const natevo::Matrix points = optimizer.ask();
    std::vector<natevo::Outcome> outcomes(points.rows);
    for (std::size_t i = 0; i < points.rows; ++i) {
      outcomes[i].values = {sphere(points[i]), -points[i][0]};
      outcomes[i].values.resize(std::max<std::size_t>(optimizer.objective_count(), 2));
    }
    optimizer.tell(outcomes);
  }
  optimizer.front();
}

/// Small checkpoints, without their checksums, that between them hold every kind of record.
inline std::vector<std::string> sample_bodies() {
  std::vector<std::string> bodies;
  const auto keep = [&](const natevo::Optimizer& optimizer) {
    const std::string bytes = optimizer.serialize();
    bodies.push_back(bytes.substr(0, bytes.size() - checksum_size));
  };
  const auto add = [&](const natevo::Start& x0, natevo::Options options, int generations = 4) {
    options.seed = 1;
    natevo::Optimizer optimizer(x0, options);
    advance(optimizer, sphere, generations);
    keep(optimizer);
  };
  for (const natevo::Method& method : all_methods()) add({3, 3}, {.method = method});
  add({3, 3}, {.method = "crfmnes", .bounds = {{2, 4}}, .dtype = natevo::Dtype::float32});
  add({3, 3, 3},
      {.method = natevo::XNES{.adapt_learning_rate = true}, .bounds = {{0, 4}, {3, 3}, {}}});
  add({3, 3}, {.constraints = {{.function = {}, .low = 2}, {.function = {}, .low = 2, .high = 2}}});
  add({3, 3}, {.noisy = true, .max_evals = 1000, .max_time = 1e6, .target = -1});
  add({3, 3}, {.restarts = 9}, 60);
  add(mixed_variables(), {});
  add(Logistic(2), {});

  // minimize, cut short at x0, in its first generation, and while it estimates a noisy value.
  for (const auto& [noisy, calls] : {std::pair{false, 0}, {false, 3}, {true, 38}}) {
    natevo::Minimizer minimizer({3, 3}, {.noisy = noisy, .max_evals = 40, .seed = 1});
    try {
      minimizer.run([left = calls](Point x) mutable {
        if (left-- == 0) throw std::domain_error("interrupted");
        return sphere(x);
      });
    } catch (const std::domain_error&) {
      keep(minimizer.optimizer());
    }
  }

  // Residuals and constraints of each kind, cut short among single steps.
  const natevo::Constraint linear{.low = 1, .coefficients = {{0, 1}, {1, 2}}};
  natevo::Minimizer fit({3, 3}, {.constraints = {linear}, .max_evals = 7, .seed = 1});
  fit.run([](Point x) {
    return natevo::Outcome{.residuals = {x[0], x[1] * x[1], 1}, .inequalities = {x[0] - 1}};
  });
  keep(fit.optimizer());

  natevo::Optimizer front({3, 3}, {.objectives = 2, .max_evals = 99, .seed = 1});
  advance_front(front, 4);
  front.ask();
  keep(front);

  // Format 1 reaches the same code through its upgrade.
  for (const char* name : {"typed", "noisy-trial", "opening-line"}) {
    const std::string bytes = read(std::filesystem::path(NATEVO_FIXTURES) / "version-1" /
                                   (std::string(name) + ".natevo"));
    bodies.push_back(bytes.substr(0, bytes.size() - checksum_size));
  }
  return bodies;
}

/// Loads a forged checkpoint and uses it. Returns false if it is refused, as it may be; any other
/// exception is a fault.
inline bool load_and_run(std::string_view body) {
  const std::string bytes = sealed(std::string(body));
  const Logistic family(2);
  const bool needs_family = !Forgery(body).payload("problem/distribution").empty();
  const natevo::Distribution* given = needs_family ? &family : nullptr;
  std::optional<natevo::Optimizer> optimizer;
  try {
    optimizer = natevo::Optimizer::deserialize(bytes, given);
  } catch (const natevo::CheckpointError&) {
    return false;
  }
  natevo::Optimizer::deserialize(optimizer->serialize(), given);
  try {
    optimizer->result();
    optimizer->deviations();
    if (optimizer->has_front()) {
      advance_front(*optimizer, 3);
    } else if (optimizer->residuals().empty()) {
      advance(*optimizer, sphere, 3);
    }
    optimizer->ask();
    optimizer->result();
  } catch (const std::invalid_argument&) {
    // Only the family knows which parameters it can sample from.
    if (!needs_family) throw;
  }
  return true;
}

}  // namespace support
