# Adds a source to `target` that holds each src/language/library/NAME.rule as a raw string literal.
function(ludyn_embed_rule_library target)
  set(library ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../language/library)
  file(GLOB shipped_rules CONFIGURE_DEPENDS ${library}/*.rule)
  file(GLOB built_in_rules CONFIGURE_DEPENDS ${library}/built_in/*.rule)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shipped_rules} ${built_in_rules})
  set(entries "")
  foreach(path IN LISTS shipped_rules built_in_rules)
    cmake_path(GET path STEM name)
    file(READ ${path} text)
    set(is_built_in false)
    if(path IN_LIST built_in_rules)
      set(is_built_in true)
    endif()
    string(APPEND entries "      {\"${name}\", R\"rule(${text})rule\", ${is_built_in}},\n")
  endforeach()
  file(CONFIGURE OUTPUT rule_library.cpp @ONLY CONTENT [[
#include "language/library.hpp"

static constexpr ludyn::language::LibraryEntry kEntries[] = {
@entries@};

std::span<const ludyn::language::LibraryEntry> ludyn::language::get_library() { return kEntries; }
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/rule_library.cpp)
endfunction()
