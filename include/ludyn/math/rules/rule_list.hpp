// A type list of rules, queried by index.
#pragma once

#include "ludyn/math/kernel/params.hpp"

namespace ludyn::math {

template <int K, class First, class... Rest>
struct TypeAt : TypeAt<K - 1, Rest...> {};
template <class First, class... Rest>
struct TypeAt<0, First, Rest...> {
  using Type = First;
};

template <class A, class B>
inline constexpr bool kAreSame = false;
template <class A>
inline constexpr bool kAreSame<A, A> = true;

template <class... RuleTypes>
struct RuleList {
  static constexpr int kCount = sizeof...(RuleTypes);

  template <int K>
  using At = typename TypeAt<K, RuleTypes...>::Type;

  template <class RuleType>
  LUDYN_FN static constexpr Rule find_index() {
    return find_first({kAreSame<RuleType, RuleTypes>...});
  }

  /// Returns kCount if no rule supports `flags` and `observer`.
  LUDYN_FN static constexpr Rule find_supporting(int flags, int observer) {
    return find_first(
        {(RuleTypes::supports_flags(flags) && RuleTypes::supports_observer(observer))...});
  }

  LUDYN_FN static constexpr bool supports_observer(int rule, int observer) {
    const bool values[] = {RuleTypes::supports_observer(observer)...};
    return values[rule];
  }

  LUDYN_FN static constexpr int count_field_evaluations(int rule, int flags) {
    const int values[] = {RuleTypes::count_field_evaluations(flags)...};
    return values[rule];
  }

 private:
  LUDYN_FN static constexpr Rule find_first(const bool (&matches)[kCount]) {
    int k = 0;
    while (k < kCount && !matches[k]) ++k;
    return static_cast<Rule>(k);
  }
};

}  // namespace ludyn::math
