#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "evaluation/ledger.hpp"
#include "search/search.hpp"

namespace natevo::detail {

/// A point that was evaluated, to which a resumed run can hold its functions.
struct Witness {
  std::vector<double> point;
  /// Under noise, the average of the point's generation.
  Estimate estimate;
  /// Empty if they are not known.
  std::vector<double> constraints;
  /// The generation whose seed it had, if the objective takes one.
  Index generation = 0;
};

/// The point that a run reports, and whether it is confirmed. Its kind is chosen once, so that the
/// rest of the run need not ask whether the values are noisy.
class Answer {
 public:
  /// It refers to all three.
  static std::unique_ptr<Answer> create(const Problem& problem, Ledger& ledger,
                                        const Budget& budget);
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  virtual ~Answer() = default;

  /// Takes the ledger's complete generation. Returns whether it holds a new best point.
  virtual bool learn_generation() = 0;
  /// The ledger's one extra point, once its outcome is in.
  bool extra_point_is_better() const { return ledger_.extra().quality(0).beats(kept_); }
  void keep_extra_point(std::vector<double> point);
  /// Takes a point from outside the ledger, whose outcome is the one row of `outcome`.
  virtual void offer(std::span<const double> point, const Outcomes& outcome) = 0;
  virtual void search_ended(const Search& /*search*/) {}
  virtual void search_restarted() {}

  /// The best of the finished generations; under noise, of the finished searches.
  const Quality& kept() const { return kept_; }
  const std::vector<double>& kept_point() const { return kept_point_; }
  /// How the answer stands now, with the values of an unfinished generation.
  virtual Estimate leader() const = 0;
  /// The same, from the answer's own evaluations if it has any.
  virtual Estimate estimate() const { return leader(); }
  /// Only if leader() exists.
  virtual void point(const Search& search, Buffer out) const = 0;
  /// Only if leader() exists.
  virtual Witness witness() const = 0;
  virtual std::vector<double> residuals() const = 0;
  virtual bool reaches(double goal) const = 0;
  /// The value is an average, and not what one evaluation gave.
  virtual bool is_average() const { return false; }
  /// A sentence for the result's message, or nothing.
  virtual std::string_view caveat() const { return ""; }

  /// Marks the kept point as a minimum. A point that takes its place keeps the mark only if it is
  /// lower by no more than `slack`, and so is the same minimum.
  void confirm(double slack, std::vector<double> covariance = {});
  void withdraw_confirmation() { confirmed_down_to_.reset(); }
  /// That of the last point that was confirmed, if its check could measure one.
  const std::vector<double>& covariance() const { return covariance_; }
  virtual bool confirmed(const Search& search) const;

  // An answer may want evaluations of its own after the last search.

  virtual Index evaluations_wanted() const { return 0; }
  /// Opens them in the ledger, or goes on with them. Returns whether any are missing.
  virtual bool request_evaluations() { return false; }
  virtual void requested_points(const Search& /*search*/, Index /*count*/, Buffer /*out*/) const {}
  /// The search is going on after all.
  virtual void withdraw_request() {}

  virtual void visit(StateVisitor& visitor);

 protected:
  Answer(const Problem& problem, Ledger& ledger) : problem_(problem), ledger_(ledger) {}

  void keep(std::vector<double> point, const Outcomes& outcome);
  /// Sets `point`, and row_constraints_, to a row of the ledger's generation.
  void copy_row(Index row, std::vector<double>& point);
  Witness row_witness(Index row, const Estimate& estimate) const;

  const Problem& problem_;
  Ledger& ledger_;
  Quality kept_;
  std::vector<double> kept_point_, kept_residuals_;
  /// The constraint values of the point that was taken last.
  std::vector<double> row_constraints_;

 private:
  /// The lowest value that counts as the confirmed minimum, if there is one.
  std::optional<double> confirmed_down_to_;
  std::vector<double> covariance_;
};

}  // namespace natevo::detail
