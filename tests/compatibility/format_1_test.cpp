// Opens every result and resumes every checkpoint that the first release saved.

#include <fmt/ranges.h>
#include <zlib.h>

#include <ranges>

#include "cli/support.hpp"
#include "support/binary_serializer.hpp"

namespace ludyn::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

std::string locate_fixture(const std::string& file_name) {
  return get_data_path("format-1/" + file_name);
}

struct Fixture {
  std::string name;
  std::string command;
};

void PrintTo(const Fixture& fixture, std::ostream* out) { *out << fixture.name; }

std::vector<std::string> list_checkpoints(const Fixture& fixture) {
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(locate_fixture(""))) {
    const fs::path& path = entry.path();
    if (path.extension() == ".checkpoint" && path.stem().stem() == fixture.name)
      paths.push_back(path);
  }
  return paths;
}

std::vector<Fixture> list_fixtures(bool (*is_selected)(const Fixture&)) {
  std::vector<Fixture> fixtures;
  std::ifstream manifest(locate_fixture("commands.txt"));
  for (Fixture fixture; manifest >> fixture.name && std::getline(manifest, fixture.command);) {
    if (fixture.name != "#" && is_selected(fixture)) fixtures.push_back(fixture);
  }
  return fixtures;
}

/// Lists the paths in `expected` at which `actual` has no value or a different one.
void find_differences(const json& actual, const json& expected, double tolerance,
                      const std::string& path, std::vector<std::string>& differences) {
  if (expected.is_object() && actual.is_object()) {
    for (const auto& [key, value] : expected.items()) {
      find_differences(actual.value(key, json("missing")), value, tolerance,
                       fmt::format("{}/{}", path, key), differences);
    }
  } else if (expected.is_array() && actual.is_array() && actual.size() == expected.size()) {
    for (std::size_t k = 0; k < expected.size(); ++k)
      find_differences(actual[k], expected[k], tolerance, fmt::format("{}/{}", path, k),
                       differences);
  } else if (expected.is_number() && actual.is_number()
                 ? !(std::abs(actual.get<double>() - expected.get<double>()) <=
                     tolerance * std::max(1.0, std::abs(expected.get<double>())))
                 : actual != expected) {
    differences.push_back(fmt::format("{} is {}, not {}", path, actual.dump(), expected.dump()));
  }
}

/// A run's report, arrays and CSV cells as one document. Non-finite numbers become null.
json read_outputs(const fs::path& stem) {
  const auto make_path = [&](const char* extension) { return stem.string() + extension; };
  json outputs;
  if (fs::exists(make_path(".npz"))) {
    const Archive archive = read_npz(make_path(".npz"));
    outputs["report"] = json::parse(archive.texts.at("report"));
    for (const auto& [name, array] : archive.arrays)
      outputs["arrays"][name] = {array.shape, json::parse(json(array.values).dump())};
  } else {
    outputs["report"] = json::parse(read_whole_file(make_path(".json")));
  }
  std::string csv = read_whole_file(make_path(".csv"));
  std::ranges::replace(csv, '\n', ',');
  for (const auto cell : std::views::split(csv, ',')) {
    const std::string text(std::from_range, cell);
    outputs["csv"].push_back(json::accept(text) ? json::parse(text) : json(text));
  }
  // These describe the machine and the invocation, not the result.
  for (const char* key : {"version", "start", "threads", "device", "seconds", "audit", "notes"})
    outputs["report"].erase(key);
  return outputs;
}

/// Removes what later releases have corrected: intervals, the error estimate, and `names`.
void erase_corrected(json& value, const std::vector<std::string>& names) {
  if (value.is_object()) {
    for (const char* key : {"low", "high", "integration_error"}) value.erase(key);
    for (const std::string& name : names) value.erase(name);
  }
  if (!value.is_structured()) return;
  for (json& member : value) erase_corrected(member, names);
}

