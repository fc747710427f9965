// The start and batch options that all experiments share.
#pragma once

#include "commands/common.hpp"
#include "settings/learning_table.hpp"

namespace ludyn::cli {

OptionList list_start_options();
/// `default_count` describes the default of -n.
SettingList<Batch> list_batch_settings(const std::string& default_count = "");

Batch read_batch(const Arguments& arguments);
/// Parses --start, if given, without a game. Pass the result to `fit_start`.
std::optional<Start> read_start(Arguments& arguments);
/// Completes the starts that depend on the shape: barycenter, an array, and a list of profiles.
Start fit_start(Start start, const Arguments& arguments, const Shape& shape);

}  // namespace ludyn::cli
