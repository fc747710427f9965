#include "commands/check_reports.hpp"

#include <fmt/format.h>

#include "report/json_parts.hpp"
#include "report/text_parts.hpp"

namespace ludyn::report {

Json to_json(const ReproduceResult& result) {
  const auto encode_figure = [](const Figure& f) {
    return LUDYN_ENCODE_MEMBERS(f, subject, value);
  };
  Json json = encode_header("reproduce");
  json["passed"] = result.passed();
  json.update(LUDYN_ENCODE_MEMBERS(result, seed, backend, device, seconds));
  for (const Claim& claim : result.claims) {
    json["rows"].push_back({{"claim", claim.number},
                            {"statement", claim.statement},
                            {"quantity", claim.quantity},
                            {"measured", encode_figure(claim.measured)},
                            {"expected", claim.expects_below ? "below" : "above"},
                            {"threshold", claim.threshold},
                            {"control", encode_figure(claim.control)},
                            {"passed", claim.holds()}});
  }
  return json;
}

Json to_json(const VerifyResult& result) {
  Json json = encode_header("verify");
  json["passed"] = result.passed();
  json["backend"] = get_name(result.backends.back());
  json["device"] = result.devices.back();
  json["seconds"] = result.seconds;
  for (const VerifyRow& row : result.rows) {
    Json entry = LUDYN_ENCODE_MEMBERS(row, rule, regularizer, observer, game, precision, limit);
    entry["passed"] = row.passed();
    for (std::size_t k = 0; k < row.findings.size(); ++k) {
      entry[get_name(result.backends[k])] = LUDYN_ENCODE_MEMBERS(row.findings[k], error, quantity);
    }
    json["rows"].push_back(entry);
  }
  return json;
}

Json to_json(const Devices& devices) {
  Json json = encode_header("devices");
  json["cpu"] = {{"name", devices.cpu}, {"threads", devices.threads}};
  json["gpus"] = Json::array();
  for (const Gpu& gpu : devices.gpus) {
    json["gpus"].push_back(LUDYN_ENCODE_MEMBERS(gpu, index, name, architecture, multiprocessors,
                                                clock_hz, memory_bytes, f32_per_f64, has_watchdog,
                                                driver_version));
  }
  json["why_no_gpu"] = devices.gpus.empty() ? Json(devices.why_no_gpu) : Json();
  return json;
}

std::string to_text(const ReproduceResult& result) {
  const auto format_figure = [](const Figure& f) {
    return fmt::format("{:<9.3g} {}", f.value + 0.0, f.subject);
  };
  std::vector<Cells> rows{{"", "", "claim", "quantity", "measured", "threshold", "control"}};
  for (const Claim& claim : result.claims) {
    rows.push_back({std::to_string(claim.number), claim.holds() ? "ok" : "FAILED", claim.statement,
                    claim.quantity, format_figure(claim.measured),
                    fmt::format("{} {:.4g}", claim.expects_below ? '<' : '>', claim.threshold),
                    format_figure(claim.control)});
  }
  const auto passed_count = std::ranges::count_if(result.claims, &Claim::holds);
  return fmt::format(
      "{}\n{} of {} rows hold, each with its control on the other side of the threshold. Ran on "
      "{}: {}, in {:.3g} s.\n",
      format_table(rows, ""), passed_count, result.claims.size(), get_name(result.backend),
      result.device, result.seconds);
}

std::string to_text(const VerifyResult& result) {
  std::string text = "Maximum difference from the scalar f64 reference\n";
  std::vector<Cells> rows{{"rule", "regularizer", "observer", "game", "precision", "limit"}};
  for (std::size_t k = 0; k < result.backends.size(); ++k) {
    text += fmt::format("{}: {}\n", get_name(result.backends[k]), result.devices[k]);
    rows[0].emplace_back(get_name(result.backends[k]));
  }
  if (!result.why_no_gpu.empty())
    text += fmt::format("No GPU was tested: {}.\n", result.why_no_gpu);
  for (const VerifyRow& row : result.rows) {
    Cells& cells = rows.emplace_back(Cells{row.rule, row.regularizer, row.observer, row.game,
                                           std::string(get_name(row.precision)),
                                           fmt::format("{:.0e}", row.limit)});
    for (const Finding& finding : row.findings) {
      cells.push_back(
          fmt::format("{:.1e}{}", finding.error,
                      finding.error <= row.limit ? "" : " FAILED in " + finding.quantity));
    }
  }
  const auto passed_count = std::ranges::count_if(result.rows, &VerifyRow::passed);
  return fmt::format("{}\n{}\n{} of {} rows agree, in {:.3g} s.\n", text, format_table(rows, ""),
                     passed_count, result.rows.size(), result.seconds);
}

std::string to_text(const Devices& devices) {
  std::string text = fmt::format("cpu: {}, {} threads\n", devices.cpu, devices.threads);
  for (const Gpu& gpu : devices.gpus) {
    text += fmt::format(
        "cuda {}: {}, sm_{}, {} multiprocessors, {:.1f} GiB, f64 at 1/{} of f32, driver for CUDA "
        "{}.{}{}\n",
        gpu.index, gpu.name, gpu.architecture, gpu.multiprocessors,
        static_cast<double>(gpu.memory_bytes) / (1 << 30), gpu.f32_per_f64,
        gpu.driver_version / 1000, gpu.driver_version % 1000 / 10,
        gpu.has_watchdog ? ", watchdog timeout enabled" : "");
  }
  return devices.gpus.empty() ? text + fmt::format("cuda: none, since {}\n", devices.why_no_gpu)
                              : text;
}

}  // namespace ludyn::report
