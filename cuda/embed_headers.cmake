# Writes OUTPUT, a header that holds the text of each of HEADERS under the name that includes it.
set(names "")
set(texts "")
foreach(header IN LISTS HEADERS)
  file(READ ${header} text)
  string(REGEX REPLACE "^.*/(include|cuda)/" "" name ${header})
  string(APPEND names "  \"${name}\",\n")
  string(APPEND texts "R\"header(${text})header\",\n")
endforeach()
string(SHA256 checksum "${names}${texts}")
file(WRITE ${OUTPUT} "#pragma once
inline constexpr const char* kHeadersChecksum = \"${checksum}\";
inline constexpr const char* kHeaderNames[] = {\n${names}};
inline constexpr const char* kHeaderTexts[] = {\n${texts}};
")