/// The part of `outputs` that every release must reproduce.
json select_stable_outputs(json outputs) {
  const json& report = outputs["report"];
  const bool is_sweep = report["command"] == "sweep";
  const bool is_converge = report["command"] == "converge" || report.value("for", "") == "converge";
  for (auto&& [name, array] : outputs["arrays"].items()) {
    if (!name.starts_with("game_") && !(is_sweep && array[0].size() > 1)) continue;
    for (std::size_t k = 0; k < array[1].size(); k += 3) array[1][k + 1] = array[1][k + 2] = {};
  }
  // Its cells repeat the arrays and the report.
  outputs.erase("csv");
  // Converged trajectories stop later than they did.
  erase_corrected(outputs, is_converge
                               ? std::vector<std::string>{"final", "nash_gap", "game_nash_gap"}
                               : std::vector<std::string>{});
  if (outputs["arrays"].is_null()) outputs.erase("arrays");
  return outputs;
}

/// The checkpoint with section `index` truncated to zero bytes, under a valid checksum.
std::optional<std::string> truncate_section(std::string checkpoint, int index) {
  constexpr std::size_t kHeaderSize = 32;
  for (std::size_t offset = kHeaderSize; offset < checkpoint.size();) {
    std::string name;
    std::uint64_t size = 0;
    std::uint32_t checksum = 0;
    deserialize_from_bytes(std::string_view(checkpoint).substr(offset), name, size, checksum);
    const std::size_t length = serialize_to_bytes(name, size, checksum).size() + size;
    if (index-- == 0) {
      size = 0;
      checksum = crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size());
      return checkpoint.replace(offset, length, serialize_to_bytes(name, size, checksum));
    }
    offset += length;
  }
  return std::nullopt;
}

class StoredCheckpoint : public testing::TestWithParam<Fixture> {
 protected:
  void SetUp() override {
    if (GetParam().command.contains("--backend cuda")) skip_without_gpu();
  }

  /// Format 1 lacks the state that these commands' verdicts need.
  static bool is_recomputed() {
    return std::ranges::any_of(std::array{"converge", "lyapunov", "rates"},
                               [](const char* name) { return GetParam().command.contains(name); });
  }

  /// Runs the fixture's command, from a checkpoint if there is one, with its outputs in
  /// `output_directory`.
  static CliResult resume_run(const std::optional<std::string>& checkpoint,
                              const TempDirectory& output_directory) {
    std::string command;
    std::istringstream arguments(GetParam().command);
    for (std::string previous, argument; arguments >> argument; previous = argument) {
      const bool is_output = previous == "--out" || previous == "--csv";
      command += " " + (is_output                    ? output_directory / argument
                        : argument.ends_with(".npz") ? locate_fixture(argument)
                                                     : argument);
    }
    if (checkpoint) command += " --checkpoint " + output_directory.write("state", *checkpoint);
    const CliResult result = run_ludyn(command + " --json");
    output_directory.write(GetParam().name + ".json", result.out);
    return result;
  }
};

INSTANTIATE_TEST_SUITE_P(Format1, StoredCheckpoint,
                         testing::ValuesIn(list_fixtures([](const Fixture& fixture) {
                           return !list_checkpoints(fixture).empty();
                         })),
                         testing::PrintToStringParamName());

