#include "experiments/registry.hpp"
#include "report/json_parts.hpp"
#include "report/text_parts.hpp"

namespace ludyn::report {
namespace {

Json encode_curve(const GapCurve& curve) {
  const auto encode_fit = [](const RateFit& fit) {
    return LUDYN_ENCODE_MEMBERS(fit, rate, low, high, r_squared, residual);
  };
  Json json{{"law", get_name(curve.law)},
            {"geometric", encode_optional(curve.geometric, encode_fit)},
            {"polynomial", encode_optional(curve.polynomial, encode_fit)},
            {"plateau", encode(curve.plateau)},
            {"fitted", curve.geometric ? Json{curve.from, curve.to} : Json()},
            {"quantiles", encode(curve.quantiles)},
            {"quantile_intervals", encode(curve.quantile_intervals)}};
  for (std::size_t k = 0; k < curve.laws.size(); ++k)
    json["laws"][get_name(static_cast<RateLaw>(k))] = encode(curve.laws[k]);
  return json;
}

std::string format_fits(const std::string& title, const GapCurve& curve) {
  if (!curve.geometric) return title + ": too few gaps exceed the rounding error to fit a rate.\n";
  const auto make_row = [](const std::string& law, const RateFit& fit) {
    return Cells{law, format_estimate({fit.rate, fit.low, fit.high}),
                 fmt::format("R^2 {:.4f}", fit.r_squared),
                 fmt::format("residual {:.2g}", fit.residual)};
  };
  const std::string prefix =
      fmt::format("{}, from {:.4g} to {:.4g}: ", title, curve.from, curve.to);
  if (curve.plateau)
    return fmt::format("{}a plateau at {}\n", prefix, format_estimate(*curve.plateau));
  return fmt::format("{}{}\n", prefix,
                     curve.law == RateLaw::neither ? "no law fits" : get_name(curve.law)) +
         format_table({make_row("exp(-r t) with r", *curve.geometric),
                       make_row("t^-p with p", *curve.polynomial)});
}

std::string format_laws_by_game(const RatesResult& result) {
  if (result.last.laws.empty()) return "";
  std::vector<Cells> rows{{"", "last iterate", "", "average"}};
  for (const RateLaw law :
       {RateLaw::geometric, RateLaw::polynomial, RateLaw::plateau, RateLaw::neither}) {
    const auto index = static_cast<std::size_t>(law);
    Cells& row =
        rows.emplace_back(make_proportion_row(std::string(get_name(law)), result.last.laws[index]));
    row.append_range(make_proportion_row("", result.average.laws[index]) | std::views::drop(1));
  }
  return "\nGames by the decay law of their median gap; --csv saves each game's rates\n" +
         format_table(rows);
}

}  // namespace

Json to_json(const RunLabels& labels, const RatesResult& result) {
  Json json = encode_run("rates", labels, result.run);
  json["times"] = result.times;
  json["last"] = encode_curve(result.last);
  json["average"] = encode_curve(result.average);
  return json;
}

std::string to_text(const RunLabels& labels, const RatesResult& result) {
  constexpr std::size_t kMaxListed = kMaxRowCount / 2;
  const std::size_t count = result.times.size();
  const std::size_t stride = count > 3 * kMaxListed
                                 ? (count + 5 * kMaxListed - 1) / (5 * kMaxListed) * 5
                             : count > kMaxListed ? 3
                                                  : 1;
  std::vector<Cells> rows{{"", "last iterate", "", "", "average"},
                          {"time", "5%", "median", "95%", "5%", "median", "95%"}};
  for (std::size_t t = (count - 1) % stride; t < count; t += stride) {
    Cells& row = rows.emplace_back(Cells{format_number(result.times[t])});
    for (const GapCurve* curve : {&result.last, &result.average}) {
      for (const int level : {0, 2, 4})
        row.push_back(format_quantile(curve->quantile_intervals[t][level]));
    }
  }
  return format_header(labels, result.run) + "\nNash gap\n" + format_table(rows) + '\n' +
         format_fits("Median last-iterate gap", result.last) +
         format_fits("Median time-average gap", result.average) + format_laws_by_game(result) +
         format_footer(result.run);
}

}  // namespace ludyn::report
