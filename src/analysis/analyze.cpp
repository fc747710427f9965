#include <utility>

#include "analysis/option_checks.hpp"
#include "analysis/payoff_tables.hpp"
#include "ludyn/analysis.hpp"

namespace ludyn {
namespace {

PointAnalysis analyze_point(const Game& game, const Decomposition& uniform_parts,
                            const Profile& x) {
  return {validate_strategies(x, game.shape(), "the point"), compute_payoff_vectors(game, x),
          compute_replicator_field(game, x), split_field(uniform_parts, x),
          compute_shahshahani_divergence(game, x)};
}

void add_harmonic_results(Analysis& analysis) {
  const Game& game = analysis.game;
  analysis.harmonicity = classify_harmonicity(game);
  if (!analysis.harmonicity.measure) return;
  analysis.mixed_equilibrium = normalize_measure(*analysis.harmonicity.measure);
  const std::vector<double> entropy(game.players(), 1.0);
  auto guarantee = compute_ftrl_plus_guarantee(game, entropy, analysis.harmonicity);
  if (auto* result = std::get_if<Guarantee>(&guarantee)) analysis.guarantee = std::move(*result);
}

const char* predict_recurrence(const Analysis& analysis) {
  if (analysis.harmonicity.measure) {
    return "The flow is recurrent for every regularizer: almost every orbit comes back arbitrarily "
           "close to its start, again and again.";
  }
  if (analysis.is_potential)
    return "The flow is not recurrent: the potential increases along every nonstationary orbit.";
  if (!analysis.dominance.actions.empty())
    return "The flow is not recurrent: strictly dominated actions become extinct.";
  if (!analysis.equilibria.strict.empty())
    return "The flow is not recurrent: a strict equilibrium attracts a neighborhood.";
  if (analysis.harmonicity.verdict == HarmonicVerdict::nearly) {
    return "Recurrence is not guaranteed, but the flow approximates that of a harmonic game over a "
           "time horizon that grows as the harmonic residual decreases.";
  }
  return "The recurrence theorem does not apply, since the game is not harmonic; that alone does "
         "not rule recurrence out.";
}

const char* predict_volume(const Analysis& analysis) {
  if (analysis.harmonicity.verdict == HarmonicVerdict::uniform) {
    return "The replicator dynamics preserve Shahshahani volume, since the game is uniform "
           "harmonic.";
  }
  if (analysis.harmonicity.verdict == HarmonicVerdict::weighted) {
    return "The replicator dynamics do not preserve Shahshahani volume, since the harmonic measure "
           "is not uniform; they preserve the density prod x^(mu - 1) instead.";
  }
  return "The replicator dynamics do not preserve Shahshahani volume, since the game is not "
         "uniform harmonic.";
}

const char* predict_ftrl_plus(const Analysis& analysis) {
  if (analysis.harmonicity.measure) {
    return "With steps up to the theorem's and any regularizer but the log-barrier, FTRL+ "
           "converges to an equilibrium from every fully mixed start, with bounded regret.";
  }
  return "The convergence theorem of FTRL+ does not apply, since the game is not harmonic; FTRL+ "
         "may still converge.";
}

Predictions make_predictions(const Analysis& analysis) {
  if (!analysis.potentialness) {
    return {"Every point is stationary, since no player gains by deviating.",
            "Every volume is preserved, since the field is zero.",
            "FTRL+ stays at its start, which is an equilibrium."};
  }
  return {predict_recurrence(analysis), predict_volume(analysis), predict_ftrl_plus(analysis)};
}

}  // namespace

Analysis analyze(const Game& game, const AnalyzeOptions& options) {
  detail::check_analyze_options(options, &game.shape());
  Analysis analysis{game, decompose(game)};
  detail::throw_if_stopped(options.stop);
  if (options.search_equilibria) {
    EquilibriumSet result = find_equilibria(game, options.stop);
    analysis.found_equilibria = std::move(result.equilibria);
    analysis.are_equilibria_complete = result.is_complete;
  }
  analysis.potentialness = compute_potentialness(analysis.parts);
  analysis.is_potential = is_potential(game, analysis.parts);
  if (options.at) analysis.at = analyze_point(game, analysis.parts, *options.at);
  if (options.joint)
    analysis.coarse_correlated_gap = compute_coarse_correlated_gap(game, options.joint->values);
  // The results above are defined for the uniform measure, so the parts are replaced last.
  if (options.measure) analysis.parts = decompose(game, *options.measure);
  detail::throw_if_stopped(options.stop);
  add_harmonic_results(analysis);
  detail::throw_if_stopped(options.stop);
  analysis.equilibria = find_pure_equilibria(game);
  // A fully mixed equilibrium implies that no action is strictly dominated.
  if (!analysis.mixed_equilibrium) analysis.dominance = find_dominated_actions(game);
  detail::throw_if_stopped(options.stop);
  analysis.sink_components = find_sink_components(game);
  analysis.predictions = make_predictions(analysis);
  return analysis;
}

}  // namespace ludyn