TEST_P(StoredCheckpoint, ResumesToTheOutputsOfTheUninterruptedRun) {
  // Instruction sets differ in the last bit of exp2, over up to 3e5 steps.
  const double tolerance = GetParam().command.contains("f32") ? 1e-4 : 1e-8;
  const json stored = select_stable_outputs(read_outputs(locate_fixture(GetParam().name)));
  const TempDirectory uninterrupted_directory;
  ASSERT_EQ(resume_run({}, uninterrupted_directory).status, 0);
  const json uninterrupted = read_outputs(uninterrupted_directory / GetParam().name);
  for (const std::string& path : list_checkpoints(GetParam())) {
    SCOPED_TRACE(path);
    const TempDirectory output_directory;
    const CliResult result = resume_run(read_whole_file(path), output_directory);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.out.contains("recomputed from their starts"), is_recomputed());
    const json resumed = read_outputs(output_directory / GetParam().name);
    std::vector<std::string> differences;
    find_differences(select_stable_outputs(resumed), stored, tolerance, "stored", differences);
    // A new run of this command has another integrator, whose phase drifts differently.
    if (GetParam().name != "flow_adaptive")
      find_differences(resumed, uninterrupted, tolerance, "uninterrupted", differences);
    EXPECT_THAT(differences, testing::IsEmpty());

    const CliResult again =
        resume_run(read_whole_file(output_directory / "state"), TempDirectory());
    EXPECT_EQ(again.status, 0) << again.err;
    EXPECT_FALSE(again.out.contains("recomputed from their starts"));
  }
}

// A run that ignored a section would restart that batch, and still pass the test above.
TEST_P(StoredCheckpoint, EverySectionIsRead) {
  if (is_recomputed()) GTEST_SKIP() << "only its settings are read";
  const std::string checkpoint = read_whole_file(std::ranges::max(list_checkpoints(GetParam())));
  int index = 0;
  while (const auto corrupted = truncate_section(checkpoint, index++))
    EXPECT_THAT(resume_run(corrupted, TempDirectory()).err, HasSubstr("corrupt")) << index;
  EXPECT_GT(index, 2);
}

class StoredResult : public testing::TestWithParam<Fixture> {};

INSTANTIATE_TEST_SUITE_P(Format1, StoredResult,
                         testing::ValuesIn(list_fixtures([](const Fixture& fixture) {
                           return fixture.command.contains("--out");
                         })),
                         testing::PrintToStringParamName());

TEST_P(StoredResult, OpensAsAnArchiveAGameAndAStart) {
  const std::string path = locate_fixture(GetParam().name + ".npz");
  const json report = json::parse(read_npz(path).texts.at("report"));
  EXPECT_THAT(GetParam().command,
              testing::StartsWith(" " + report.at("command").get<std::string>()));
  EXPECT_EQ(report.at("format"), 1);
  if (report.contains("games")) return;  // the archive names the family, and holds no payoffs
  EXPECT_EQ(json(read_game(path).shape()), report.at("shape"));
  if (report.at("command") != "simulate") return;
  const json continued =
      run_for_json(fmt::format("simulate {0} --start {0} {1} 1 --backend cpu", path,
                               report.contains("steps") ? "--steps" : "--time"));
  for (const char* key : {"dynamics", "regularizer", "trajectories", "game_fingerprint"})
    EXPECT_EQ(continued.at(key), report.at(key)) << key;
}

TEST(Format1, EveryCommandHasACheckpointAndAResult) {
  for (const std::string command : {"simulate", "recurrence", "volume", "converge", "rates",
                                    "lyapunov", "section", "sweep", "analyze"}) {
    const auto runs_command = testing::Field(&Fixture::command, testing::StartsWith(" " + command));
    EXPECT_THAT(list_fixtures([](const Fixture& f) { return !list_checkpoints(f).empty(); }),
                testing::Contains(runs_command));
    EXPECT_THAT(
        list_fixtures([](const Fixture& f) { return fs::exists(locate_fixture(f.name + ".npz")); }),
        testing::Contains(runs_command));
  }
}

TEST(Format1, ABenchmarkReportComparesEqualToItself) {
  const json comparison =
      run_for_json(fmt::format("bench --compare {0} {0}", locate_fixture("bench.json")));
  EXPECT_EQ(comparison.at("rows").size(),
            json::parse(read_whole_file(locate_fixture("bench.json")))["rows"].size());
  EXPECT_EQ(comparison.at("geometric_mean"), 1);
}

}  // namespace
}  // namespace ludyn::test
