// Generates well-typed rule texts from a seed. Every operation is guarded, so values stay finite.
#pragma once

#include <fmt/format.h>

#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace ludyn::test {

class RuleGenerator {
 public:
  /// A flow has kinks, but no discontinuities and no `normal()`.
  RuleGenerator(std::uint64_t seed, bool is_flow, bool is_random)
      : random_(seed), is_flow_(is_flow), is_random_(is_random) {}

  std::string generate_rule() {
    vectors_ = {"start", "uniform"};
    scalars_ = {"eta", "t", "0.5", "-1.25", "action_count"};
    simplex_points_ = vectors_;
    std::string text = "parameter eta = 0.3\nstate x = start\nstate y = scores(start)\n";
    text += expand(draw_index(2) == 0 ? "state z = tanh(V)\n" : "state z = payoffs(P)\n", 2);
    text += expand("state s = tanh(S)\n", 2);
    text += select_pattern({"strategy = x\n", "strategy = choice(y)\n", "strategy = project(z)\n",
                            "strategy = (x + softmax(y + s * z / (1 + t))) / 2\n"});
    text += is_flow_ ? "flow:\n" : "step:\n";
    vectors_ = {"x", "z", "strategy", "start"};
    simplex_points_ = {"x", "strategy"};
    scalars_.emplace_back("s");
    const std::size_t call_count = 1 + draw_index(3);
    for (std::size_t call = 0; call < call_count; ++call) {
      text += expand(fmt::format("    v{} = payoffs(P)\n", call), 2);
      vectors_.insert(vectors_.end(), 2, fmt::format("v{}", call));
    }
    const std::string signal = vectors_.back();
    text += expand("    observe statistic = S\n", 2);
    if (is_flow_) {
      return text + expand("    x' = eta * (P - x)\n    y' = eta * " + signal +
                               "\n    z' = tanh(V) - z\n    s' = sin(S)\n",
                           2);
    }
    text += expand("    s = sin(S)\n    z = (z + tanh(V)) / 2\n", 3);
    if (is_random_) text += "    z = z + 0.1 * normal() * tanh(normal())\n";
    return text + expand("    y = y + eta * " + signal + "\n    x = (x + P) / 2\n", 3);
  }

 private:
  std::size_t draw_index(std::size_t count) { return random_() % count; }
  std::string select_pattern(const std::vector<std::string>& patterns) {
    return patterns[draw_index(patterns.size())];
  }

  /// Replaces V by a vector, S by a scalar, E by either, and P by a probability vector.
  std::string expand(std::string_view pattern, int depth) {
    std::string text;
    for (char symbol : pattern) {
      if (symbol == 'E') symbol = draw_index(2) == 0 ? 'V' : 'S';
      if (symbol == 'V' || symbol == 'S') {
        text += "(" + generate_expression(symbol, depth) + ")";
      } else if (symbol == 'P') {
        text += generate_simplex_point(depth);
      } else {
        text += symbol;
      }
    }
    return text;
  }

  std::string generate_simplex_point(int depth) {
    if (depth == 0 || draw_index(5) == 0) return select_pattern(simplex_points_);
    std::vector<std::string> patterns{"softmax(V)", "project(V)", "choice(V)",
                                      "normalize(1 + abs(V))",
                                      "choice(scores(softmax(sin(V))) + V)"};
    if (!is_flow_) patterns.insert(patterns.end(), {"best_response(V)", "normalize(max(V, 0))"});
    return expand(select_pattern(patterns), depth - 1);
  }

  std::string generate_leaf(char type) {
    if (sum_depth_ == 0 || draw_index(2) == 0)
      return select_pattern(type == 'V' ? vectors_ : scalars_);
    const std::string vector = select_pattern(vectors_);
    const std::string element = fmt::format("{}[{}]", vector, "bc"[draw_index(sum_depth_)]);
    return type == 'V' ? select_pattern(vectors_) + " - " + element : element;
  }

  std::string generate_expression(char type, int depth) {
    if (depth == 0) return generate_leaf(type);
    if (sum_depth_ < 2 && draw_index(sum_depth_ == 0 ? 6 : 3) == 0) {
      const char index = "bc"[sum_depth_++];
      const std::string term = generate_expression(type, depth);
      --sum_depth_;
      return fmt::format("sum({}: {}) / action_count", index, term);
    }
    if (draw_index(3) == 0) {
      if (type == 'V') return generate_simplex_point(depth);
      return expand(select_pattern({"sum(V)", "min(V)", "max(V)", "dot(V, P)"}), depth - 1);
    }
    // T is an operand of the result's type, and U is one of that type or a scalar.
    std::vector<std::string> patterns{"T + U",
                                      "U - T",
                                      "-T",
                                      "T * tanh(U)",
                                      "U / (2 + cos(T))",
                                      "tanh(T) ^ 2",
                                      "sin(T) ^ 3",
                                      "(2 + sin(U)) ^ cos(T)",
                                      "exp(sin(T))",
                                      "log(1 + abs(T))",
                                      "sqrt(1 + T ^ 2)",
                                      "min(T, U)",
                                      "max(U, T)"};
    if (!is_flow_) {
      patterns.insert(patterns.end(), {"T < U", "U >= T", "T == U", "where(T <= U, U, U)",
                                       "where(U > U, T, U)", "where(S != S, U, T)"});
    }
    std::string pattern = select_pattern(patterns);
    std::ranges::replace(pattern, 'T', type);
    std::ranges::replace(pattern, 'U', type == 'V' ? 'E' : 'S');
    return expand(pattern, depth - 1);
  }

  std::mt19937_64 random_;
  bool is_flow_, is_random_;
  std::vector<std::string> vectors_, scalars_, simplex_points_;
  std::size_t sum_depth_ = 0;
};

}  // namespace ludyn::test
