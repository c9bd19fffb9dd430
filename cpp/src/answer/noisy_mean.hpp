#pragma once

#include <optional>

#include "answer/answer.hpp"
#include "answer/shared_luck.hpp"

namespace natevo::detail {

/// The answer under noise: the mean of the best search, since the best sample was only lucky. Its
/// value comes from the samples around it, and in the end from evaluating it repeatedly.
class NoisyMean final : public Answer {
 public:
  NoisyMean(const Problem& problem, Ledger& ledger, const Budget& budget)
      : Answer(problem, ledger), budget_(budget) {}

  bool learn_generation() override;
  void offer(std::span<const double> point, const Outcomes& outcome) override;
  void search_ended(const Search& search) override;
  void search_restarted() override;

  Estimate leader() const override;
  Estimate estimate() const override { return repeated_estimate().value_or(leader()); }
  void point(const Search& search, Buffer out) const override;
  Witness witness() const override;
  std::vector<double> residuals() const override;
  bool reaches(double goal) const override;
  bool is_average() const override { return true; }
  std::string_view caveat() const override;
  bool confirmed(const Search& search) const override;

  Index evaluations_wanted() const override;
  bool request_evaluations() override;
  void requested_points(const Search& search, Index count, Buffer out) const override;
  void withdraw_request() override;

  void visit(StateVisitor& visitor) override;

 private:
  /// What the repeats are of. A trial is a few of the mean, to see whether it will do.
  enum class Repeated : std::uint8_t { mean, trial, sample };

  /// The answer comes from the present search, not from one that has ended.
  bool search_leads() const;
  std::optional<Estimate> repeated_estimate() const;
  /// The mean may be infeasible or fail, so it is the answer only once it has been tried.
  bool mean_is_doubtful() const { return problem_.constrained() || budget_.failures() > 0; }
  /// The mean of the leading search, or the sample that stands in for it.
  void write_point(const Search& search, bool sample, Buffer out) const;
  void finish_trial();

  const Budget& budget_;
  /// The latest generation with a feasible sample, and that sample.
  Estimate recent_;
  std::vector<double> recent_sample_;
  /// The same for the search whose mean is kept.
  std::vector<double> kept_sample_;
  double kept_error_ = 0;
  /// What ask and tell do after the end does not count.
  bool search_ended_ = false;
  /// In use if a generation shares a seed.
  SharedLuck luck_;
  Repeated repeated_ = Repeated::mean;
  /// Repeats have shown that the last generation only seemed to reach the target.
  bool refuted_ = false;
};

}  // namespace natevo::detail
