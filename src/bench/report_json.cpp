// Serializes and parses benchmark reports as JSON.

#include "bench/report.hpp"
#include "formats/input.hpp"
#include "report/json_parts.hpp"
#include "support/require.hpp"

namespace ludyn {
namespace report {
namespace {

Json encode_spread(const Spread& spread) { return LUDYN_ENCODE_MEMBERS(spread, median, low, high); }

Json encode_peaks(const Peaks& peaks) {
  return LUDYN_ENCODE_MEMBERS(peaks, precision, multiply_adds, exponentials, reciprocals);
}

Json encode_device(const BenchDevice& device) {
  return {{"backend", get_name(device.backend)},
          {"name", device.name},
          {"driver", encode_unless_empty(device.driver)},
          {"bytes_per_second", device.bytes_per_second},
          {"peaks", encode_all(device.peaks, encode_peaks)}};
}

Json encode_row_key(const BenchRow& row) {
  return LUDYN_ENCODE_MEMBERS(row, work, game, precision, backend, unit);
}

Json encode_machine(const BenchResult& result) {
  return {{"version", result.version},
          {"cpu", result.cpu},
          {"threads", result.threads},
          {"devices", encode_all(result.devices, encode_device)},
          {"why_no_gpu", encode_unless_empty(result.why_no_gpu)}};
}

/// Typed access to one JSON object of a saved report. A missing or mistyped key throws InputError.
class ObjectReader {
 public:
  explicit ObjectReader(const Json& json) : json_(json) {}

  bool has(const char* key) const { return json_.contains(key) && !json_[key].is_null(); }
  ObjectReader get_object(const char* key) const {
    return ObjectReader(get_checked(key, &Json::is_object, "an object"));
  }
  std::string get_string(const char* key) const {
    return get_checked(key, &Json::is_string, "a string");
  }
  std::string get_string_or_empty(const char* key) const { return has(key) ? get_string(key) : ""; }
  double get_number(const char* key) const {
    return get_checked(key, &Json::is_number, "a number");
  }
  std::int64_t get_count(const char* key) const {
    return get_checked(key, &Json::is_number_unsigned, "a non-negative integer");
  }

  double get_positive(const char* key) const {
    if (get_number(key) <= 0) throw_invalid_key(key, "positive");
    return get_number(key);
  }

  template <class Enum>
  Enum get_enum(const char* key, Enum a, Enum b) const {
    if (get_string(key) != get_name(a) && get_string(key) != get_name(b))
      throw_invalid_key(key, fmt::format("{} or {}", get_name(a), get_name(b)));
    return get_string(key) == get_name(a) ? a : b;
  }

  template <class Item>
  std::vector<Item> get_list(const char* key, Item (*decode)(const ObjectReader&)) const {
    std::vector<Item> items;
    for (const Json& item : get_checked(key, &Json::is_array, "a list")) {
      const std::string location = fmt::format("item {} of '{}'", items.size() + 1, key);
      items.push_back(
          formats::with_error_context(location, [&] { return decode(ObjectReader(item)); }));
    }
    return items;
  }

 private:
  const Json& get_checked(const char* key, bool (Json::*has_type)() const,
                          const char* expected) const {
    if (!has(key) || !(json_[key].*has_type)()) throw_invalid_key(key, expected);
    return json_[key];
  }

  [[noreturn]] static void throw_invalid_key(const char* key, const std::string& expected) {
    throw InputError(
        fmt::format("'{}' is missing or is not {}; the report is corrupt", key, expected));
  }

