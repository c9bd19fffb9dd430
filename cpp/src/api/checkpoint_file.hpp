#pragma once

#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "natevo/optimizer.hpp"
#include "shared/errors.hpp"

namespace natevo::detail {

/// Calls `load`, and turns whatever is wrong with the checkpoint into one sentence about `subject`.
template <class Load>
auto loading_checkpoint(std::string_view subject, std::string_view advice, const Load& load) {
  const auto failure = [&](const std::exception& cause) {
    return CheckpointError(text("cannot load ", subject, ": ", cause.what(), advice));
  };
  try {
    return load();
  } catch (const CheckpointError& error) {
    throw failure(error);
  } catch (const std::invalid_argument& error) {
    throw failure(error);
  }
}

}  // namespace natevo::detail
