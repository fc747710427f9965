#include <gmock/gmock.h>
#include <cstdlib>
#include <optional>

#include <atomic>
#include <thread>

#include "../../cuda/kernel_cache.hpp"
#include "support/files.hpp"

namespace ludyn::test {
namespace {

class KernelCache : public testing::Test {
 protected:
  KernelCache() { setenv(kVariable, directory.path().c_str(), 1); }
  ~KernelCache() override { saved_ ? setenv(kVariable, saved_->c_str(), 1) : unsetenv(kVariable); }

  std::string image(const std::string& key) {
    return cuda::load_or_compile_image(key, [&] {
      ++compilation_count;
      return std::string("\0\r\n", 3) + key;
    });
  }

  static constexpr const char* kVariable = "XDG_CACHE_HOME";
  TempDirectory directory;
  int compilation_count = 0;

 private:
  std::optional<std::string> saved_ =
      std::getenv(kVariable) != nullptr ? std::optional(std::getenv(kVariable)) : std::nullopt;
};

TEST_F(KernelCache, CompilesEachKeyOnce) {
  const std::string first = image("a");
  EXPECT_NE(image("b"), first);
  EXPECT_EQ(image("a"), first);
  EXPECT_EQ(compilation_count, 2);
}

TEST_F(KernelCache, ReplacesACorruptEntry) {
  const std::string first = image("a");
  const std::filesystem::path entry = *std::filesystem::directory_iterator(directory / "ludyn");
  for (const std::uintmax_t size : {std::filesystem::file_size(entry) - 1, std::uintmax_t{0}}) {
    std::filesystem::resize_file(entry, size);
    EXPECT_EQ(image("a"), first);
    EXPECT_EQ(image("a"), first);
  }
  EXPECT_EQ(compilation_count, 3);
}

TEST_F(KernelCache, ConcurrentAccessReturnsCompleteImages) {
  const auto make_image = [](int key) {
    return std::string(200'000, static_cast<char>('a' + key));
  };
  std::atomic<int> mismatch_count = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int thread_index = 0; thread_index < 8; ++thread_index) {
      threads.emplace_back([&] {
        for (int key = 0; key < 25; ++key) {
          if (cuda::load_or_compile_image(std::to_string(key), [&] { return make_image(key); }) !=
              make_image(key))
            ++mismatch_count;
        }
      });
    }
  }
  EXPECT_EQ(mismatch_count, 0);
  for (int key = 0; key < 25; ++key) EXPECT_TRUE(cuda::is_cached(std::to_string(key)));
}

TEST_F(KernelCache, CompilesWhenTheDirectoryIsUnwritable) {
  directory.write("ludyn", "a file in place of the cache directory");
  EXPECT_EQ(image("a"), image("a"));
  EXPECT_EQ(compilation_count, 2);
}

}  // namespace
}  // namespace ludyn::test
