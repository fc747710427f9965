#pragma once

#include "ludyn/result.hpp"

namespace ludyn {

enum class VolumeMethod { both, jacobian, membership };
enum class Verdict { preserved, shrinking, growing, undecided };

std::string_view get_name(VolumeMethod method);
std::string_view get_name(Verdict verdict);

/// The region is the product of Shahshahani balls of `radius` around each player's `center`,
/// intersected with the simplices.
struct VolumeOptions {
  Learning learning{};
  Batch batch{};
  std::optional<Profile> center{};  ///< default: the barycenter
  double radius = 0;
  VolumeMethod method = VolumeMethod::both;
  /// Estimation times besides the final one; or their interval, by default horizon / 4.
  std::vector<double> record{};
  std::optional<double> record_every{};
};

/// One estimator's ratio of the image's volume to the region's.
struct VolumeEstimate {
  std::optional<Estimate> ratio;  ///< empty if a diagnostic failed
  std::string doubt;              ///< the failed diagnostic, and a remedy
  double sample = 0;              ///< the effective sample size, or the number of hits
};

struct VolumePoint {
  double time = 0;
  std::optional<VolumeEstimate> jacobian, membership;
  /// The valid estimate with the narrower interval; empty if neither is valid, or if they disagree.
  std::optional<Estimate> ratio;
};

/// The evolution of one kind of volume. A population's ratio is the mean over its games, and its
/// verdict is theirs if they all agree.
struct VolumeFinding {
  std::vector<VolumePoint> series;  ///< the last is at the final time
  Verdict verdict = Verdict::undecided;
  std::optional<double> preserved_within;  ///< a bound on |ratio - 1|, if preserved
  std::string reason;                      ///< if undecided
  std::vector<Estimate> verdicts{};        ///< the fraction of games with each Verdict
};

/// The base class holds the result for Shahshahani volume.
struct VolumeResult : VolumeFinding {
  Run run;
  Profile center;
  double radius = 0;
  VolumeMethod method = VolumeMethod::both;
  /// For score volume, with a discrete rule or a discount. The plain flow always preserves it.
  std::optional<VolumeFinding> score;
  Arrays arrays;
};

VolumeResult volume(const Games& games, const VolumeOptions& options);

}  // namespace ludyn