  const Json& json_;
};

Precision decode_precision(const ObjectReader& reader) {
  return reader.get_enum("precision", Precision::f32, Precision::f64);
}

BackendChoice decode_backend(const ObjectReader& reader) {
  return reader.get_enum("backend", BackendChoice::cpu, BackendChoice::cuda);
}

Peaks decode_peaks(const ObjectReader& reader) {
  return {decode_precision(reader), reader.get_positive("multiply_adds"),
          reader.get_positive("exponentials"), reader.get_positive("reciprocals")};
}

BenchDevice decode_device(const ObjectReader& reader) {
  return {decode_backend(reader), reader.get_string("name"), reader.get_string_or_empty("driver"),
          reader.get_positive("bytes_per_second"), reader.get_list("peaks", decode_peaks)};
}

BenchRow decode_row(const ObjectReader& reader) {
  BenchRow row{.work = reader.get_string("work"),
               .game = reader.get_string("game"),
               .precision = decode_precision(reader),
               .backend = decode_backend(reader),
               .unit = reader.get_string("unit"),
               .horizon = reader.get_positive("horizon"),
               .trajectories = reader.get_count("trajectories"),
               .repeats = static_cast<int>(reader.get_count("repeats")),
               .throughput = {},
               .ceiling = {reader.get_positive("ceiling"), reader.get_string("bound")},
               .compile_seconds = reader.get_number("compile_seconds"),
               .limit = reader.get_number("limit"),
               .failure = reader.get_string_or_empty("failure")};
  if (!row.failure.empty()) return row;
  const ObjectReader rate = reader.get_object("throughput");
  row.throughput =
      Spread{rate.get_positive("median"), rate.get_positive("low"), rate.get_positive("high")};
  row.error = reader.get_number("error");
  return row;
}

BenchResult parse_bench_report(const std::string& contents) {
  constexpr const char* kRemedy = "save one with `ludyn bench --json > FILE`";
  const Json json = Json::parse(contents, nullptr, false);
  require(!json.is_discarded(), "the file is not valid JSON; {}", kRemedy);
  const ObjectReader reader(json);
  require(reader.has("command") && json["command"] == "bench",
          "the file is not a report of `ludyn bench`; {}", kRemedy);
  require(reader.get_count("format") <= kFormatVersion,
          "the report has format version {}, but this ludyn reads versions up to {}; upgrade ludyn",
          reader.get_count("format"), kFormatVersion);
  return {.version = reader.get_string("version"),
          .cpu = reader.get_string("cpu"),
          .threads = static_cast<int>(reader.get_count("threads")),
          .devices = reader.get_list("devices", decode_device),
          .why_no_gpu = reader.get_string_or_empty("why_no_gpu"),
          .rows = reader.get_list("rows", decode_row),
          .seconds = reader.get_number("seconds")};
}

}  // namespace

Json to_json(const BenchResult& result) {
  Json json = encode_header("bench");
  json["passed"] = result.passed();
  json["seconds"] = result.seconds;
  json.update(encode_machine(result));
  json["rows"] = Json::array();
  for (const BenchRow& row : result.rows) {
    Json entry = encode_row_key(row);
    entry.update({{"horizon", row.horizon},
                  {"trajectories", row.trajectories},
                  {"repeats", row.repeats},
                  {"throughput", encode_optional(row.throughput, encode_spread)},
                  {"ratio_to_cpu", encode(result.compute_ratio_to_cpu(row))},
                  {"ceiling", row.ceiling.throughput},
                  {"bound", row.ceiling.bound},
                  {"share_of_ceiling", encode(row.compute_ceiling_fraction())},
                  {"compile_seconds", row.compile_seconds},
                  {"error", row.throughput ? Json(row.error) : Json()},
                  {"limit", row.limit},
                  {"failure", encode_unless_empty(row.failure)}});
    json["rows"].push_back(entry);
  }
  return json;
}

Json to_json(const BenchComparison& comparison) {
  const auto encode_throughput = [](const std::optional<BenchRow>& row) {
    return row ? encode_optional(row->throughput, encode_spread) : Json();
  };
  Json json = encode_header("bench --compare");
  json["first"] = encode_machine(comparison.first);
  json["second"] = encode_machine(comparison.second);
  json["geometric_mean"] = encode(comparison.geometric_mean);
  json["rows"] = Json::array();
  for (const ComparedRow& row : comparison.rows) {
    Json entry = encode_row_key(row.get_either_row());
    entry.update({{"first", encode_throughput(row.first)},
                  {"second", encode_throughput(row.second)},
                  {"ratio", encode(row.ratio)},
                  {"change", get_name(row.change)}});
    json["rows"].push_back(entry);
  }
  return json;
}

Json to_json(const RunLabels& labels, const KernelResult& result) {
  Json json = encode_header("kernel", labels);
  json.update(LUDYN_ENCODE_MEMBERS(result, architecture, seconds, log));
  json["least_work"] = LUDYN_ENCODE_MEMBERS(result, multiply_adds, exponentials, reciprocals);
  return json;
}

}  // namespace report

BenchResult load_bench(const std::filesystem::path& path) {
  return formats::with_error_context(
      path.string(), [&] { return report::parse_bench_report(formats::read_text(path)); });
}

}  // namespace ludyn
