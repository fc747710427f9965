#pragma once

#include "ludyn/devices.hpp"
#include "ludyn/reproduce.hpp"
#include "ludyn/verify.hpp"
#include "report/report.hpp"

namespace ludyn::report {

Json to_json(const ReproduceResult& result);
Json to_json(const VerifyResult& result);
Json to_json(const Devices& devices);
std::string to_text(const ReproduceResult& result);
std::string to_text(const VerifyResult& result);
std::string to_text(const Devices& devices);

}  // namespace ludyn::report
